"""Encrypted time series, which a server sums and shares without reading them.

Each user has a key file, and sends a card with their public keys to an operator. The operator signs
the cards into a directory, which the server and every user trust. The files are those of
`keyhole user`, `keyhole directory` and `keyhole cloud`.

A *stream* is one user's named series of *readings*, each a time and a number. A *grant* lets another
user read it. A stream may be divided into *buckets* of equal length, such as hours. A grant of
*aggregates* reveals only the sums of the buckets that the owner has *closed*, or declared complete.

A time is a `datetime`, a `date`, a `numpy.datetime64`, or text such as "2024-05-06T08:00:30+02:00".
One without a zone is in UTC. A range includes `start` and ends before `end`; None leaves an end open.

>>> from keyhole import cloud
>>> cards = [cloud.new_user(name, f"{name}.keys") for name in ["owner", "doctor"]]
>>> operator = cloud.Operator()
>>> trust = operator.sign(cards), operator.public_key
>>> with cloud.Server("cloud.db", *trust) as server:
...     with cloud.Client(server.url, "owner.keys", *trust) as owner:
...         owner.create_stream("pulse")
...         added = owner.upload("pulse", ["2024-05-06T08:00", "2024-05-06T08:05"], [61, 64])
...         owner.grant("pulse", "doctor")
...     with cloud.Client(server.url, "doctor.keys", *trust) as doctor:
...         doctor.sum("pulse", owner="owner")
Sum(count=2, sum=Decimal('125'))
"""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _native, _readings
from . import _checks as check
from ._checks import StrPath
from ._closing import Closing
from ._errors import InputError
from ._readings import Time
from ._stored import Stored

__all__ = [
    "Card",
    "Client",
    "Directory",
    "Group",
    "Operator",
    "OperatorPublicKey",
    "Server",
    "Sum",
    "new_user",
]


class Card(Stored):
    """A user's name and public keys, from `new_user`."""

    @property
    def name(self) -> str:
        """The name that the user chose."""
        return _native.cloud_card(self._handle)[0]

    @property
    def id(self) -> str:
        """The fingerprint, which the operator should check with the user."""
        return _native.cloud_card(self._handle)[1]

    def _details(self) -> str:
        return f"{self.name!r} {self.id}"


def new_user(name: str, keys: StrPath) -> Card:
    """Writes a new user's key file to `keys`, and gives their card for the operator.

    Back the file up after each new stream: without it, nobody can decrypt that user's data.
    """
    return Card._of(_native.cloud_new_user(check.text("name", name), check.path("keys", keys)))


class Directory(Stored):
    """The list of users that an operator has signed, from `Operator.sign`."""


class OperatorPublicKey(Stored):
    """The key that checks a directory, from `Operator.public_key`."""


class Operator(Stored):
    """The secret key that signs directories. Calling the class makes a fresh one."""

    _SECRET = True

    def __init__(self) -> None:
        self._handle = _native.cloud_operator()

    @property
    def public_key(self) -> OperatorPublicKey:
        """The key that the server and every user need."""
        return OperatorPublicKey._of(_native.cloud_operator_public(self._handle))

    def sign(self, cards: Iterable[Card | StrPath], *, days: int = 365) -> Directory:
        """Signs the cards, to be trusted for so many days."""
        handles = [card._handle for card in check.each(Card._given, "cards", cards)]
        expires = int(time.time()) + check.whole("days", days) * 86_400
        return Directory._of(_native.cloud_sign(self._handle, handles, expires))


def _trust(directory: object, operator: object) -> tuple[_native.Handle, _native.Handle]:
    signed = Directory._given("directory", directory)
    return signed._handle, OperatorPublicKey._given("operator", operator)._handle


class Server(Closing):
    """The cloud's server, on threads of this process. `keyhole cloud serve` has more settings.

    Attributes:
        url: What a client connects to.
    """

    url: str

    def __init__(
        self,
        database: StrPath,
        directory: Directory | StrPath,
        operator: OperatorPublicKey | StrPath,
        *,
        listen: str = "127.0.0.1:0",
        tls: tuple[StrPath, StrPath] | None = None,
    ) -> None:
        """Starts the server, for the users in the directory.

        `database` is an SQLite file or a `postgres://` URL. `listen` is an IP address and a port,
        where 0 picks a free one. Any address but loopback needs `tls`: the PEM files of a
        certificate chain and of its key.
        """
        self._handle, self.url = _native.cloud_serve(
            check.path("database", database),
            _trust(directory, operator),
            check.text("listen", listen),
            check.pair(check.path, "tls", tls),
        )

    def close(self) -> None:
        """Answers the requests that are under way, and stops."""
        _native.cloud_stop(self._handle)

    def _details(self) -> str:
        return self.url


@dataclass(frozen=True, kw_only=True)
class Sum:
    """How many readings a range has, `count`, and their exact `sum`."""

    count: int
    sum: Decimal


@dataclass(frozen=True)
class Group:
    """Names a group of users, by the user who founded it and what they called it."""

    founder: str
    name: str


class Client(Closing):
    """One user's connection. It holds the lock of their key file until it is closed.

    After a `ServerError` or Ctrl-C it is safe to repeat a call.
    """

    def __init__(
        self,
        server: str,
        keys: StrPath,
        directory: Directory | StrPath,
        operator: OperatorPublicKey | StrPath,
        *,
        server_ca: StrPath | None = None,
    ) -> None:
        """Connects to the server at this URL.

        `server_ca` is the PEM file of the authority that signed the server's certificate, if that
        isn't a public one.
        """
        self._handle, self._name = _native.cloud_connect(
            check.text("server", server),
            check.path("keys", keys),
            _trust(directory, operator),
            check.optional(check.read, "server_ca", server_ca),
        )

    def close(self) -> None:
        """Lets go of the key file."""
        _native.cloud_close(self._handle)

    def create_stream(
        self,
        stream: str,
        *,
        decimals: int = 0,
        bits: int = 32,
        buckets: timedelta | None = None,
        origin: Time = "1970-01-01",
        min_count: int = 5,
    ) -> None:
        """Makes a stream, unless there is one with this name and these settings.

        Values have `decimals` decimal places, and value × 10**decimals must fit in a signed integer
        of `bits` bits. `buckets` is the length of a bucket. Grants of aggregates need it, and it
        can't be added later. Buckets are lined up so that one starts at `origin`. A bucket with
        fewer than `min_count` readings is never shared.
        """
        grid = None
        if buckets is not None:
            width, fewest = (
                _readings.duration("buckets", buckets),
                check.whole("min_count", min_count),
            )
            grid = _readings.time("origin", origin), width, fewest
        size = check.whole("decimals", decimals), check.whole("bits", bits)
        _native.cloud_create_stream(self._handle, check.text("stream", stream), *size, grid)

    def streams(self) -> list[str]:
        """The names of this user's streams."""
        return [name for name, _ in _native.cloud_streams(self._handle)]

    def upload(
        self,
        stream: str,
        times: ArrayLike | Sequence[Time],
        values: ArrayLike,
        *,
        round: bool = False,
        on_clash: Literal["refuse", "replace", "keep_both"] = "refuse",
    ) -> int:
        """Encrypts and adds the readings that the stream lacks, and gives their number.

        A value with more than the stream's decimals is an error, unless `round` is true. `on_clash`
        says what to do where the stream has another value at the same time: "refuse" the upload,
        "replace" the old value, or "keep_both".
        """
        decimals = dict(_native.cloud_streams(self._handle)).get(check.text("stream", stream))
        if decimals is None:
            raise InputError(f"there is no stream {stream!r}; call create_stream first")
        micros = _readings.times("times", times)
        units = _readings.units("values", values, decimals, bool(round))
        if micros.shape != units.shape:
            raise InputError(f"times has the shape {micros.shape}, but values has {units.shape}")
        clash = check.choice("on_clash", on_clash, "refuse", "replace", "keep_both")
        return _native.cloud_upload(
            self._handle, stream, (micros.tobytes(), units.tobytes()), clash
        )

    def sum(
        self,
        stream: str,
        start: Time | None = None,
        end: Time | None = None,
        *,
        owner: str | None = None,
    ) -> Sum:
        """Has the server add up a range of readings. `owner` names the user who shared the stream.

        A grant of aggregates covers only the closed buckets in the range.
        """
        parts = _native.cloud_sums(
            self._handle, self._source(stream, owner), _range(start, end), False
        )
        count, units = sum(part[1] for part in parts), sum(part[2] for part in parts)
        return _sum(count, units, parts[0][3] if parts else 0)

    def buckets(
        self,
        stream: str,
        start: Time | None = None,
        end: Time | None = None,
        *,
        owner: str | None = None,
    ) -> dict[np.datetime64, Sum]:
        """The sum of each closed bucket, by its start."""
        parts = _native.cloud_sums(
            self._handle, self._source(stream, owner), _range(start, end), True
        )
        return {np.datetime64(first, "us"): _sum(*rest) for first, *rest in parts}

    def readings(
        self,
        stream: str,
        start: Time | None = None,
        end: Time | None = None,
        *,
        owner: str | None = None,
    ) -> tuple[NDArray[np.datetime64], NDArray[Any]]:
        """The times and the values of a range. Values are floats if the stream has decimals."""
        found, decimals = _native.cloud_readings(
            self._handle, self._source(stream, owner), _range(start, end)
        )
        times, units = _arrays.from_bytes(found, np.int64).reshape(-1, 2).T
        return times.astype(_readings.MICROSECONDS), units / 10**decimals if decimals else units

    def grant(
        self,
        stream: str,
        to: str | Group,
        start: Time | None = None,
        end: Time | None = None,
        *,
        aggregates: bool = False,
    ) -> None:
        """Lets a user or a group read a range, or with `aggregates` only its closed buckets' sums."""
        name, times = check.text("stream", stream), _range(start, end)
        _native.cloud_grant(self._handle, name, _grantee(to), times, bool(aggregates))

    def revoke(self, stream: str, to: str | Group) -> int:
        """Ends the stream's grants to a user or a group, and gives their number.

        The server then refuses their queries, and even with the server's help they can't open
        readings that are added later. Call `rekey` to protect the earlier readings in that way too.
        A user keeps what they are granted through a group.
        """
        return _native.cloud_revoke(self._handle, check.text("stream", stream), _grantee(to))

    def close_buckets(self, stream: str, start: Time, end: Time) -> int:
        """Closes a range's buckets, so that grants of aggregates cover them; gives their number."""
        first, past = _readings.time("start", start), _readings.time("end", end)
        return _native.cloud_close_buckets(self._handle, check.text("stream", stream), first, past)

    def group(
        self, name: str, *, admit: Iterable[str] = (), remove: Iterable[str] = ()
    ) -> list[str]:
        """Admits users to this user's group `name`, removes others, and gives its members.

        If there is no such group, it is created. Grant to it with `Group(founder, name)`.
        """
        changes = check.each(check.text, "admit", admit), check.each(check.text, "remove", remove)
        return _native.cloud_group(self._handle, check.text("name", name), *changes)

    def delete(self, stream: str, start: Time | None, end: Time | None) -> int:
        """Deletes a range of readings, and gives their number."""
        return _native.cloud_delete(self._handle, check.text("stream", stream), _range(start, end))

    def delete_stream(self, stream: str) -> None:
        """Deletes a stream with its readings, its grants and its keys."""
        _native.cloud_delete(self._handle, check.text("stream", stream), None)

    def rekey(self, stream: str) -> None:
        """Has the server move all of a stream's readings to fresh keys. Grants go on working."""
        _native.cloud_rekey(self._handle, check.text("stream", stream))

    def recover(self) -> None:
        """After the server was restored from a backup, updates it to match this key file."""
        _native.cloud_recover(self._handle)

    def _source(self, stream: str, owner: str | None) -> tuple[str, str | None]:
        other = check.optional(check.text, "owner", owner)
        return check.text("stream", stream), None if other == self._name else other

    def _details(self) -> str:
        return repr(self._name)


def _range(start: Time | None, end: Time | None) -> tuple[int | None, int | None]:
    first = check.optional(_readings.time, "start", start)
    past = check.optional(_readings.time, "end", end)
    if first is not None and past is not None and first > past:
        raise InputError(f"start, {start}, is after end, {end}")
    return first, past


def _grantee(to: str | Group) -> tuple[str, str | None]:
    if isinstance(to, Group):
        return check.text("founder", to.founder), check.text("name", to.name)
    return check.text("to", to), None


def _sum(count: int, units: int, decimals: int) -> Sum:
    # From text, since arithmetic on a Decimal rounds to 28 digits.
    return Sum(count=count, sum=Decimal(f"{units}e-{decimals}"))

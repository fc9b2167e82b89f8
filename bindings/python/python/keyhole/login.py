"""The experimental cosine login: a device logs in with an iris or a face that the server never sees.

The construction is Keyhole's own, and has no proof of security and no outside review.

An `Operator` makes the keys of a `Server`, and invites a `Device` to an account. The device enrols
with the server, and can then log in. The folders and files are those of `keyhole login`.

A *capture* is an iris template, or an embedding: the vector that a model computes from a face. For
an iris, give open-iris's `IrisTemplate`, its pipeline's whole result, or the path of either as JSON.
For an embedding, give an array or the path of a `.npy` file. A file's bytes serve as its path does.

>>> import numpy as np
>>> from keyhole import login
>>> face = np.random.default_rng(1).normal(size=128)
>>> operator = login.Operator.init("operator", "keys", embedding=128, threshold=0.5)
>>> with login.Server("keys", "login.db") as server:
...     device = login.Device.enrol("phone", operator.invite("ada"), face, server.url)
...     device.log_in(face + 0.1, server.url).accepted
True
"""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import Any

from numpy.typing import ArrayLike

from . import _captures, _native
from . import _checks as check
from ._checks import StrPath
from ._closing import Closing
from ._errors import InputError
from ._stored import Stored

__all__ = [
    "Account",
    "Device",
    "DeviceStatus",
    "Invitation",
    "Match",
    "Operator",
    "Outcome",
    "Server",
    "match",
]


@dataclass(frozen=True, kw_only=True)
class Match:
    """What `match` found. It is true if the probe was accepted.

    Attributes:
        accepted: Whether `cosine` reached the threshold.
        cosine: How alike the probe and the enrolled captures are, from -1 to 1.
        shift: For an iris, the rotation at which the cosine was highest. For an embedding, 0.
    """

    accepted: bool
    cosine: float
    shift: int

    def __bool__(self) -> bool:
        return self.accepted


def match(
    enrol: Any, probe: Any, *, threshold: float | None = None, mean: ArrayLike | None = None
) -> Match:
    """Enrols one to five captures and logs in with `probe`, with every role in this process.

    `threshold` is the least cosine that is accepted. Irises have a default, and embeddings don't.
    `mean` is the average of many people's embeddings, each scaled to length 1. It is subtracted
    from every capture, since otherwise an average face would match many people.

    >>> keyhole.login.match([1, -1] * 64, [1, 1] * 64, threshold=0.5).accepted
    False
    """
    accepted, cosine, shift = _native.login_match(
        _captures.captures("enrol", enrol),
        _captures.capture("probe", probe),
        check.optional(check.real, "threshold", threshold),
        check.optional(_captures.embedding, "mean", mean),
    )
    return Match(accepted=accepted, cosine=cosine, shift=shift)


class Invitation(Stored):
    """Lets one device join one account, within an hour. Whoever holds it can use it."""

    _SECRET = True

    @property
    def account(self) -> str:
        """The account that the device joins."""
        return _native.login_invitation(self._handle)

    def _details(self) -> str:
        return f"account={self.account!r}"


@dataclass(frozen=True, kw_only=True)
class DeviceStatus:
    """One device of an account.

    Attributes:
        name: The name that it enrolled with.
        enrolled: When it enrolled.
        last_accepted: When it last logged in, or None.
        last_copied: When one of its logins last ended as "copied", or None. Either its folder was
            copied or restored, or someone replayed one of its old requests.
        failures: Its rejected logins since its last accepted one, or since the last unlock.
        revoked: The reason why it can no longer log in, or None.
    """

    name: str
    enrolled: datetime
    last_accepted: datetime | None
    last_copied: datetime | None
    failures: int
    revoked: str | None


@dataclass(frozen=True, kw_only=True)
class Account:
    """An account, as the server has it after an operator's call.

    Attributes:
        locked: Whether five failed logins have locked it.
        devices: Its devices. An account that nobody has joined has none.
    """

    locked: bool
    devices: tuple[DeviceStatus, ...]


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """How a login ended. It is true only if the login was accepted.

    Attributes:
        status: "accepted", "rejected", "locked", "revoked", "copied" or "wait". Later versions may
            add other refusals.
        message: A sentence that explains the status to the user.
        token: A JSON Web Token for the account if the login was accepted, and otherwise None.
    """

    status: str
    message: str
    token: str | None = field(repr=False)

    @property
    def accepted(self) -> bool:
        """Whether the login was accepted."""
        return self.status == "accepted"

    def __bool__(self) -> bool:
        return self.accepted


class _Party:
    def __init__(self, folder: StrPath, *, server_ca: StrPath | None = None) -> None:
        """Names the party's folder, which each call reads anew.

        `server_ca` is the PEM file of the authority that signed the server's certificate, if that
        isn't a public one.
        """
        self._folder = os.path.abspath(check.path("folder", folder))
        self._authority = check.optional(check.read, "server_ca", server_ca)

    def _connect(self, server: str) -> _native.Handle:
        return _native.login_connect(check.text("server", server), self._authority)

    def __repr__(self) -> str:
        return f"keyhole.login.{type(self).__name__}({self._folder!r})"


class Operator(_Party):
    """Invites devices and manages accounts. Keep its folder off the server's machine.

    `Operator.init` makes the folder, and `Operator(folder)` uses one that exists. Each `server`
    argument is the server's URL.
    """

    @classmethod
    def init(
        cls,
        folder: StrPath,
        keys: StrPath,
        *,
        embedding: int | None = None,
        threshold: float | None = None,
        mean: ArrayLike | None = None,
    ) -> Operator:
        """Writes a new operator's secrets to `folder`, and its server's to the folder `keys`.

        It serves irises, unless `embedding` gives the length of an embedding. `threshold` and
        `mean` are as for `match`.
        """
        operator, length = cls(folder), check.optional(check.whole, "embedding", embedding)
        centre = check.optional(_captures.embedding, "mean", mean)
        if centre is not None and len(centre) // 8 != length:
            raise InputError(f"mean has {len(centre) // 8} values, but embedding is {length}")
        cosine = check.optional(check.real, "threshold", threshold)
        _native.login_init(operator._folder, check.path("keys", keys), length, cosine, centre)
        return operator

    def invite(self, account: str) -> Invitation:
        """Invites one device to an account. The server creates the account if it is new."""
        return Invitation._of(_native.login_invite(self._folder, check.text("account", account)))

    def devices(self, account: str, server: str) -> Account:
        """Asks the server for an account's devices."""
        return self._command("devices", account, server, None)

    def unlock(self, account: str, server: str) -> Account:
        """Clears an account's failures. It undoes no revocation."""
        return self._command("unlock", account, server, None)

    def revoke(self, account: str, server: str, *, name: str | None = None) -> Account:
        """Revokes the device with this name for good, or else all of the account's devices."""
        return self._command("revoke", account, server, check.optional(check.text, "name", name))

    def restore(self, server: str) -> int:
        """Call this after the server's database was restored from a backup.

        It makes earlier invitations invalid, sends this operator's revocations again, and returns
        the number of those revocations. After an error, call it again until it succeeds.
        """
        return _native.login_restore(self._folder, self._connect(server))

    def rotate(self, keys: StrPath, *, operator_key: bool = False) -> None:
        """Adds new server keys to the folder `keys`. A server takes them up when it is restarted.

        With `operator_key`, the operator's own key is replaced too.
        """
        _native.login_rotate(self._folder, check.path("keys", keys), bool(operator_key))

    def _command(self, command: str, account: str, server: str, name: str | None) -> Account:
        locked, devices = _native.login_command(
            self._folder, self._connect(server), command, check.text("account", account), name
        )
        statuses = (
            DeviceStatus(
                name=name,
                enrolled=_time(enrolled),
                last_accepted=_time(last) if last else None,
                last_copied=_time(copied) if copied else None,
                failures=failures,
                revoked=revoked,
            )
            for name, (enrolled, last, copied), failures, revoked in devices
        )
        return Account(locked=locked, devices=tuple(statuses))


def _time(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, timezone.utc)


class Device(_Party):
    """A device that logs in. `Device.enrol` makes its folder, and `Device(folder)` uses that later.

    Never copy the folder: the server would take the copy for a stolen one.
    """

    @classmethod
    def enrol(
        cls,
        folder: StrPath,
        invitation: Invitation | StrPath,
        captures: Any,
        server: str,
        *,
        name: str = "device",
        server_ca: StrPath | None = None,
    ) -> Device:
        """Enrols one to five captures with the server at the URL `server`, using up the invitation.

        The device's secrets go to `folder`. The operator sees it under `name`.
        """
        device = cls(folder, server_ca=server_ca)
        _native.login_enrol(
            device._folder,
            device._connect(server),
            Invitation._given("invitation", invitation)._handle,
            check.text("name", name),
            _captures.captures("captures", captures),
        )
        return device

    def log_in(self, capture: Any, server: str) -> Outcome:
        """Tries to log in at the URL `server`. A refused login is an `Outcome`, not an exception.

        A capture that can't be used raises `InputError`, and doesn't count as a failed login. After
        a `ServerError` or Ctrl-C it is safe to try again, but the first try may have counted.
        """
        probe = _captures.capture("capture", capture)
        status, message, token = _native.login_try(self._folder, self._connect(server), probe)
        return Outcome(status=status, message=message, token=token)


class Server(Closing):
    """The login's server, on threads of this process. `keyhole login serve` has more settings.

    Attributes:
        url: What devices and the operator connect to.
    """

    url: str

    def __init__(
        self,
        keys: StrPath,
        database: StrPath,
        *,
        listen: str = "127.0.0.1:0",
        tls: tuple[StrPath, StrPath] | None = None,
        page: StrPath | None = None,
    ) -> None:
        """Starts the server, with the folder `keys` that `Operator.init` wrote.

        `database` is an SQLite file or a `postgres://` URL. `listen` is an IP address and a port,
        where 0 picks a free one. Any address but loopback needs `tls`: the PEM files of a
        certificate chain and of its key. `page` is a folder with a web page to serve.
        """
        self._handle, self.url = _native.login_serve(
            check.path("keys", keys),
            check.path("database", database),
            check.text("listen", listen),
            check.pair(check.path, "tls", tls),
            check.optional(check.path, "page", page),
        )

    def close(self) -> None:
        """Answers the requests that are under way, and stops."""
        _native.login_stop(self._handle)

    def _details(self) -> str:
        return self.url

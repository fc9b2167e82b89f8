"""Sums of long vectors from many clients, with no trusted party.

Each `Client` masks its vector with a fresh key, and splits that key into shares, one for each
`Member` of a committee. The `Aggregator` adds up the masked vectors and forwards the shares. The
members vote on one list of clients, and then help to unmask those clients' sum and nothing else.
A committee has 3c + 1 members, of whom up to c may be absent, or side with the aggregator.

The roles exchange bytes, and you supply the transport. A message that is damaged, forged or out of
turn raises `ProtocolError`, and changes nothing. The protocol combines parts of three papers, and no
paper proves the combination.

>>> from keyhole.aggregation import Aggregator, Client, Group, Identity, Ledger, Member
>>> server, parties = Identity(), [Identity() for _ in range(4)]
>>> cards = [party.card for party in parties]
>>> ledgers = [Ledger.create(f"{i}.ledger", card) for i, card in enumerate(cards)]
>>> group = Group(server.card, clients=cards, committee=cards, minimum=2)
>>> aggregator = Aggregator(group, server, number=1, length=2, bound=100)
>>> announcement = aggregator.announcement()
>>> members = [Member(group, *party, announcement) for party in zip(parties, ledgers)]
>>> for i, vector in enumerate([[1, 2], [30, -40]]):
...     submission = Client(group, parties[i], ledgers[i]).submit(announcement, vector)
...     for member, share in zip(members, aggregator.receive(submission.message)):
...         member.accept_share(share)
>>> for member in members:
...     aggregator.accept_receipt(member.receipt())
>>> for member in members:
...     aggregator.accept_vote(member.vote(aggregator.propose()))
>>> for member in members:
...     aggregator.accept_answer(member.answer(aggregator.quorum()))
>>> aggregator.finish().integers.tolist()
[31, -38]
"""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _native
from . import _checks as check
from ._checks import StrPath
from ._errors import InputError
from ._stored import Stored, Wrapper

__all__ = [
    "Aggregator",
    "Card",
    "Client",
    "ClippingWarning",
    "Group",
    "Identity",
    "Ledger",
    "Member",
    "Privacy",
    "Submission",
    "Sum",
]


class ClippingWarning(UserWarning):
    """A client's vector was changed to fit the round's clip.

    Attributes:
        submission: What `Client.submit` returns. If your filters turn this warning into an
            exception, take it from here, since a client can't submit twice in a round.
    """

    submission: Submission


class Card(Stored):
    """A party's public keys, from `Identity.card`."""

    @property
    def id(self) -> str:
        """The fingerprint by which errors name the party."""
        return _native.sum_card_id(self._handle)

    def _details(self) -> str:
        return self.id


class Identity(Stored):
    """A party's secret keys, which serve it in any role. Calling the class makes fresh ones."""

    _SECRET = True

    def __init__(self) -> None:
        self._handle = _native.sum_identity()

    @property
    def card(self) -> Card:
        """The public keys."""
        return Card._of(_native.sum_card(self._handle))

    def _details(self) -> str:
        return self.card.id


class Ledger(Wrapper):
    """The file in which a client or a member records its rounds, its votes and its privacy spent.

    Call `Ledger.create` once, when the party's identity is new, and `Ledger.open` after that. Never
    copy the file or restore an older one: a member that votes twice in a round can expose a client.
    """

    @classmethod
    def create(cls, path: StrPath, card: Card) -> Ledger:
        """Makes the file for the party with this card. An existing file raises `FileError`."""
        return cls._of(_native.sum_new_ledger(Card._unwrap("card", card), check.path("path", path)))

    @classmethod
    def open(cls, path: StrPath) -> Ledger:
        """Opens the file that `create` made."""
        return cls._of(_native.sum_open_ledger(check.path("path", path)))


@dataclass(frozen=True, kw_only=True)
class Privacy:
    """A client's budget of differential privacy, for all of its `rounds` together.

    Each client adds a part of the noise. So the guarantee, (`epsilon`, `delta`), holds if each sum
    has at least `honest` clients who add theirs.
    """

    epsilon: float
    delta: float
    rounds: int
    honest: int


class Group(Stored):
    """The cards of the aggregator, the clients and the committee, which every party needs.

    A committee has 4, 7, 10, … or 256 members, who may be clients too. `minimum` is the fewest
    clients that a sum may have. With `privacy`, clients add noise to their vectors.

    Clients and members must get the group from someone other than the aggregator, who could
    otherwise fill it with parties of its own.
    """

    def __init__(
        self,
        aggregator: Card,
        clients: Iterable[Card],
        committee: Iterable[Card],
        minimum: int,
        *,
        privacy: Privacy | None = None,
    ) -> None:
        budget = None
        if privacy is not None:
            check.instance("privacy", privacy, Privacy)
            budget = (
                check.real("epsilon", privacy.epsilon),
                check.real("delta", privacy.delta),
                check.whole("rounds", privacy.rounds),
                check.whole("honest", privacy.honest),
            )
        self._handle = _native.sum_group(
            Card._unwrap("aggregator", aggregator),
            check.each(Card._unwrap, "clients", clients),
            check.each(Card._unwrap, "committee", committee),
            check.whole("minimum", minimum),
            budget,
        )

    def _details(self) -> str:
        return "clients={} members={} minimum={}".format(*_native.sum_group_sizes(self._handle))


@dataclass(frozen=True, kw_only=True)
class Submission:
    """A masked vector. Send only `message`, since the other fields reveal facts about the vector.

    Attributes:
        message: The bytes for `Aggregator.receive`.
        clipped: How many values were beyond the round's clip, and were set to it.
        shortened: In a group with `privacy`, whether the vector was too long, and was scaled down.
    """

    message: bytes = field(repr=False)
    clipped: int
    shortened: bool


class Client(Wrapper):
    """A party that submits one vector in each round."""

    def __init__(self, group: Group, identity: Identity, ledger: Ledger) -> None:
        self._group = Group._unwrap("group", group)
        self._party = Identity._unwrap("identity", identity), Ledger._unwrap("ledger", ledger)

    def submit(
        self,
        announcement: bytes,
        vector: ArrayLike,
        *,
        weight: int | None = None,
        model: bytes = b"",
    ) -> Submission:
        """Masks a vector for the round of this announcement.

        Give a `weight` if the round has a `max_weight`. `model` must be what the aggregator was
        given. If the vector had to be clipped, the call warns with a `ClippingWarning`.

        A client can call this successfully only once in a round, so if the message is lost, send
        the same bytes again. After an `InputError` it can try again. After Ctrl-C it may have to
        wait for the next round. A round past the group's `privacy` raises `BudgetError`.
        """
        submission = self._submit(announcement, vector, weight, model)
        if submission.clipped or submission.shortened:
            also = ", and the vector was shortened" if submission.shortened else ""
            warning = ClippingWarning(f"{submission.clipped} values were clipped{also}")
            warning.submission = submission
            warnings.warn(warning, stacklevel=2)
        return submission

    def _submit(
        self, announcement: bytes, vector: ArrayLike, weight: int | None, model: bytes
    ) -> Submission:
        round_, is_real = _native.sum_round(
            self._group, check.message("announcement", announcement)
        )
        values = _arrays.vector("vector", vector)
        message, clipped, shortened = _native.sum_submit(
            round_,
            self._party,
            check.message("model", model),
            _arrays.floats(values)
            if is_real
            else _arrays.whole("vector", values, np.int64).tobytes(),
            check.optional(check.large, "weight", weight),
        )
        return Submission(message=message, clipped=clipped, shortened=shortened)


class Member(Wrapper):
    """A member of the committee, in the round of one announcement.

    Its steps are `accept_share` for each client, then `receipt`, `vote` and `answer`. After a
    restart, make a new `Member` with the same ledger, and have the aggregator's messages sent again.
    """

    def __init__(
        self, group: Group, identity: Identity, ledger: Ledger, announcement: bytes
    ) -> None:
        announced = check.message("announcement", announcement)
        round_, _ = _native.sum_round(Group._unwrap("group", group), announced)
        self._ledger = Ledger._unwrap("ledger", ledger)
        self._handle = _native.sum_join(
            round_, Identity._unwrap("identity", identity), self._ledger
        )

    def accept_share(self, share: bytes) -> None:
        """Opens a share of a client's key, which the aggregator forwarded."""
        self._step("accept_share", share)

    def receipt(self) -> bytes:
        """The message for `Aggregator.accept_receipt`: whose shares this member has opened."""
        return self._step("receipt", b"")

    def vote(self, proposal: bytes) -> bytes:
        """Signs the list of clients from `Aggregator.propose`, for `Aggregator.accept_vote`.

        The ledger records the list, so this member never signs another one in this round.
        """
        return self._step("vote", proposal)

    def answer(self, quorum: bytes) -> bytes:
        """Checks the votes from `Aggregator.quorum`, and gives a message for `accept_answer`.

        It holds the sum of the listed clients' shares, encrypted for the aggregator.
        """
        return self._step("answer", quorum)

    def _step(self, step: str, message: bytes) -> bytes:
        checked = check.message("the message", message)
        return _native.sum_member_step(self._handle, self._ledger, step, checked)


@dataclass(frozen=True, eq=False, kw_only=True)
class Sum:
    """The result of a round.

    Attributes:
        clients: Who is in the sum, by their places in the group's list of clients.
        weight: The total of their weights, or their number if the round has no weights.
        mean: The mean of their vectors, weighted if the round has weights.
        max_error: The most that rounding can have moved a value of `mean`. It doesn't count
            clipping or noise.
        integers: The exact sums of the integers that the clients masked. In a round with a `bound`
            and no weights or noise, this is the sum of their vectors.
    """

    clients: tuple[int, ...]
    weight: int
    mean: NDArray[np.float64]
    max_error: float
    integers: NDArray[np.int64]


class Aggregator(Wrapper):
    """The aggregator of one round.

    Its steps are `announcement`, `receive` for each client, `accept_receipt` for each member,
    `propose`, `take_out` for each client in `omitted`, `accept_vote` for each member, `quorum`,
    `accept_answer` for each member, and `finish`. Up to c members may be left out.

    A refused message changes nothing, so the round can go on without it.
    """

    def __init__(
        self,
        group: Group,
        identity: Identity,
        number: int,
        length: int,
        *,
        clip: float | None = None,
        bits: int = 22,
        bound: int | None = None,
        max_weight: int | None = None,
        model: bytes = b"",
    ) -> None:
        """Starts a round for vectors of `length` values. `number` must rise with each round.

        Give `clip` for real numbers, which are clipped to ±`clip` and rounded to `bits` bits, or
        `bound` for integers within ±`bound`. With `max_weight`, each client gives a whole number
        up to it as its weight in the mean. `model` is what the clients start from, or a hash of
        it; a client that was given another one refuses the round.
        """
        if (clip is None) == (bound is None):
            raise InputError("give either clip, for real numbers, or bound, for integers")
        encoding = _native.sum_encoding(
            check.optional(check.real, "clip", clip),
            check.whole("bits", bits) if bound is None else check.large("bound", bound),
            check.optional(check.large, "max_weight", max_weight),
        )
        self._handle = _native.sum_start(
            Group._unwrap("group", group),
            Identity._unwrap("identity", identity),
            (check.large("number", number), check.whole("length", length)),
            encoding,
            check.message("model", model),
        )

    def announcement(self) -> bytes:
        """The round's signed settings, for every client and member."""
        return self._step("announcement")

    def receive(self, submission: bytes) -> list[bytes]:
        """Adds a client's message to the sum, and gives its shares, in the committee's order.

        Forward each share to its member. Keep the message until `propose` has been called, in case
        it must be taken out.
        """
        return _native.sum_receive(self._handle, check.message("submission", submission))

    def accept_receipt(self, receipt: bytes) -> None:
        """Notes whose shares a member has opened."""
        self._step("accept_receipt", receipt)

    def propose(self) -> bytes:
        """Closes the round to clients, and gives the list of them for every member's `vote`.

        The list omits a client whose shares too few members have opened. With too few receipts or
        clients it raises `ProtocolError`, and the round stays open.
        """
        return self._step("propose")

    def omitted(self) -> list[int]:
        """The places, in the group's clients, of those who were received but aren't listed."""
        return _native.sum_omitted(self._handle)

    def take_out(self, submission: bytes) -> None:
        """Takes an omitted client's message out of the sum."""
        self._step("take_out", submission)

    def accept_vote(self, vote: bytes) -> None:
        """Keeps a member's vote."""
        self._step("accept_vote", vote)

    def quorum(self) -> bytes:
        """Gives the votes of 2c + 1 members, for the `answer` of every member who voted."""
        return self._step("quorum")

    def accept_answer(self, answer: bytes) -> None:
        """Keeps a member's answer."""
        self._step("accept_answer", answer)

    def finish(self) -> Sum:
        """Unmasks the sum of the listed clients."""
        clients, weight, mean, max_error, sums = _native.sum_finish(self._handle)
        means, integers = _arrays.from_bytes(mean, np.float64), _arrays.from_bytes(sums, np.int64)
        return Sum(
            clients=tuple(clients),
            weight=weight,
            mean=means,
            max_error=max_error,
            integers=integers,
        )

    def _step(self, step: str, message: bytes = b"") -> bytes:
        return _native.sum_aggregator_step(
            self._handle, step, check.message("the message", message)
        )

import pickle
import warnings

import keyhole
import numpy as np
import pytest
from keyhole.aggregation import (
    Aggregator,
    Client,
    ClippingWarning,
    Group,
    Identity,
    Ledger,
    Member,
    Privacy,
)


class Parties:
    def __init__(self, **options):
        self.server, identities = Identity(), [Identity() for _ in range(4)]
        self.all = [(it, Ledger.create(f"{it.card.id}.ledger", it.card)) for it in identities]
        cards = [it.card for it in identities]
        self.group = pickle.loads(pickle.dumps(Group(self.server.card, cards, cards, 2, **options)))

    def start(self, number=1, length=3, **encoding):
        self.aggregator = Aggregator(self.group, self.server, number, length, **encoding)
        self.announcement = self.aggregator.announcement()
        return self

    def submit(self, client, vector, **options):
        return Client(self.group, *self.all[client]).submit(self.announcement, vector, **options)

    def finish(self, submissions):
        """The last member is absent."""
        aggregator = self.aggregator
        members = [Member(self.group, *party, self.announcement) for party in self.all[:3]]
        for submission in submissions:
            for member, share in zip(members, aggregator.receive(submission.message), strict=False):
                member.accept_share(share)
        for member in members:
            aggregator.accept_receipt(member.receipt())
        for member in members:
            aggregator.accept_vote(member.vote(aggregator.propose()))
        for member in members:
            aggregator.accept_answer(member.answer(aggregator.quorum()))
        return aggregator.finish()


def test_the_weighted_mean_is_numpys_and_clipping_is_reported():
    parties = Parties().start(length=50, clip=2.0, max_weight=100)
    vectors, weights = np.random.default_rng(1).uniform(-1, 1, (3, 50)), [100, 7, 30]
    vectors[2, :2] = 5, -np.inf
    sent = [parties.submit(i, vectors[i], weight=weights[i]) for i in range(2)]
    with pytest.warns(ClippingWarning, match="2 values were clipped"):
        sent.append(parties.submit(2, vectors[2], weight=weights[2]))
    total = parties.finish(sent)
    assert (total.clients, total.weight, sent[2].clipped) == ((0, 1, 2), 137, 2)
    expected = np.average(vectors.clip(-2, 2), axis=0, weights=weights)
    assert np.abs(total.mean - expected).max() <= total.max_error < 1e-5


def test_bad_vectors_and_messages_are_refused_and_spoil_nothing():
    parties = Parties().start(bound=10)
    for vector, cause in [([1, 2], "2"), ([1, 2, 0.5], r"vector\[2\]: 0.5"), ([1, 2, 11], "11")]:
        with pytest.raises(keyhole.InputError, match=cause):
            parties.submit(0, vector)
    with pytest.raises(keyhole.ProtocolError, match="model"):
        parties.submit(0, [1, 2, 3], model=b"another")
    sent = [parties.submit(0, [1, 2, 3]), parties.submit(1, np.array([10, -10, 0], np.int8))]
    with pytest.raises(keyhole.ProtocolError, match="round"):
        parties.submit(0, [1, 2, 3])
    member = Member(parties.group, *parties.all[3], parties.announcement)
    for step in [
        parties.aggregator.receive,
        parties.aggregator.accept_receipt,
        member.accept_share,
        member.vote,
        lambda damaged: Member(parties.group, *parties.all[3], damaged),
    ]:
        with pytest.raises(keyhole.ProtocolError):
            step(sent[0].message[:-1])
    assert parties.finish(sent).integers.tolist() == [11, -8, 3]


def test_a_clipping_warning_that_is_raised_still_has_the_submission():
    parties = Parties().start(clip=1.0)
    with warnings.catch_warnings(), pytest.raises(ClippingWarning) as raised:
        warnings.simplefilter("error")
        parties.submit(0, [5, 0, 0])
    total = parties.finish([raised.value.submission, parties.submit(1, [0, 1, 0])])
    assert total.mean == pytest.approx([0.5, 0.5, 0], abs=total.max_error)


def test_a_client_refuses_a_round_past_its_privacy_budget():
    parties = Parties(privacy=Privacy(epsilon=1, delta=1e-6, rounds=1, honest=2))
    parties.start(clip=1.0).submit(0, [0.1, 0, 0])
    with pytest.raises(keyhole.BudgetError):
        parties.start(number=2, clip=1.0).submit(0, [0.1, 0, 0])


def test_a_member_serves_only_the_process_that_made_it(in_child):
    parties = Parties().start(bound=10)
    member = Member(parties.group, *parties.all[0], parties.announcement)
    assert "after the fork" in str(in_child(member.receipt))
    with pytest.raises(keyhole.InputError, match="can't be pickled"):
        pickle.dumps(member)

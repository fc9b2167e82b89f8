//! Parties who go away, and messages that are lost or repeated.

use secagg::Input;

use crate::refused;
use crate::world::{World, integers};

#[test]
fn c_members_may_be_absent_and_one_more_stops_the_round() {
    for (members, c) in [(4, 1), (10, 3)] {
        let world = World::new(5, members, 3);
        let mut round = world.round(1, 1, integers());
        round.send_marks(1..4);
        let needed =
            format!("from {} different members are needed, but there are {}", 2 * c + 1, 2 * c);

        refused(round.propose(c + 1..members), &format!("receipts {needed}"));
        let proposal = round.propose(c..members).unwrap();
        refused(round.quorum(c + 1..members, &proposal), &format!("votes {needed}"));
        let quorum = round.quorum(c..members, &proposal).unwrap();
        // Once there is a quorum, c + 1 answers are enough.
        refused(round.answer(members - c..members, &quorum), &format!("answers from {}", c + 1));
        let sum = round.answer(c..c + 1, &quorum).unwrap();
        assert_eq!((sum.clients(), sum.integers()), (&[1, 2, 3][..], &[0b1110][..]));
        assert_eq!(round.answer(c..members, &quorum).unwrap().integers(), [0b1110]);
    }
}

#[test]
fn a_round_waits_for_its_minimum_and_then_closes() {
    let world = World::new(5, 4, 3);
    let mut round = world.round(1, 1, integers());
    round.send_marks(0..2);
    refused(round.propose(0..4), "at least 3 clients, but the list has 2");
    round.send_marks(2..3);
    let proposal = round.propose(0..4).unwrap();

    let late = round.submit(3, Input::integers(&[8])).unwrap();
    refused(round.aggregator.receive(late.bytes()), "the list is proposed");
    assert_eq!(round.propose(0..4).unwrap(), proposal);
    assert_eq!(round.finish().unwrap().integers(), [0b111]);
}

#[test]
fn a_client_whose_shares_are_lost_is_taken_out() {
    let world = World::new(5, 4, 2);
    let mut round = world.round(1, 1, integers());
    let mut spool = round.send_marks(0..2);
    // A quorum holds the share of client 2, and none holds that of client 3.
    spool.push(round.send_to(2, Input::integers(&[4]), &[1, 2, 3]).into_bytes());
    spool.push(round.send_to(3, Input::integers(&[8]), &[1, 2]).into_bytes());
    refused(round.aggregator.take_out(&spool[3]), "no list is proposed");

    let proposal = round.propose(0..4).unwrap();
    assert_eq!(round.aggregator.omitted(), [3]);
    refused(round.vote(0, &proposal), "holds no share of the listed submission of client 2");
    let quorum = round.quorum(1..4, &proposal).unwrap();
    refused(round.answer(1..4, &quorum), "the list omits client 3");

    let other = world.parties[3].forgetful();
    let other = other.submit(&round.descriptor, Input::integers(&[8]), &mut round.rng).unwrap();
    refused(round.aggregator.take_out(other.bytes()), "another submission");
    for submission in spool.iter().chain(&spool) {
        round.aggregator.take_out(submission).unwrap();
    }
    // To send a restarted member its shares, the aggregator goes through all that it has kept.
    for submission in &spool {
        assert_eq!(round.aggregator.receive(submission).unwrap().len(), 4);
    }
    assert_eq!(round.aggregator.finish().unwrap().integers(), [0b111]);
}

#[test]
fn every_message_can_be_sent_twice() {
    let world = World::new(2, 4, 2);
    let mut round = world.round(1, 1, integers());
    let early = round.members[0].receipt().unwrap();
    for submission in round.send_marks(0..2) {
        let shares = round.aggregator.receive(&submission).unwrap();
        round.members[0].accept_share(&shares[0]).unwrap();
    }
    // A stale receipt that arrives late doesn't replace a newer one.
    refused(round.propose(0..1), "receipts from 3");
    round.aggregator.accept_receipt(&early).unwrap();
    let proposal = round.propose(1..3).unwrap();

    assert_eq!(round.vote(0, &proposal), round.vote(0, &proposal));
    refused(round.quorum(0..2, &proposal), "but there are 2");
    refused(round.quorum(0..2, &proposal), "but there are 2");
    let quorum = round.quorum(0..3, &proposal).unwrap();
    refused(round.answer(0..1, &quorum), "but there are 1");
    refused(round.answer(0..1, &quorum), "but there are 1");
    refused(round.members[0].receipt(), "holds no shares");
    assert_eq!(round.answer(0..3, &quorum).unwrap().integers(), [0b11]);
}

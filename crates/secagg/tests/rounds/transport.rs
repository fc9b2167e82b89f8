//! What a transport reads from a group and a descriptor, to address messages and to limit them.

use secagg::*;

use crate::world::{World, integers, seeded};

#[test]
fn a_loaded_group_names_the_recipient_of_each_share() {
    let mut world = World::new(5, 4, 2);
    let cards: Vec<_> = world.parties.iter().map(|party| party.identity.card()).collect();
    let committee = [4, 0, 3, 1].map(|party| cards[party].clone());
    let group = Group::new(&world.server.card(), &cards, &committee, 2).unwrap();
    world.group = Group::from_bytes(&group.to_bytes()).unwrap();
    assert_eq!(world.group.client_ids(), Vec::from_iter(cards.iter().map(Card::id)));

    let descriptor = world.descriptor(1, 1, integers());
    let mut aggregator = Aggregator::new(&descriptor, &world.server).unwrap();
    let rng = &mut seeded(1);
    let submitted = world.parties[2].submit(&descriptor, Input::integers(&[7]), rng).unwrap();
    let (shares, ids) = (aggregator.receive(submitted.bytes()).unwrap(), world.group.member_ids());
    assert_eq!(ids.len(), 4);
    for (share, id) in shares.iter().zip(ids) {
        let party = world.parties.iter().find(|party| party.identity.card().id() == id).unwrap();
        let mut member = Member::join(&descriptor, &party.identity, &party.ledger).unwrap();
        member.accept_share(share).unwrap();
    }
}

#[test]
fn a_descriptor_gives_the_length_of_a_submission_and_the_bound_of_its_integers() {
    let mut private = World::new(2, 4, 2);
    let budget = Budget::new(1.0, 1e-5, 1).unwrap();
    private.group = private.group.with_privacy(budget, 2).unwrap();
    let weighted = Encoding::reals(1.0, 22).unwrap().with_max_weight(9).unwrap();
    let reals = vec![0.5; 20_000];
    for (world, length, encoding, input, bound) in [
        (private, 1, integers(), Input::integers(&[7]), Some(1000)),
        (World::new(3, 7, 2), 20_000, weighted, Input::reals(&reals).with_weight(3), None),
    ] {
        let mut round = world.round(1, length, encoding);
        let submitted = round.submit(0, input).unwrap();
        assert_eq!(round.descriptor.submission_len(), submitted.bytes().len());
        assert_eq!(round.descriptor.encoding().integer_bound(), bound);
    }
}

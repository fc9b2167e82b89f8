//! Telling a user what has been shared with them.

use crate::protocol::messages::{Offers, OffersPage};
use crate::server::call::Call;
use crate::server::db::{grants, groups};
use crate::server::failure::Result;

const PAGE: usize = 128;
/// Only a few are named: strangers can put a user in groups that will never get a key.
const KEYLESS_GROUPS: usize = 4;

pub(crate) fn list(call: &mut Call<'_>, Offers { owner, from }: Offers) -> Result<OffersPage> {
    call.read(|db| {
        let mut offers = grants::offers(db, owner, call.caller, from, PAGE + 1)?;
        let next = (offers.len() > PAGE).then(|| offers.swap_remove(PAGE));
        Ok(OffersPage {
            offers,
            next: next.map(|next| (next.stream, next.grant)),
            keyless_groups: groups::some_keyless(db, call.caller, KEYLESS_GROUPS)?,
        })
    })
}

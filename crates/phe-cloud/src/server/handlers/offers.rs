//! Telling a user what has been shared with them.

use envelope::Id;

use crate::error::Result;
use crate::protocol::field::{Blob, Field};
use crate::protocol::messages::{CloudGrant, Offer, Offers, OffersPage};
use crate::server::call::Call;
use crate::server::store::{damaged, params};

const PAGE: usize = 128;

pub(crate) fn list(call: &mut Call<'_>, Offers { owner, from }: Offers) -> Result<OffersPage> {
    call.read(|db| {
        let sql = "SELECT streams.id, streams.revision, permits.permit
            FROM streams JOIN permits ON permits.stream = streams.id
            WHERE streams.owner = $1 AND (permits.stream, permits.id) >= ($3, $4)
            AND (grantee = $2 OR grantee IN (SELECT roster FROM members WHERE member = $2))
            ORDER BY permits.stream, permits.id LIMIT $5";
        let params = params![&owner, &call.caller, &from.0, &from.1, PAGE + 1];
        let mut offers = Vec::new();
        for (stream, revision, permit) in db.all::<(Id, Id, Blob)>(sql, &params)? {
            // The tokens stay here: with one, the grantee could open the whole epoch.
            let permit = CloudGrant::decode(&permit).map_err(damaged)?;
            offers.push(Offer {
                stream,
                grant: permit.id,
                revision,
                grantee: permit.grantee,
                generation: permit.generation,
                note: permit.note,
            });
        }
        let next = (offers.len() > PAGE).then(|| offers.swap_remove(PAGE));
        // A few at random: strangers can put a user in groups that will never get a key.
        let sql = "SELECT id FROM members JOIN rosters ON rosters.id = members.roster
            WHERE member = $1 AND keyless = 1 ORDER BY random() LIMIT 4";
        Ok(OffersPage {
            offers,
            next: next.map(|next| (next.stream, next.grant)),
            keyless_groups: db.all(sql, &params![&call.caller])?,
        })
    })
}

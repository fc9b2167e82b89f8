//! Adding readings. A receipt for each batch makes a retry harmless.

use ec_phe::{Ciphertext, Mode, PublicKey};
use fe_core::Stored;
use platform::parallel;

use super::access::stale;
use crate::error::Refusal;
use crate::protocol::limits::MAX_BATCH;
use crate::protocol::messages::{Append, Settings};
use crate::server::call::Call;
use crate::server::ciphertexts::{GRAIN, decode, in_mode};
use crate::server::db::streams::{self, Stream};
use crate::server::db::{Lock, grants, receipts};
use crate::server::failure::{Result, check_size, refuse};

pub(crate) fn append(call: &mut Call<'_>, request: Append) -> Result<()> {
    check_size("the number of readings", request.rows.len(), MAX_BATCH)?;
    let settings = call.read(|db| Stream::owned(db, request.stream, call.caller))?.settings;
    in_mode!(settings, append_in(call, settings, request))
}

fn append_in<M: Mode>(call: &mut Call<'_>, settings: Settings, request: Append) -> Result<()> {
    // Decoding is most of the work, so it comes before the lock.
    let value = |index: usize| {
        let value = Ciphertext::<M>::from_bytes(&request.rows[index].1.value)?;
        request.key.check(value.setup_id(), "ciphertext")?;
        if value.terms() != 1 || value.split() != settings.split {
            let rule = "a reading must be one fresh ciphertext, with the stream's split";
            return Err(refuse(Refusal::Malformed, rule));
        }
        Ok(value)
    };
    let values = parallel::map(request.rows.len(), GRAIN, value);
    let values = values.into_iter().collect::<Result<Vec<_>>>()?;

    let (caller, quotas) = (call.caller, call.cloud.quotas);
    call.write(Lock::Stream(request.stream), |db| {
        let stream = Stream::owned(db, request.stream, caller)?;
        if stream.settings != settings {
            return Err(stale("the stream has been replaced"));
        }
        // This comes before the key is compared, since a retry may follow a new epoch or a re-key.
        if receipts::find(db, stream.id, request.batch, request.contents)?.is_some() {
            return Ok(());
        }
        let epoch = stream.epochs - 1;
        let key: PublicKey<M> = decode(&streams::public_key(db, stream.id, epoch)?)?;
        if key.setup_id() != request.key {
            return Err(stale("the readings are not under the stream's newest key"));
        }
        // Nothing new goes under a key that a departed member's token opens.
        if grants::any_outdated(db, stream.id)? {
            let reason =
                "someone has left a group that the stream is shared with: start a new epoch";
            return Err(refuse(Refusal::Outdated, reason));
        }
        let count = values.len() as u64;
        quotas.allow_readings(db, caller, count)?;
        db.check_room()?;

        let serial = streams::take_serials(db, stream.id, epoch, count)?;
        stream.tree(epoch).insert(db, serial, &request.rows, &values)?;
        receipts::issue(db, stream.id, request.batch, request.contents, count)
    })
}

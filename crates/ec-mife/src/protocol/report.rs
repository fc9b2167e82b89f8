//! m1: a signed reading, from a device to storage. Signing needs no allocator.

use envelope::{Id, Route, SigningKey};
use fe_core::stored::{Kind, Writer};
use fe_core::{SetupId, Stored};

use crate::multi_client::Reading;

/// The epoch's id, which covers its scale, and the reading's fields.
const MAX_BODY_LEN: usize = 16 + Reading::MAX_BODY_LEN as usize;

/// The part of a device that signs its readings for storage. It has no state, and outlives epochs.
#[derive(Clone, Debug)]
pub struct Reporter {
    key: SigningKey,
    route: Route,
}

impl Reporter {
    /// A buffer of this length holds any m1.
    pub const MAX_MESSAGE_LEN: usize = envelope::OVERHEAD + MAX_BODY_LEN;

    /// Signs with the device's own `key`. `storage` is the id of the storage's verifying key.
    pub fn new(key: SigningKey, deployment: SetupId, storage: Id) -> Self {
        let route = Route::new(Kind::MIFE_REPORT, deployment, key.verifying_key().id(), storage);
        Self { key, route }
    }

    /// Writes m1 at the start of `buffer`, and gives that part back. `now` is in seconds.
    ///
    /// It is safe to send an m1 twice, or to sign the same reading again with a later time.
    ///
    /// # Errors
    ///
    /// If `buffer` is too short, which one of [`Reporter::MAX_MESSAGE_LEN`] bytes never is.
    /// Retrying is safe.
    pub fn sign_to_slice<'a>(
        &self,
        reading: &Reading,
        now: u64,
        buffer: &'a mut [u8],
    ) -> Result<&'a [u8], envelope::Error> {
        let (mut body, mut len) = ([0; MAX_BODY_LEN], 0);
        Writer::new(&mut |bytes| {
            body[len..len + bytes.len()].copy_from_slice(bytes);
            len += bytes.len();
        })
        .object(reading);
        self.key.sign_to_slice(self.route, now, &body[..len], buffer)
    }
}

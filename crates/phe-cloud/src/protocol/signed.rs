//! An envelope together with its signer's key, and the clock that dates it.

use std::time::{SystemTime, UNIX_EPOCH};

use envelope::{Envelope, Error, Id, Route, Verified, VerifyingKey};
use fe_core::SetupId;
use fe_core::stored::{FRAME_LEN, Kind};

use super::field::{records, stored};
use super::limits::MAX_MESSAGE_LEN;

records! {
    /// A party's id is its key's fingerprint, so checking this needs no list of users.
    pub(crate) struct Signed {
        pub(crate) signer: VerifyingKey,
        pub(crate) envelope: Envelope,
    }
}

stored!(Signed, Kind::CLOUD_SIGNED, MAX_MESSAGE_LEN - FRAME_LEN, super::limits::LIMITS);

impl Signed {
    /// Checks the route and the signature. Who the signer may be is for the caller to judge.
    pub(crate) fn verify(
        &self,
        kind: Kind,
        deployment: SetupId,
        recipient: Id,
    ) -> Result<Verified<'_>, Error> {
        let route = Route::new(kind, deployment, self.signer.id(), recipient);
        self.envelope.verify_archived(route, &self.signer)
    }
}

/// The Unix time, in seconds.
pub(crate) fn now() -> u64 {
    let elapsed = SystemTime::now().duration_since(UNIX_EPOCH);
    elapsed.map_or(0, |elapsed| elapsed.as_secs())
}

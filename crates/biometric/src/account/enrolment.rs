//! The function keys that a server holds for one device.

use std::fmt;

use envelope::Id;
use fe_core::stored::{Kind, stored};

use crate::enrol::function_keys::FunctionKeys;
use crate::wire::{LIMITS, MAX_ENROLMENT_LEN};

/// What a server holds of an enrolled iris. It never changes, so it can be cached.
///
/// Keep it secret: with the device's secrets it gives the enrolled code.
pub struct Enrolment {
    pub(crate) id: Id,
    pub(crate) keys: FunctionKeys,
}

impl Enrolment {
    /// The id under which a [`Store`](crate::Store) keeps it.
    pub fn id(&self) -> Id {
        self.id
    }
}

stored!(
    Enrolment { id, keys },
    Kind::IRIS_ENROLMENT,
    MAX_ENROLMENT_LEN,
    LIMITS,
    setup = |enrolment| enrolment.keys.setup_id()
);

impl fmt::Debug for Enrolment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Enrolment").field("id", &self.id).finish_non_exhaustive()
    }
}

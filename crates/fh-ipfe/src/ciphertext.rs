//! Ciphertexts.

use std::fmt;

use fe_core::stored::{Kind, Reader, Writer};
use fe_core::{Error, SetupId, Stored};

use crate::Params;
use crate::packing::MAX_RECORDS;
use crate::points::CiphertextPoints;

/// One encrypted vector, or *record*, or several that
/// [`MasterKey::encrypt_batch`](crate::MasterKey::encrypt_batch) packed together.
///
/// It is stored in 53 bytes, plus 48 for each of the points that its [`Mode`](crate::Mode) gives it.
/// Loading checks every point, which is slow, so keep loaded ciphertexts between queries.
#[derive(Clone, PartialEq, Eq)]
pub struct Ciphertext {
    pub(crate) setup: SetupId,
    pub(crate) records: usize,
    pub(crate) points: CiphertextPoints,
}

impl Ciphertext {
    /// How many records it holds: at least one.
    pub fn records(&self) -> usize {
        self.records
    }
}

impl Stored for Ciphertext {
    const KIND: Kind = Kind::FH_CIPHERTEXT;
    const MAX_BODY_LEN: u64 = 1 + CiphertextPoints::stored_len(Params::MAX_POINTS) as u64;

    fn setup_id(&self) -> SetupId {
        self.setup
    }

    fn body_len(&self) -> u64 {
        1 + CiphertextPoints::stored_len(self.points.0.len()) as u64
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        body.u8(self.records as u8);
        self.points.write(body);
    }

    fn read_body(setup: SetupId, body: &mut Reader<'_>) -> Result<Self, Error> {
        let records = body.u8()?;
        Error::check_range("the number of records", records.into(), 1..=MAX_RECORDS as u64)?;
        let points = CiphertextPoints::read(body, Params::MAX_POINTS)?;
        Ok(Self { setup, records: records.into(), points })
    }
}

impl fmt::Debug for Ciphertext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Ciphertext");
        fields.field("setup", &self.setup).field("records", &self.records).finish_non_exhaustive()
    }
}

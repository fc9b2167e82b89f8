//! Public linear maps of ciphertexts.

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use bls_ops::SumPlan;
use fe_core::stored::{Kind, Reader, Writer};
use fe_core::{Error, SetupId, Stored};
use platform::parallel;
use sha2::{Digest, Sha256};

use crate::matrix::{MAX_STORED_LEN, Matrix};

/// A public matrix P, with at most 2²² nonzero entries, that takes a ciphertext of (x, y) to one of
/// (Px, Py).
///
/// A key for F on the projected ciphertext reveals as much as a key for PᵀFP on the original.
#[derive(Clone)]
pub struct Projection {
    pub(crate) matrix: Matrix,
    digest: [u8; 32],
    planning: Arc<Planning>,
}

/// What a projection and its clones keep between ciphertexts.
#[derive(Default)]
struct Planning {
    uses: AtomicUsize,
    /// A matrix that is too large has no plan.
    plan: OnceLock<Option<SumPlan>>,
}

impl Projection {
    /// From the rows of P.
    pub fn new(rows: &[impl AsRef<[i64]>]) -> Result<Self, Error> {
        let width = rows.first().map_or(0, |row| row.as_ref().len());
        Matrix::dense("P", rows, width).map(Self::from_matrix)
    }

    fn from_matrix(matrix: Matrix) -> Self {
        let mut hash = Sha256::new();
        matrix.write(&mut Writer::new(&mut |bytes| hash.update(bytes)));
        Self { matrix, digest: hash.finalize().into(), planning: Arc::default() }
    }

    /// The length of the vectors that it takes.
    pub fn input_length(&self) -> usize {
        self.matrix.width
    }

    /// The length of the vectors that it gives.
    pub fn output_length(&self) -> usize {
        self.matrix.rows.len()
    }

    /// The setup id that keys and ciphertexts of `setup` have once projected. It differs for each
    /// projection, so a key made for another one is refused.
    pub(crate) fn setup_id_after(&self, setup: SetupId) -> SetupId {
        let hash = Sha256::new_with_prefix(b"keyhole/qfe/projection");
        let hash = hash.chain_update(setup.as_bytes()).chain_update(self.digest).finalize();
        SetupId::from_digest(hash.into())
    }

    /// The plan for the next ciphertext. The first gets none, since planning costs more than it saves
    /// on one.
    pub(crate) fn next_plan(&self) -> Option<&SumPlan> {
        let Planning { uses, plan } = &*self.planning;
        // Only the second caller plans, and outside the lock, so that no other thread waits for it.
        if uses.fetch_add(1, Ordering::Relaxed) == 1 {
            // A ciphertext's two components are projected side by side.
            let planned = SumPlan::new(&self.matrix.rows, parallel::threads() / 2);
            plan.get_or_init(|| planned);
        }
        plan.get()?.as_ref()
    }

    pub(crate) fn check_input(&self, length: usize) -> Result<(), Error> {
        fe_core::check_length("each row of P", self.input_length(), length)
    }
}

impl PartialEq for Projection {
    fn eq(&self, other: &Self) -> bool {
        self.matrix == other.matrix
    }
}

impl Eq for Projection {}

impl fmt::Debug for Projection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Projection").field("matrix", &self.matrix).finish_non_exhaustive()
    }
}

impl Stored for Projection {
    const KIND: Kind = Kind::QFE_PROJECTION;
    const MAX_BODY_LEN: u64 = MAX_STORED_LEN;

    fn setup_id(&self) -> SetupId {
        SetupId::NONE
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        self.matrix.write(body);
    }

    fn read_body(_: SetupId, body: &mut Reader<'_>) -> Result<Self, Error> {
        Matrix::read(body).map(Self::from_matrix)
    }
}

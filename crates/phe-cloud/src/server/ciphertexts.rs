//! Arithmetic on the ciphertexts in the database, and a bound on how much one request may ask for.

use ec_phe::{Ciphertext, Form, Mode, RekeyToken, ShareToken, Sharing};
use fe_core::Stored;
use platform::parallel;

use super::handlers::access::in_mode;
use super::store::damaged;
use crate::error::{Refusal, Result};
use crate::protocol::field::Blob;
use crate::protocol::messages::{CloudGrant, Settings, Total};

/// The work of one request. The unit is decoding one part of a standard ciphertext.
const MAX_WORK: usize = 400_000;
/// The ciphertexts that are worth a task.
pub(crate) const GRAIN: usize = 16;

/// The terms of one sum: for each epoch that has readings, their number and the nodes that hold them.
pub(crate) struct Terms {
    pub(crate) epoch: u32,
    pub(crate) readings: u64,
    pub(crate) totals: Vec<Blob>,
}

/// Counts a request's work before any of it is done.
pub(crate) struct Budget {
    each_term: usize,
    each_epoch: usize,
    spent: usize,
}

impl Budget {
    pub(crate) fn new(settings: Settings, reencrypts: bool) -> Self {
        let parts = settings.split.parts();
        let decoding = match settings.mode {
            crate::Mode::Standard => 1,
            crate::Mode::Sharing => 16,
        };
        Self {
            each_term: parts * decoding,
            each_epoch: if reencrypts { parts * 64 } else { 0 },
            spent: 0,
        }
    }

    pub(crate) fn spend(&mut self, terms: &Terms) -> Result<()> {
        self.spent += terms.totals.len() * self.each_term + self.each_epoch;
        if self.spent > MAX_WORK {
            let reason = format!("the query needs over {MAX_WORK} units of work: split it up");
            return Err(Refusal::TooLarge.because(reason));
        }
        Ok(())
    }

    /// Whether a page should end here. One more bucket always fits.
    pub(crate) fn half_spent(&self) -> bool {
        self.spent > MAX_WORK / 2
    }
}

pub(crate) fn decode<T: Stored>(bytes: &[u8]) -> Result<T> {
    T::from_bytes(bytes).map_err(damaged)
}

pub(crate) fn add<F: Form>(
    sum: Option<Ciphertext<F>>,
    term: &Ciphertext<F>,
) -> Result<Ciphertext<F>> {
    Ok(sum.map_or_else(|| Ok(term.clone()), |sum| sum.checked_add(term))?)
}

fn sum<M: Mode>(totals: &[Blob]) -> Result<Ciphertext<M>> {
    let mut sum = None;
    for total in totals {
        sum = Some(add(sum, &decode(total)?)?);
    }
    sum.ok_or_else(|| damaged("readings have no sum"))
}

fn sum_bytes<M: Mode>(totals: &[Blob]) -> Result<Blob> {
    Ok(sum::<M>(totals)?.to_bytes())
}

pub(crate) fn token(permit: &CloudGrant, epoch: u32) -> Result<ShareToken> {
    let token = permit.tokens.get(epoch as usize);
    decode(token.ok_or_else(|| damaged("a token is missing"))?)
}

/// Each of the sums, for the owner or for the holder of `permit`.
pub(crate) fn totals(
    settings: Settings,
    permit: Option<&CloudGrant>,
    sums: &[Vec<Terms>],
) -> Result<Vec<Total>> {
    let total = |index: usize| {
        let (epochs, mut sums, mut joined) = (&sums[index], Vec::new(), None);
        for terms in epochs {
            if let Some(permit) = permit {
                let own = sum::<Sharing>(&terms.totals)?;
                joined = Some(add(joined, &token(permit, terms.epoch)?.apply(&own)?)?);
            } else {
                sums.push((terms.epoch, in_mode!(settings, sum_bytes(&terms.totals))?));
            }
        }
        // A grantee never gets the epochs apart: one of them might hold a single reading.
        sums.extend(joined.map(|joined| (0, joined.to_bytes())));
        let count = epochs.iter().map(|terms| terms.readings).sum();
        Ok(Total { count, sums })
    };
    parallel::map(sums.len(), 1, total).into_iter().collect()
}

pub(crate) fn rekey_all<'a, M: Mode>(
    token: &RekeyToken<M>,
    totals: impl Iterator<Item = &'a mut Blob>,
) -> Result<()> {
    let totals: Vec<_> = totals.collect();
    let moved = parallel::map(totals.len(), GRAIN, |index| -> Result<Blob> {
        let moved = token.apply(&decode(totals[index])?);
        Ok(moved.map_err(damaged)?.to_bytes())
    });
    for (total, moved) in totals.into_iter().zip(moved) {
        *total = moved?;
    }
    Ok(())
}

//! Arithmetic on the ciphertexts in the database, and a bound on how much one request may ask for.

use ec_phe::{Ciphertext, Form, Mode, RekeyToken, ShareToken, Sharing};
use fe_core::Stored;
use platform::parallel;

use super::failure::{Result, damaged, refuse};
use crate::error::Refusal;
use crate::protocol::field::Blob;
use crate::protocol::messages::{CloudGrant, Settings, Total};

/// The work of one request. The unit is decoding one part of a standard ciphertext.
const MAX_WORK: usize = 400_000;
/// The ciphertexts that are worth a task.
pub(super) const GRAIN: usize = 16;

/// Calls a function with the stream's mode as its type parameter.
macro_rules! in_mode {
    ($settings:expr, $function:ident($($argument:expr),*)) => {
        match $settings.mode {
            $crate::Mode::Standard => $function::<ec_phe::Standard>($($argument),*),
            $crate::Mode::Sharing => $function::<ec_phe::Sharing>($($argument),*),
        }
    };
}
pub(super) use in_mode;

/// The terms of one sum: for each epoch that has readings, their number and the nodes that hold them.
pub(super) struct Terms {
    pub(super) epoch: u32,
    pub(super) readings: u64,
    pub(super) totals: Vec<Blob>,
}

/// Counts a request's work before any of it is done.
pub(super) struct Budget {
    each_term: usize,
    each_epoch: usize,
    spent: usize,
}

impl Budget {
    pub(super) fn new(settings: Settings, reencrypts: bool) -> Self {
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

    pub(super) fn spend(&mut self, terms: &Terms) -> Result<()> {
        self.spent += terms.totals.len() * self.each_term + self.each_epoch;
        if self.spent > MAX_WORK {
            let reason = format!("the query needs over {MAX_WORK} units of work: split it up");
            return Err(refuse(Refusal::TooLarge, reason));
        }
        Ok(())
    }

    /// Whether a page should end here. One more bucket always fits.
    pub(super) fn half_spent(&self) -> bool {
        self.spent > MAX_WORK / 2
    }
}

pub(super) fn decode<T: Stored>(bytes: &[u8]) -> Result<T> {
    T::from_bytes(bytes).map_err(damaged)
}

pub(super) fn add<F: Form>(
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

pub(super) fn token(grant: &CloudGrant, epoch: u32) -> Result<ShareToken> {
    let token = grant.tokens.get(epoch as usize);
    decode(token.ok_or_else(|| damaged("a token is missing"))?)
}

/// Each of the sums, for the owner or for the holder of `grant`.
pub(super) fn totals(
    settings: Settings,
    grant: Option<&CloudGrant>,
    sums: &[Vec<Terms>],
) -> Result<Vec<Total>> {
    let total = |index: usize| {
        let (epochs, mut sums, mut joined) = (&sums[index], Vec::new(), None);
        for terms in epochs {
            if let Some(grant) = grant {
                let own = sum::<Sharing>(&terms.totals)?;
                joined = Some(add(joined, &token(grant, terms.epoch)?.apply(&own)?)?);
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

pub(super) fn rekey_all<'a, M: Mode>(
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

//! What the noisy tokens of a private epoch have cost each device.

use std::collections::BTreeSet;

use fe_core::Error;
use fe_core::stored::{Reader, Writer};
use noise::Epsilon;

use super::Ledger;
use crate::multi_client::Epoch;
use crate::multi_client::noisy_token::Query;

/// Why the owner refused one noisy token of a request. No device was charged for that token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// With the keys already issued, it would open the sum of fewer devices than the policy allows.
    #[error(transparent)]
    Policy(#[from] Error),
    /// It would take a device past its budget.
    #[error("in round {round} this would take device {device} past its budget of ε = {budget}")]
    #[non_exhaustive]
    OverBudget {
        /// The token's round.
        round: u64,
        /// The first such device.
        device: usize,
        /// The policy's budget.
        budget: Epsilon,
    },
}

#[derive(Clone)]
pub(super) struct Spending {
    pub(super) budget: Epsilon,
    /// By device, in millionths. None is above the budget.
    pub(super) spent: Vec<u64>,
    /// The hashes of the queries that are paid for. The same query gets the same token, for nothing.
    pub(super) paid: BTreeSet<[u8; 32]>,
}

impl Spending {
    pub(super) const MAX_LEN: usize = 4 + 8 * Epoch::MAX_DEVICES + 32 * Ledger::MAX_NOISY_TOKENS;

    pub(super) fn new(budget: Epsilon, devices: usize) -> Self {
        Self { budget, spent: vec![0; devices], paid: BTreeSet::new() }
    }

    /// Charges every device for each of so many `components`, or else none. `digest` is the query's.
    pub(super) fn charge(
        &mut self,
        query: &Query,
        digest: [u8; 32],
        components: usize,
    ) -> Result<(), Refusal> {
        if self.paid.contains(&digest) {
            return Ok(());
        }
        let charges = self.spent.iter().zip(query.charges());
        let totals: Vec<u64> =
            charges.map(|(spent, each)| spent + each * components as u64).collect();
        if let Some(device) = totals.iter().position(|&total| total > self.budget.millionths()) {
            return Err(Refusal::OverBudget { round: query.round, device, budget: self.budget });
        }
        self.spent = totals;
        self.paid.insert(digest);
        Ok(())
    }

    pub(super) fn write(&self, body: &mut Writer<'_>) {
        self.spent.iter().for_each(|&spent| body.u64(spent));
        body.count(self.paid.len());
        self.paid.iter().for_each(|digest| body.bytes(digest));
    }

    pub(super) fn read(&mut self, body: &mut Reader<'_>) -> Result<(), Error> {
        for spent in &mut self.spent {
            *spent = body.u64()?;
            Error::check_range("a device's millionths of ε", *spent, 0..=self.budget.millionths())?;
        }
        for _ in 0..body.count("the number of noisy tokens", Ledger::MAX_NOISY_TOKENS, 32)? {
            let digest = body.array()?;
            if self.paid.last() >= Some(&digest) {
                return Err(Error::invalid("the ledger's noisy tokens are out of order"));
            }
            self.paid.insert(digest);
        }
        Ok(())
    }
}

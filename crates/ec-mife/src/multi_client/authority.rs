//! A master key that is bound by a policy.

use fe_core::stored::{Kind, Reader, Writer};
use fe_core::{Error, KeyGen, SetupId, Stored};
use platform::parallel;

use super::noisy_token::Query;
use super::policy::update;
use super::roster::RosterName;
use super::{
    Epoch, Epsilon, Ledger, LedgerStore, MasterKey, NoisyToken, Policy, Refusal, StandingKey, Token,
};
use crate::StoreError;
use crate::secret::Secret;
use crate::weights::weighted_secret;

/// An epoch's master key, which issues a key only after the ledger has allowed and stored it.
#[derive(Debug)]
pub struct Authority(MasterKey);

impl Authority {
    /// Binds `master` to `policy`, and gives the epoch's empty ledger. Store the two, and keep no
    /// copy of the master key: it could start a second ledger.
    ///
    /// # Errors
    ///
    /// If the minimum group is out of range, or the policy has both a budget and standing keys.
    /// `master` is used up, but no ledger was made, so it is safe to retry with a stored copy.
    pub fn new(master: MasterKey, policy: Policy) -> Result<(Self, Ledger), Error> {
        let ledger = Ledger::new(master.roster, policy)?;
        Ok((Self(master), ledger))
    }

    /// The epoch that it belongs to.
    pub fn epoch(&self) -> &Epoch {
        self.0.epoch()
    }

    /// The standing key for `weights`, if the policy allows it beside every key and token so far.
    ///
    /// # Errors
    ///
    /// If the weights are out of bounds, the policy refuses them, the ledger is another roster's or
    /// keeps changing, or the store fails. Only a store that fails may have recorded the key.
    /// Retrying is safe.
    pub fn issue_key<S: LedgerStore + ?Sized>(
        &self,
        weights: &[i64],
        store: &S,
    ) -> Result<StandingKey, StoreError<S::Error>> {
        self.epoch().bounds().check_weights(weights)?;
        update(store, self.roster(), |ledger| ledger.record_key(weights))?;
        Ok(self.0.key_gen(weights)?)
    }

    /// For each round and its weights, the token or the policy's refusal. The ledger is stored once
    /// for them all. Asking again for the same token is always allowed.
    ///
    /// # Errors
    ///
    /// If some weights are out of bounds, the epoch is private, the ledger is full, is another
    /// roster's or keeps changing, or the store fails. Only a store that fails may have recorded
    /// the tokens. Retrying is safe.
    pub fn issue_tokens<S: LedgerStore + ?Sized>(
        &self,
        requests: &[(u64, impl AsRef<[i64]> + Sync)],
        store: &S,
    ) -> Result<Vec<Result<Token, Error>>, StoreError<S::Error>> {
        for (index, (_, weights)) in requests.iter().enumerate() {
            let checked = self.epoch().bounds().check_weights(weights.as_ref());
            checked.map_err(|error| error.in_batch(index))?;
        }
        let verdicts = update(store, self.roster(), |ledger| ledger.record_tokens(requests))?;
        let secrets = self.secrets();
        Ok(parallel::map(requests.len(), 1, |index| {
            verdicts[index]?;
            let (round, weights) = (requests[index].0, requests[index].1.as_ref());
            Ok(self.key(weights, &secrets).token(round))
        }))
    }

    /// For each round and its weights, a noisy token or the policy's refusal. The ledger is stored
    /// once for them all.
    ///
    /// With the weights y, each component costs device i `epsilon`·|yᵢ|/max|y| of its budget.
    /// Asking again with the same round, weights and `epsilon` gives the same token, for nothing.
    ///
    /// # Errors
    ///
    /// If the policy has no [budget](Policy::with_budget), some weights are out of bounds, the noise
    /// could overflow, the ledger is full, or the store fails. Retrying is safe.
    pub fn issue_noisy_tokens<S: LedgerStore + ?Sized>(
        &self,
        requests: &[(u64, impl AsRef<[i64]>)],
        epsilon: Epsilon,
        store: &S,
    ) -> Result<Vec<Result<NoisyToken, Refusal>>, StoreError<S::Error>> {
        let queries = requests.iter().enumerate().map(|(index, (round, weights))| {
            Query::new(self.epoch().bounds(), *round, weights.as_ref().to_vec(), epsilon)
                .map_err(|error| error.in_batch(index))
        });
        let queries = queries.collect::<Result<Vec<_>, _>>()?;
        let verdicts = update(store, self.roster(), |ledger| ledger.record_noisy_tokens(&queries))?;
        let secrets = self.secrets();
        Ok(parallel::map(queries.len(), 1, |index| {
            verdicts[index]?;
            let key = self.key(&queries[index].weights, &secrets);
            Ok(NoisyToken::new(&key, &self.0.seed, &queries[index])?)
        }))
    }

    fn secrets(&self) -> Vec<Secret> {
        parallel::map(self.epoch().devices(), 256, |i| self.0.seed.secret(i))
    }

    fn key(&self, weights: &[i64], secrets: &[Secret]) -> StandingKey {
        let secret = weighted_secret(weights, |i| secrets[i].clone());
        StandingKey { roster: *self.roster(), weights: weights.to_vec(), secret }
    }

    pub(crate) fn roster(&self) -> &RosterName {
        &self.0.roster
    }
}

impl Stored for Authority {
    const KIND: Kind = Kind::MIFE_AUTHORITY;
    const MAX_BODY_LEN: u64 = MasterKey::MAX_BODY_LEN;

    fn setup_id(&self) -> SetupId {
        self.0.setup_id()
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        self.0.write_body(body);
    }

    fn read_body(setup: SetupId, body: &mut Reader<'_>) -> Result<Self, Error> {
        MasterKey::read_body(setup, body).map(Self)
    }
}

//! m2: what an analyst asks of the owner.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use fe_core::Error;
use fe_core::stored::{Reader, Writer};

use super::wire::{self, Rounds};
use crate::multi_client::{Epoch, Epsilon, read_epsilon};
use crate::weights;

/// What an analyst asks of the owner. Whatever else it gets, it gets a grant to fetch the readings
/// of these rounds from the devices whose weight is not 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    pub(super) weights: Vec<i64>,
    pub(super) rounds: Rounds,
    pub(super) scope: Scope,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Scope {
    Access,
    Standing,
    Tokens(LeftOut),
    NoisyTokens(LeftOut, Epsilon),
}

/// Each round, with the devices that it leaves out, in rising order.
type LeftOut = BTreeMap<u64, Vec<usize>>;

impl Request {
    /// Asks for the grant alone, to learn which devices reported. The ledger is not touched.
    pub fn access(weights: &[i64], rounds: RangeInclusive<u64>) -> Self {
        Self { weights: weights.to_vec(), rounds, scope: Scope::Access }
    }

    /// Asks for a standing key. Only the grant is limited to `rounds`: the key opens every round.
    pub fn standing_key(weights: &[i64], rounds: RangeInclusive<u64>) -> Self {
        Self { scope: Scope::Standing, ..Self::access(weights, rounds) }
    }

    /// Asks for a token for each round, under `weights` with 0 for the devices that it leaves out.
    /// A round that is given twice leaves out the devices of both.
    pub fn tokens<'a>(
        weights: &[i64],
        rounds: impl IntoIterator<Item = (u64, &'a [usize])>,
    ) -> Self {
        Self::for_rounds(weights, rounds, Scope::Tokens)
    }

    /// Like [`Request::tokens`], for a [private epoch](crate::multi_client::Policy::with_budget). Each
    /// component of each round costs the devices with the largest weight `epsilon` of their budget.
    pub fn noisy_tokens<'a>(
        weights: &[i64],
        rounds: impl IntoIterator<Item = (u64, &'a [usize])>,
        epsilon: Epsilon,
    ) -> Self {
        Self::for_rounds(weights, rounds, |tokens| Scope::NoisyTokens(tokens, epsilon))
    }

    fn for_rounds<'a>(
        weights: &[i64],
        rounds: impl IntoIterator<Item = (u64, &'a [usize])>,
        scope: impl FnOnce(LeftOut) -> Scope,
    ) -> Self {
        let mut tokens = LeftOut::new();
        for (round, left_out) in rounds {
            tokens.entry(round).or_default().extend(left_out);
        }
        for left_out in tokens.values_mut() {
            left_out.sort_unstable();
            left_out.dedup();
        }
        let (first, last) = (tokens.keys().next(), tokens.keys().next_back());
        let rounds = first.copied().unwrap_or(0)..=last.copied().unwrap_or(0);
        Self { weights: weights.to_vec(), rounds, scope: scope(tokens) }
    }

    /// The most tokens in one request: 2^22 divided by the number of devices, and at most 65,536.
    pub fn max_tokens(epoch: &Epoch) -> usize {
        ((1 << 22) / epoch.devices()).min(1 << 16)
    }

    pub(super) fn check(&self, epoch: &Epoch) -> Result<(), Error> {
        epoch.bounds().check_weights(&self.weights)?;
        if let Scope::Tokens(tokens) | Scope::NoisyTokens(tokens, _) = &self.scope {
            Error::check_range(TOKENS, tokens.len() as u64, 1..=Self::max_tokens(epoch) as u64)?;
            for &device in tokens.values().flatten() {
                epoch.check_device(device)?;
            }
        }
        wire::check_rounds(&self.rounds)
    }

    /// The devices whose weight is not 0.
    pub(super) fn devices(&self) -> Vec<usize> {
        (0..self.weights.len()).filter(|&device| self.weights[device] != 0).collect()
    }

    /// The weights of the token that leaves out these devices.
    pub(super) fn weights_without(&self, left_out: &[usize]) -> Vec<i64> {
        let mut weights = self.weights.clone();
        left_out.iter().for_each(|&device| weights[device] = 0);
        weights
    }

    /// Each round, with the weights of its token.
    pub(super) fn wanted(&self, tokens: &LeftOut) -> Vec<(u64, Vec<i64>)> {
        tokens.iter().map(|(&round, left_out)| (round, self.weights_without(left_out))).collect()
    }

    pub(super) fn write(&self, body: &mut Writer<'_>) {
        weights::write(&self.weights, body);
        wire::write_rounds(&self.rounds, body);
        match &self.scope {
            Scope::Access => body.u8(0),
            Scope::Standing => body.u8(1),
            Scope::Tokens(tokens) => {
                body.u8(2);
                write_tokens(tokens, body);
            }
            Scope::NoisyTokens(tokens, epsilon) => {
                body.u8(3);
                write_tokens(tokens, body);
                body.u64(epsilon.millionths());
            }
        }
    }

    pub(super) fn read(epoch: &Epoch, body: &mut Reader<'_>) -> Result<Self, Error> {
        let (weights, rounds) = (weights::read(epoch.bounds(), body)?, wire::read_rounds(body)?);
        let scope = match body.u8()? {
            0 => Scope::Access,
            1 => Scope::Standing,
            2 => Scope::Tokens(read_tokens(epoch, &rounds, body)?),
            3 => Scope::NoisyTokens(read_tokens(epoch, &rounds, body)?, read_epsilon(body)?),
            _ => return Err(Error::invalid("the scope of the request is unknown")),
        };
        Ok(Self { weights, rounds, scope })
    }
}

fn write_tokens(tokens: &LeftOut, body: &mut Writer<'_>) {
    body.count(tokens.len());
    for (&round, left_out) in tokens {
        body.u64(round);
        wire::write_devices(left_out, body);
    }
}

fn read_tokens(epoch: &Epoch, rounds: &Rounds, body: &mut Reader<'_>) -> Result<LeftOut, Error> {
    let mut tokens = LeftOut::new();
    for _ in 0..body.count(TOKENS, Request::max_tokens(epoch), 12)? {
        let round = body.u64()?;
        if tokens.keys().next_back() >= Some(&round) || !rounds.contains(&round) {
            return Err(Error::invalid("the rounds of the tokens are out of order"));
        }
        tokens.insert(round, wire::read_devices(epoch.devices(), body)?);
    }
    Ok(tokens)
}

const TOKENS: &str = "the number of tokens in a request";

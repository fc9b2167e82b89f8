//! m3: the owner's answer, inside its seal.

use std::collections::BTreeMap;
use std::fmt;

use envelope::Envelope;
use fe_core::Stored;
use fe_core::stored::{Reader, Writer};
use platform::parallel;

use super::request::Scope;
use super::{Error, Request, RoundReadings};
use crate::Solver;
use crate::multi_client::{NoisyToken, Query, Refusal, Roster, StandingKey, Token, read_epsilon};

type Verdict = Result<Token, fe_core::Error>;
type NoisyVerdict = Result<NoisyToken, Refusal>;

/// What stands in m3 for each noisy token. An exact one has only the first two, as a flag.
const TOO_SMALL: u8 = 0;
const ISSUED: u8 = 1;
const OVER_BUDGET: u8 = 2;

/// What the owner gave an analyst: a grant for storage, and the key or tokens asked for, which have
/// been checked against the roster. Noisy tokens can't be checked.
pub struct Keys {
    pub(super) grant: Envelope,
    /// The devices that the grant covers.
    pub(super) devices: Vec<usize>,
    pub(super) standing: Option<StandingKey>,
    pub(super) tokens: BTreeMap<u64, Verdict>,
    pub(super) noisy_tokens: BTreeMap<u64, NoisyVerdict>,
}

impl Keys {
    /// The standing key, if that was asked for. Store it to use it later.
    pub fn standing_key(&self) -> Option<&StandingKey> {
        self.standing.as_ref()
    }

    /// The token for `round`.
    ///
    /// # Errors
    ///
    /// If none was asked for, or if the owner refused it, in which case the error is the owner's
    /// reason. Calling again gives the same error.
    pub fn token(&self, round: u64) -> Result<&Token, Error> {
        let verdict = self.tokens.get(&round).ok_or(Error::NoKey { round })?;
        verdict.as_ref().map_err(|&refusal| refusal.into())
    }

    /// The noisy token for `round`.
    ///
    /// # Errors
    ///
    /// If none was asked for, or if the owner refused it, in which case the error is the owner's
    /// reason. Calling again gives the same error.
    pub fn noisy_token(&self, round: u64) -> Result<&NoisyToken, Error> {
        let verdict = self.noisy_tokens.get(&round).ok_or(Error::NoKey { round })?;
        verdict.as_ref().map_err(|&refusal| match refusal {
            Refusal::Policy(error) => Error::Core(error),
            Refusal::OverBudget { .. } => Error::Budget(refusal),
        })
    }

    /// The weighted sum of each component of a round, with noise if noisy tokens were asked for.
    ///
    /// # Errors
    ///
    /// If there is no key or token for the round, or as for [`StandingKey::decrypt`], such as when
    /// a reading is missing. Nothing changes, so retrying is safe.
    pub fn decrypt(&self, round: &RoundReadings) -> Result<Vec<i64>, Error> {
        self.decrypt_using(round, Solver::shared())
    }

    /// [`Keys::decrypt`], with a solver that has its own table or limits.
    ///
    /// # Errors
    ///
    /// As for [`Keys::decrypt`]. Retrying is safe.
    pub fn decrypt_using(&self, round: &RoundReadings, solver: &Solver) -> Result<Vec<i64>, Error> {
        Ok(match &self.standing {
            Some(key) => key.decrypt_using(round.number(), round.readings(), solver)?,
            None if !self.noisy_tokens.is_empty() => {
                self.noisy_token(round.number())?.decrypt_using(round.readings(), solver)?
            }
            None => self.token(round.number())?.decrypt_using(round.readings(), solver)?,
        })
    }

    pub(super) fn write(&self, body: &mut Writer<'_>) {
        body.object(&self.grant);
        if let Some(key) = &self.standing {
            key.write_body(body);
        }
        for verdict in self.tokens.values() {
            body.bool(verdict.is_ok());
            match *verdict {
                Ok(ref token) => token.write_answer(body),
                Err(refusal) => write_small_group(refusal, body),
            }
        }
        for verdict in self.noisy_tokens.values() {
            match *verdict {
                Ok(ref token) => {
                    body.u8(ISSUED);
                    token.write_answer(body);
                }
                Err(Refusal::Policy(refusal)) => {
                    body.u8(TOO_SMALL);
                    write_small_group(refusal, body);
                }
                Err(Refusal::OverBudget { device, budget, .. }) => {
                    body.u8(OVER_BUDGET);
                    body.count(device);
                    body.u64(budget.millionths());
                }
            }
        }
    }

    /// Reads the answer to `request`, and checks that it is one.
    pub(super) fn read(
        roster: &Roster,
        request: &Request,
        body: &mut Reader<'_>,
    ) -> Result<Self, fe_core::Error> {
        let mut keys = Self {
            grant: body.object()?,
            devices: request.devices(),
            standing: None,
            tokens: BTreeMap::new(),
            noisy_tokens: BTreeMap::new(),
        };
        match &request.scope {
            Scope::Access => {}
            Scope::Standing => {
                let key = keys.standing.insert(StandingKey::read_body(roster.setup_id(), body)?);
                if key.weights() != request.weights {
                    return Err(fe_core::Error::NotVerified { object: "key" });
                }
                key.verify(roster)?;
            }
            Scope::Tokens(rounds) => {
                for (&round, left_out) in rounds {
                    let verdict = if body.bool()? {
                        Ok(Token::read_answer(
                            *roster.name(),
                            round,
                            request.weights_without(left_out),
                            body,
                        )?)
                    } else {
                        Err(read_small_group(round, body)?)
                    };
                    keys.tokens.insert(round, verdict);
                }
                let tokens: Vec<&Token> = keys.tokens.values().flatten().collect();
                let checks = parallel::map(tokens.len(), 1, |index| tokens[index].verify(roster));
                checks.into_iter().collect::<Result<(), _>>()?;
            }
            Scope::NoisyTokens(rounds, epsilon) => {
                for (&round, left_out) in rounds {
                    let verdict = match body.u8()? {
                        ISSUED => {
                            let weights = request.weights_without(left_out);
                            let query =
                                Query::new(roster.epoch().bounds(), round, weights, *epsilon)?;
                            Ok(NoisyToken::read_answer(*roster.name(), query, body)?)
                        }
                        TOO_SMALL => Err(read_small_group(round, body)?.into()),
                        OVER_BUDGET => {
                            let (device, budget) = (body.u32()? as usize, read_epsilon(body)?);
                            Err(Refusal::OverBudget { round, device, budget })
                        }
                        _ => return Err(fe_core::Error::invalid("a token's verdict is unknown")),
                    };
                    keys.noisy_tokens.insert(round, verdict);
                }
            }
        }
        Ok(keys)
    }
}

fn write_small_group(refusal: fe_core::Error, body: &mut Writer<'_>) {
    let numbers = match refusal {
        fe_core::Error::RoundGroupTooSmall { device, size, minimum, .. } => [device, size, minimum],
        // The ledger has no other such reason to refuse one token of several.
        _ => [0; 3],
    };
    numbers.into_iter().for_each(|number| body.count(number));
}

fn read_small_group(round: u64, body: &mut Reader<'_>) -> Result<fe_core::Error, fe_core::Error> {
    let [device, size, minimum] = [body.u32()?, body.u32()?, body.u32()?].map(|n| n as usize);
    Ok(fe_core::Error::RoundGroupTooSmall { round, device, size, minimum })
}

impl fmt::Debug for Keys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Keys")
            .field("standing", &self.standing.is_some())
            .field("tokens", &(self.tokens.len() + self.noisy_tokens.len()))
            .finish_non_exhaustive()
    }
}

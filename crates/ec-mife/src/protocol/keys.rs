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
use crate::multi_client::{Roster, StandingKey, Token};

type Verdict = Result<Token, fe_core::Error>;

/// What the owner gave an analyst: a grant for storage, and the key or tokens asked for, which have
/// been checked against the roster.
pub struct Keys {
    pub(super) grant: Envelope,
    /// The devices that the grant covers.
    pub(super) devices: Vec<usize>,
    pub(super) standing: Option<StandingKey>,
    pub(super) tokens: BTreeMap<u64, Verdict>,
}

impl Keys {
    /// The standing key, if that was asked for. Store it to use it later.
    pub fn standing_key(&self) -> Option<&StandingKey> {
        self.standing.as_ref()
    }

    /// The token for `round`, or the policy's reason for refusing it.
    pub fn token(&self, round: u64) -> Result<&Token, Error> {
        let verdict = self.tokens.get(&round).ok_or(Error::NoKey { round })?;
        verdict.as_ref().map_err(|&refusal| refusal.into())
    }

    /// The weighted sum of each component of a round.
    pub fn decrypt(&self, round: &RoundReadings) -> Result<Vec<i64>, Error> {
        self.decrypt_using(round, Solver::shared())
    }

    /// [`Keys::decrypt`], with a solver that has its own table or limits.
    pub fn decrypt_using(&self, round: &RoundReadings, solver: &Solver) -> Result<Vec<i64>, Error> {
        Ok(match &self.standing {
            Some(key) => key.decrypt_using(round.number(), round.readings(), solver)?,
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
                Err(fe_core::Error::RoundGroupTooSmall { device, size, minimum, .. }) => {
                    [device, size, minimum].into_iter().for_each(|number| body.count(number));
                }
                // The ledger has no other reason to refuse one token of several.
                Err(_) => (0..3).for_each(|_| body.count(0)),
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
                        let [device, size, minimum] =
                            [body.u32()?, body.u32()?, body.u32()?].map(|n| n as usize);
                        Err(fe_core::Error::RoundGroupTooSmall { round, device, size, minimum })
                    };
                    keys.tokens.insert(round, verdict);
                }
                let tokens: Vec<&Token> = keys.tokens.values().flatten().collect();
                let checks = parallel::map(tokens.len(), 1, |index| tokens[index].verify(roster));
                checks.into_iter().collect::<Result<(), _>>()?;
            }
        }
        Ok(keys)
    }
}

impl fmt::Debug for Keys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Keys")
            .field("standing", &self.standing.is_some())
            .field("tokens", &self.tokens.len())
            .finish_non_exhaustive()
    }
}

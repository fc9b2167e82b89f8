//! A client's state, and the signing and sealing that every call uses.

use std::fmt;

use envelope::{Envelope, Id, Route};
use fe_core::stored::Kind;
use rand::RngExt;
use rand::rngs::StdRng;

use crate::client::keys::key_file::KeyFile;
use crate::client::transport::Transport;
use crate::error::{Error, Refusal, Result};
use crate::protocol::field::{Blob, Codec};
use crate::protocol::identity::{Address, Card, IdentityProvider};
use crate::protocol::messages::Request;
use crate::protocol::signed::{Signed, now};

/// How often a step is tried when what it depends on keeps changing under it.
pub(super) const ATTEMPTS: usize = 4;

/// One user's connection to the cloud. Its calls block.
///
/// Times are integers in a unit of your choice.
///
/// # Errors
///
/// These hold for every method. A call fails with [`Error::UnknownStream`] or
/// [`Error::UnknownUser`] for a name that is not known, and with [`Error::NotAllowed`] or
/// [`Error::Core`] if it breaks a rule or a limit. It also fails if the cloud refuses, can't be
/// reached or gives a false reply, if the identity provider fails, or if the key file can't be
/// saved.
///
/// After an error that leaves the outcome open, such as [`Error::Unreachable`] or a crash, repeat the
/// call: that is safe. A change of keys or grants is saved in the key file before it is sent, so the
/// next use of that stream finishes it too.
pub struct Client {
    pub(crate) file: KeyFile,
    pub(crate) transport: Transport,
    pub(super) identities: Box<dyn IdentityProvider>,
    pub(super) rng: StdRng,
    pub(super) keep_keys: bool,
}

impl Client {
    pub(crate) fn call<R: Request>(&mut self, request: &R) -> Result<R::Reply> {
        self.transport.call(&self.file.keys.signing, request, &mut self.rng)
    }

    pub(super) fn id(&self) -> Id {
        self.file.keys.signing.verifying_key().id()
    }

    /// Refuses a `deed` that would leave the original key file behind, if this one is a copy.
    pub(super) fn check_original(&self, deed: &str) -> Result<()> {
        if self.keep_keys {
            let rule = format!("{deed} takes the original key file: use that, and copy it again");
            return Err(Error::NotAllowed(rule));
        }
        Ok(())
    }

    pub(super) fn fresh_id(&mut self) -> Id {
        Id::new(self.rng.random())
    }

    pub(super) fn lookup(&self, name: &str) -> Result<Card> {
        let card = self.identities.lookup(name)?;
        if card.name != name {
            return Err(Error::Identity(format!("the card for {name:?} names {:?}", card.name)));
        }
        Ok(card)
    }

    pub(crate) fn route(&self, kind: Kind, recipient: Id) -> Route {
        Route::new(kind, self.transport.deployment, self.id(), recipient)
    }

    /// Signs `secret`, and seals it to a user or a group. `context` must be given again to open it.
    pub(crate) fn seal(
        &mut self,
        kind: Kind,
        (recipient, address): (Id, &Address),
        context: &[u8],
        secret: &impl Codec,
    ) -> Result<Blob> {
        let (route, body) = (self.route(kind, recipient), zeroize::Zeroizing::new(secret.encode()));
        let key = &self.file.keys.signing;
        let sealed = key.seal(route, now(), &body, &address.sealing, context, &mut self.rng)?;
        Ok(self.signed(sealed).encode())
    }

    pub(crate) fn signed(&self, envelope: Envelope) -> Signed {
        let signer = self.file.keys.signing.verifying_key();
        Signed { signer, envelope }
    }

    /// Runs `step`, and again after `refresh` for as long as the cloud says that it is outdated.
    pub(super) fn until_current<T>(
        &mut self,
        mut step: impl FnMut(&mut Self) -> Result<T>,
        mut refresh: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<T> {
        for _ in 1..ATTEMPTS {
            match step(self) {
                Err(error) if error.refusal() == Some(Refusal::Outdated) => refresh(self)?,
                result => return result,
            }
        }
        step(self)
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("keys", &self.file).finish_non_exhaustive()
    }
}

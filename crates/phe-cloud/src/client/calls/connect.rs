//! Making a client.

use rand::rngs::StdRng;
use rand::{CryptoRng, SeedableRng};

use super::client::Client;
use crate::client::keys::key_file::KeyFile;
use crate::client::transport::{ClientOptions, Transport};
use crate::error::{Error, Refusal, Result};
use crate::protocol::identity::IdentityProvider;

impl Client {
    /// Connects with the default options. `rng` seeds all the client's keys and nonces.
    ///
    /// A change of keys or grants that was saved but not acknowledged, such as a revocation that a
    /// crash cut short, is sent now.
    ///
    /// # Errors
    ///
    /// If the URL is not valid, the cloud refuses or can't be reached, or the key file belongs to
    /// another cloud or can't be saved. Retrying is safe, with the key file opened again.
    pub fn connect<R: CryptoRng + ?Sized>(
        url: &str,
        keys: KeyFile,
        identities: impl IdentityProvider + 'static,
        rng: &mut R,
    ) -> Result<Self> {
        Self::connect_with(url, keys, identities, &ClientOptions::default(), rng)
    }

    /// Like [`Client::connect`], with `options`.
    ///
    /// # Errors
    ///
    /// As for [`Client::connect`], or if the options are not valid. Retrying is safe.
    pub fn connect_with<R: CryptoRng + ?Sized>(
        url: &str,
        mut keys: KeyFile,
        identities: impl IdentityProvider + 'static,
        options: &ClientOptions,
        rng: &mut R,
    ) -> Result<Self> {
        let transport = Transport::connect(url, options)?;
        match keys.keys.deployment {
            None => keys.update(|keys| keys.deployment = Some(transport.deployment))?,
            Some(own) if own == transport.deployment => {}
            Some(_) => return Err(Error::not_allowed("the key file belongs to another cloud")),
        }
        let mut client = Self {
            file: keys,
            transport,
            identities: Box::new(identities),
            rng: StdRng::from_rng(rng),
            keep_keys: options.keep_keys,
        };
        for stream in client.streams() {
            match client.sync(&stream) {
                // One stream that has moved on mustn't block the rest. Each use of it says so.
                Err(error)
                    if matches!(error.refusal(), Some(Refusal::Conflict | Refusal::NotFound)) => {}
                result => result?,
            }
        }
        Ok(client)
    }
}

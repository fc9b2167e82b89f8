//! The flags that reach a login server, and the exit status of each error.

use std::fmt::Display;

use login_service::{Client, ClientOptions, Error};
use platform::console::{Failure, Result};

use crate::trust::{Trust, refused_by};

// No doc comment, which clap would take for the description of the command.
#[derive(clap::Args)]
pub(super) struct Connection {
    /// The login server
    #[arg(long, value_name = "URL", env = "KEYHOLE_LOGIN_SERVER", hide_env_values = true)]
    #[arg(help_heading = "Connection")]
    server: String,
    #[command(flatten)]
    trust: Trust,
}

impl Connection {
    /// Runs `call` with a client.
    pub(super) fn call<T>(&self, call: impl FnOnce(&Client) -> Result<T, Error>) -> Result<T> {
        let mut options = ClientOptions::new().with_plain_http(self.trust.allow_plain_http);
        if let Some(pem) = self.trust.authority_for(&self.server)? {
            options = options.with_authority(pem);
        }
        call(&Client::new(&self.server, &options)?).map_err(|error| match error {
            Error::Capture(_) | Error::Core(_) | Error::Invalid(_) | Error::File { .. } => {
                error.into()
            }
            _ => self.refusal(error),
        })
    }

    pub(super) fn refusal(&self, cause: impl Display) -> Failure {
        refused_by(&self.server, cause)
    }
}

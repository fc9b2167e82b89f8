//! The flags that say which server a command may talk to, for the cloud and the login alike.

use std::fmt::Display;
use std::path::PathBuf;

use platform::console::{Failure, InFile, Result};
use service::client::{Endpoint, Misuse, without_password};

use crate::failure::Refused;

const MAX_PEM_LEN: usize = 4 << 20;

// No doc comment, which clap would take for the description of the command.
#[derive(clap::Args)]
pub(crate) struct Trust {
    /// The authority that signed the server's certificate, if it isn't a public one
    #[arg(long, value_name = "PEM", env = "KEYHOLE_SERVER_CA", help_heading = "Connection")]
    server_ca: Option<PathBuf>,
    /// Allow an http:// URL beyond loopback
    #[arg(long, help_heading = "Connection")]
    pub(crate) allow_plain_http: bool,
}

impl Trust {
    /// Checks that a client can use `url` under these flags, and gives the authority's PEM. An error
    /// names the flag or the file to change.
    pub(crate) fn authority_for(&self, url: &str) -> Result<Option<Vec<u8>>> {
        let read = |path: &PathBuf| platform::fs::read(path, MAX_PEM_LEN).in_file(path);
        let pem = self.server_ca.as_ref().map(read).transpose()?.map(|pem| pem.to_vec());
        match (Endpoint::new(url, pem.as_deref(), self.allow_plain_http), &self.server_ca) {
            (Ok(_), _) => Ok(pem),
            (Err(misuse @ Misuse::PlainHttp(_)), _) => {
                Err(format!("{misuse}, or give --allow-plain-http").into())
            }
            (Err(misuse @ Misuse::Authority(_)), Some(path)) => Err(misuse).in_file(path),
            (Err(misuse), _) => Err(misuse.into()),
        }
    }
}

/// The failure when the server at `url` refuses or can't be reached.
pub(crate) fn refused_by(url: &str, cause: impl Display) -> Failure {
    Refused(format!("{}: {cause}", without_password(url))).into()
}

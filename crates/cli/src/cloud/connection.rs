//! What every command of a client shares: the flags that reach a server, and the exit status of each
//! error.

use std::path::PathBuf;

use phe_cloud::{Client, ClientOptions, Directory, Error, KeyFile};
use platform::console::{Failure, InFile, Result};

use crate::input::load;
use crate::printer::Printer;
use crate::trust::{Trust, refused_by};

/// A connected user.
pub(super) struct Session {
    pub(super) client: Client,
    pub(super) name: String,
    pub(super) directory: Directory,
    /// The files that no output may replace.
    pub(super) files: [PathBuf; 3],
}

/// A command that a connected user runs.
pub(super) trait Task: clap::Args {
    fn run(self, session: &mut Session, printer: Printer) -> Result<()>;
}

// Neither of these has a doc comment, which clap would take for the description of the command.
#[derive(clap::Args)]
pub(super) struct Connected<T: Task> {
    #[command(flatten)]
    task: T,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Connection")]
struct Connection {
    /// The server
    #[arg(long, value_name = "URL", env = "KEYHOLE_SERVER", hide_env_values = true)]
    server: String,
    /// Your key file, from `keyhole user new`
    #[arg(long, value_name = "FILE", env = "KEYHOLE_KEYS")]
    keys: PathBuf,
    /// The signed list of users, from `keyhole directory sign`
    #[arg(long, value_name = "FILE", env = "KEYHOLE_DIRECTORY")]
    directory: PathBuf,
    /// The public key of the operator who signed it
    #[arg(long, value_name = "FILE", env = "KEYHOLE_OPERATOR")]
    operator: PathBuf,
    #[command(flatten)]
    trust: Trust,
    /// The key file is a copy: refuse to make or delete streams, or to change keys or grants
    #[arg(long)]
    copy: bool,
}

impl<T: Task> Connected<T> {
    pub(super) fn run(self, printer: Printer) -> Result<()> {
        let Self { task, connection } = self;
        let outcome = connection.open().and_then(|mut session| task.run(&mut session, printer));
        outcome.map_err(|failure| match failure.downcast::<Error>() {
            Ok(error) => connection.explain(&error),
            Err(failure) => failure,
        })
    }
}

impl Connection {
    fn open(&self) -> Result<Session> {
        let directory = match Directory::verify(&load(&self.directory)?, &load(&self.operator)?) {
            Err(Error::Message(fault)) => {
                let operator = self.operator.display();
                Err(format!(
                    "it is not a directory that the operator of {operator} signed: {fault}"
                ))
                .in_file(&self.directory)
            }
            verified => verified.in_file(&self.directory),
        }?;
        let mut options = ClientOptions::new()
            .with_plain_http(self.trust.allow_plain_http)
            .with_keep_keys(self.copy);
        if let Some(pem) = self.trust.authority_for(&self.server)? {
            options = options.with_authority(pem);
        }
        let keys = KeyFile::open(&self.keys)?;
        let (name, rng) = (keys.card().name().to_owned(), &mut rand::rng());
        let client = Client::connect_with(&self.server, keys, directory.clone(), &options, rng)?;
        let files = [&self.keys, &self.directory, &self.operator].map(PathBuf::clone);
        Ok(Session { client, name, directory, files })
    }

    /// Names the file or the server that an error is about, and the command that mends it.
    fn explain(&self, error: &Error) -> Failure {
        let text = error.to_string().replace("`Client::recover`", "`keyhole cloud recover`");
        let (keys, directory) = (self.keys.display(), self.directory.display());
        match error {
            Error::Refused { .. } | Error::Unreachable(_) | Error::BadReply(_) => {
                refused_by(&self.server, text)
            }
            Error::UnknownStream(stream) => format!(
                "{keys}: it has no stream {stream:?}; to read another user's, give --owner NAME"
            )
            .into(),
            Error::UnknownUser(name) => format!("{directory}: it lists no user {name:?}").into(),
            Error::Identity(_) => format!("{directory}: {text}").into(),
            Error::NotAllowed(_) if text.contains("key file") => format!("{keys}: {text}").into(),
            _ => text.into(),
        }
    }
}

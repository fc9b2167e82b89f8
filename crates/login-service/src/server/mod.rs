//! The login's server, over SQLite or PostgreSQL. It is experimental.
//!
//! It logs through `tracing`, under the target `keyhole_login`, on the threads that answer requests.

// Each module imports only those after it: `command`, this one, `routes`, `handlers`, `context`,
// `options`, and then `db`, `page`, `tokens` and `failure`.
#[doc(hidden)] // For Keyhole's programs: no promise.
pub mod command;
mod context;
mod db;
mod failure;
mod handlers;
mod options;
mod page;
mod routes;
mod tokens;

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use service::http::{self, Listener};

use self::context::{Context, to_public};
pub use self::options::ServerOptions;
use crate::error::Result;

/// A running server, on threads of its own. Dropping it stops it, once the requests in progress have
/// their replies. Starting and dropping block, so keep both out of async tasks.
pub struct Server {
    http: http::Server,
    context: Arc<Context>,
}

impl Server {
    /// Reads the newest keys and the web page, opens the database, makes or migrates its tables, and
    /// listens.
    ///
    /// # Errors
    ///
    /// If a setting can't work, the keys have been replaced for over an hour, or the database can't be
    /// opened or is another deployment's. Retrying is safe.
    pub fn start(options: &ServerOptions) -> Result<Self> {
        let files = options.page.as_deref().map(page::read).transpose()?.unwrap_or_default();
        let listener = Listener::bind(&options.http).map_err(to_public)?;
        let context = Arc::new(Context::open(options)?);
        let http = listener.serve(page::add(routes::all(&context), files)).map_err(to_public)?;
        Ok(Self { http, context })
    }

    /// What a client connects to, such as `http://127.0.0.1:7421`.
    pub fn url(&self) -> &str {
        self.http.url()
    }

    /// The time that handlers have taken so far, with their waits for the database.
    #[doc(hidden)] // For Keyhole's benchmarks: no promise.
    pub fn busy_time(&self) -> Duration {
        self.http.busy_time()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // `http` is dropped next, and must not wait long for a database that has gone.
        self.context.store.hurry();
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Server({})", self.url())
    }
}

/// Copies the SQLite database that `options` names, which may be in use, to the new file `copy`.
/// After a server is started on such a copy, the operator must call `OperatorFolder::restore`.
///
/// # Errors
///
/// If the database is PostgreSQL or isn't a login's, or `copy` exists or can't be written. A failure
/// leaves no file, so retrying is safe.
pub fn back_up(options: &ServerOptions, copy: impl AsRef<Path>) -> Result<()> {
    service::db::back_up(&options.store, db::SCHEMA, copy.as_ref()).map_err(to_public)
}

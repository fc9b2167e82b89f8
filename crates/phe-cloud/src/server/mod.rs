//! The cloud: an HTTP server over SQLite or PostgreSQL.
//!
//! It logs through `tracing`, on the threads that answer requests. So give it a subscriber that never
//! blocks, as the program `keyhole-cloud` does.

// Each module imports only those after it: `command`, this one, `routes`, `handlers`, `call`, `quotas`,
// `db`, `ciphertexts` and `failure`.
mod call;
mod ciphertexts;
#[doc(hidden)] // For Keyhole's programs: no promise.
pub mod command;
mod db;
mod failure;
mod handlers;
mod options;
mod quotas;
mod routes;

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use service::db::Store;
use service::http::{self, Listener};

use self::call::Cloud;
use self::failure::to_public;
pub use self::options::ServerOptions;
use crate::error::Result;

/// A running server, on threads of its own. Dropping it lets the requests in progress finish, and
/// stops it. Starting and dropping both block, so do neither inside an async task.
pub struct Server {
    http: http::Server,
    cloud: Arc<Cloud>,
}

impl Server {
    /// Opens the database, brings its schema up to date, and listens.
    pub fn start(options: &ServerOptions) -> Result<Self> {
        let listener = Listener::bind(&options.http).map_err(to_public)?;
        let store = Store::open(&options.store, db::schema(), rand::random()).map_err(to_public)?;
        let cloud = Arc::new(Cloud::new(store, options.directory.clone(), options.quotas));
        let http = listener.serve(routes::all(&cloud)).map_err(to_public)?;
        Ok(Self { http, cloud })
    }

    /// What a client connects to, such as `http://127.0.0.1:7420`.
    pub fn url(&self) -> &str {
        self.http.url()
    }

    /// The time spent on requests so far, from each one's last byte to its reply.
    pub fn busy_time(&self) -> Duration {
        self.http.busy_time()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Dropping `http` comes next, and waits for the requests in progress.
        self.cloud.store.hurry();
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Server({})", self.url())
    }
}

/// Copies the SQLite database that `options` names to the new file `copy`, while servers go on using
/// it. The copy has every write that was acknowledged before the call, and on Unix only its owner can
/// read it. To restore it, start a server on a copy of it, and have each owner call
/// [`Client::recover`](crate::Client::recover).
///
/// # Errors
///
/// If the database is PostgreSQL, is missing or isn't a cloud's, or if `copy` exists or can't be
/// written. A failure leaves no file, so retrying is safe.
pub fn back_up(options: &ServerOptions, copy: impl AsRef<Path>) -> Result<()> {
    service::db::back_up(&options.store, db::schema(), copy.as_ref()).map_err(to_public)
}

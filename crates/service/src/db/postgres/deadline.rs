//! The limit on each wait for PostgreSQL. A frozen process's kernel still answers keepalives, so no
//! setting of the socket can stand in for it.

use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep};

use crate::error::{Error, Result};

/// The longest wait once the server is stopping.
const HURRIED: Duration = Duration::from_secs(3);

pub(super) struct Deadline {
    pub(super) timeout: Duration,
    stopping: watch::Sender<bool>,
}

impl Deadline {
    pub(super) fn new(timeout: Duration) -> Self {
        Self { timeout, stopping: watch::Sender::new(false) }
    }

    pub(super) fn hurry(&self) {
        self.stopping.send_replace(true);
    }

    pub(super) async fn limit<T>(
        &self,
        timeout: Duration,
        call: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let started = Instant::now();
        let hurried = async {
            let _ = self.stopping.subscribe().wait_for(|&stopping| stopping).await;
            sleep(HURRIED).await;
        };
        tokio::select! {
            biased;
            result = call => return result,
            () = sleep(timeout) => {}
            () = hurried => {}
        }
        let waited = started.elapsed();
        Err(Error::TimedOut(format!("PostgreSQL gave no answer in {waited:.1?}")))
    }
}

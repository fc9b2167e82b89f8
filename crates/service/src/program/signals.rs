//! SIGINT and SIGTERM, or Ctrl-C on Windows.

use std::pin::Pin;
use std::{fmt, io, thread};

use tokio::runtime::{Builder, Runtime};
use tokio::sync::oneshot;

/// The signals that ask a program to stop. Once this exists, they don't kill the process.
pub struct Signals {
    signal: Pin<Box<dyn Future<Output = ()>>>,
    runtime: Runtime,
}

impl Signals {
    /// Installs the handlers.
    pub fn catch() -> io::Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let signal = Box::pin(runtime.block_on(async { stop_signal() })?);
        Ok(Self { signal, runtime })
    }

    /// Runs `start`, and keeps what it gives until a signal comes. If the signal comes first, `start`
    /// is left behind, since it may be waiting for a pipe or a database.
    pub fn run<T: Send + 'static, E: Send + 'static>(
        self,
        start: impl FnOnce() -> Result<T, E> + Send + 'static,
    ) -> io::Result<Result<(), E>> {
        let Self { mut signal, runtime } = self;
        let (sender, started) = oneshot::channel();
        thread::Builder::new().spawn(move || drop(sender.send(start())))?;
        let started = runtime.block_on(async {
            tokio::select! {
                biased;
                started = started => Some(started),
                () = &mut signal => None,
            }
        });
        let Some(started) = started else { return Ok(Ok(())) };
        let running = started.map_err(|_| io::Error::other("the server failed as it started"))?;
        Ok(running.map(|_running| runtime.block_on(signal)))
    }
}

impl fmt::Debug for Signals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Signals")
    }
}

#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}

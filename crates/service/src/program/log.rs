//! JSON lines on standard error, written by a thread that nothing else waits for.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;
use std::time::{Duration, Instant};

use tracing::Level;

/// The lines that may wait to be written. Later ones are dropped, and counted.
const MAX_WAITING: usize = 4096;
/// How long the end of the program waits for those lines.
const LAST_WAIT: Duration = Duration::from_secs(2);

/// The process's log. Dropping it waits a moment for the last lines to be written.
#[derive(Debug)]
pub struct Log(Arc<Queue>);

#[derive(Debug)]
struct Queue {
    lines: SyncSender<Vec<u8>>,
    unwritten: AtomicUsize,
    dropped: AtomicUsize,
}

impl Log {
    /// Logs every `tracing` event of `level` or above.
    ///
    /// # Errors
    ///
    /// If no thread can start, or the process has a log already.
    pub fn start(level: Level) -> io::Result<Self> {
        let (lines, waiting) = sync_channel(MAX_WAITING);
        let queue = Arc::new(Queue { lines, unwritten: 0.into(), dropped: 0.into() });
        let writer = queue.clone();
        thread::Builder::new().spawn(move || writer.write_out(waiting))?;
        let log = tracing_subscriber::fmt().json().flatten_event(true).with_max_level(level);
        log.with_writer(queue.clone()).try_init().map_err(io::Error::other)?;
        Ok(Self(queue))
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        let started = Instant::now();
        while self.0.unwritten.load(SeqCst) > 0 && started.elapsed() < LAST_WAIT {
            thread::sleep(Duration::from_millis(2));
        }
    }
}

impl Queue {
    fn write_out(&self, waiting: Receiver<Vec<u8>>) {
        for line in waiting {
            // If the log is closed, there is nowhere to say so.
            let _ = io::stderr().write_all(&line);
            if self.unwritten.load(SeqCst) == 1 {
                let lines = self.dropped.swap(0, SeqCst);
                if lines > 0 {
                    tracing::warn!(lines, "the log was not read in time, and lines were dropped");
                }
            }
            self.unwritten.fetch_sub(1, SeqCst);
        }
    }
}

/// The subscriber writes each line in one call.
impl Write for &Queue {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.unwritten.fetch_add(1, SeqCst);
        if self.lines.try_send(line.to_vec()).is_err() {
            self.dropped.fetch_add(1, SeqCst);
            self.unwritten.fetch_sub(1, SeqCst);
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

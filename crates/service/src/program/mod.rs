//! What a service needs when it is a program of its own, and not part of another's.

mod flags;
mod log;
mod signals;

use std::io::{self, Write};
use std::thread;

pub use self::flags::Flags;
pub use self::log::Log;
pub use self::signals::Signals;

/// Prints a server's URL on standard output, and doesn't wait in case nobody reads it.
pub fn announce(url: &str, as_json: bool) {
    // The URL is a scheme and a socket's address, so it has nothing to escape.
    let line = if as_json { format!("{{\"url\": \"{url}\"}}\n") } else { format!("{url}\n") };
    let _ = thread::Builder::new().spawn(move || io::stdout().write_all(line.as_bytes()));
}

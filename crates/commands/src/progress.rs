//! Progress on standard error. It is drawn only on a terminal, and cleared when it is dropped.

use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A bar for `len` steps, which `unit` names. If their number isn't known, it only counts them.
pub fn bar(len: Option<u64>, unit: &'static str) -> ProgressBar {
    match len {
        Some(_) => styled(len, "{wide_bar} {human_pos}/{human_len} {msg}, {eta} left", unit),
        None => styled(len, "{spinner} {human_pos} {msg}", unit),
    }
}

/// A bar for a file of `len` bytes, or for a pipe.
pub fn bytes(len: Option<u64>) -> ProgressBar {
    match len {
        Some(_) => styled(len, "{wide_bar} {bytes}/{total_bytes}, {eta} left", ""),
        None => styled(len, "{spinner} {bytes}", ""),
    }
}

/// A sign of life during work that has no steps to count.
pub fn spinner(work: &'static str) -> ProgressBar {
    let spinner = styled(None, "{spinner} {msg}", work);
    if !spinner.is_hidden() {
        // `enable_steady_tick` panics where no thread can start. There it only stands still.
        if thread::Builder::new().spawn(|| ()).is_ok_and(|trial| trial.join().is_ok()) {
            spinner.enable_steady_tick(Duration::from_millis(100));
        }
    }
    spinner
}

fn styled(len: Option<u64>, template: &str, message: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template(template);
    len.map_or_else(ProgressBar::no_length, ProgressBar::new)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_message(message)
        .with_finish(ProgressFinish::AndClear)
}

//! Numbers in sentences.

/// Such as "1 reading" or "2 readings".
pub(super) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

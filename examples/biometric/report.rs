//! What a command prints, for people and as JSON.

use std::process::ExitCode;

use biometric::{Outcome, Policy, Slot};
use platform::console::{Result, say};
use rlwe_ipfe::Backend;
use serde_json::{Value, json};

use crate::protocol::{Ending, Login};

const ACCEPTED: u8 = 0;
const REJECTED: u8 = 1;
const LOCKED: u8 = 3;

pub(crate) struct Report {
    pub(crate) text: String,
    pub(crate) json: Value,
    status: u8,
}

impl Report {
    pub(crate) fn success(text: String, json: Value) -> Self {
        Self { text, json, status: ACCEPTED }
    }

    pub(crate) fn print(mut self, json: bool) -> Result<ExitCode> {
        if json {
            self.json["backend"] = Backend::chosen().name().into();
            self.json["peak_memory_bytes"] = peak_memory().into();
            say(self.json)?;
        } else {
            say(format_args!("{}\nBackend: {}.", self.text, Backend::chosen()))?;
        }
        Ok(self.status.into())
    }
}

pub(crate) fn login(login: &Login) -> Report {
    let (status, verdict, outcome) = match &login.ending {
        Ending::Judged(outcome) if outcome.accepted() => (ACCEPTED, "Accepted", Some(outcome)),
        Ending::Judged(outcome) => (REJECTED, "Rejected", Some(outcome)),
        Ending::TooFewBits(_) => (REJECTED, "Rejected", None),
        Ending::Locked => (LOCKED, "Locked", None),
    };
    let best = outcome.and_then(Outcome::best);
    let distance = best.and_then(Slot::distance);
    let detail = match (&login.ending, best.zip(distance)) {
        (Ending::TooFewBits(valid), _) => format!(
            "only {valid} bits are valid in both the probe and the enrolment, and a match needs {}. \
             No try was used: capture the eye again",
            Policy::default().min_overlap()
        ),
        (Ending::Locked, _) => {
            format!("{} logins in a row failed, so run `biometric unlock`", login.failures)
        }
        (_, None) => "no valid bits overlap".to_owned(),
        (_, Some((slot, distance))) => {
            format!(
                "distance {distance:.4} over {} bits, at shift {}",
                slot.overlap(),
                slot.shift()
            )
        }
    };
    let [device_ms, server_ms] =
        [login.device_time, login.server_time].map(|time| time.as_secs_f64() * 1e3);
    let text = format!(
        "{verdict}: {detail}.\nThe device sent {} bytes. Device {device_ms:.1} ms, server {server_ms:.1} ms.",
        login.message_bytes
    );
    let slots = outcome.map_or(&[][..], Outcome::slots);
    let counts: Value =
        slots.iter().map(|slot| json!([slot.differing(), slot.overlap()])).collect();
    let json = json!({
        "accepted": status == ACCEPTED,
        "locked": status == LOCKED,
        "failures": login.failures,
        "distance": distance,
        "shift": best.map(Slot::shift),
        "counts": counts,
        "message_bytes": login.message_bytes,
        "device_ms": device_ms,
        "server_ms": server_ms,
    });
    Report { text, json, status }
}

/// The most memory that this process has had resident. Only Linux says.
fn peak_memory() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(peak.strip_suffix("kB")?.trim().parse::<u64>().ok()? * 1024)
}

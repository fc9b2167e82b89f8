//! A synthetic eye: an enrolment, then a genuine, a rotated and an impostor login.

use std::path::Path;
use std::time::Instant;

use biometric::{Layout, MaskPolarity, Template};
use platform::console::Result;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use crate::protocol;
use crate::report::{self, Report};

const ROWS: usize = 8;
/// One row's bits, at two to a column.
const ROW_LEN: usize = 256;

/// A code of 2048 bits, which a login compares whole.
#[derive(Clone)]
struct Eye {
    code: Vec<bool>,
    mask: Vec<bool>,
}

impl Eye {
    fn random(rng: &mut StdRng) -> Self {
        let mut bits = |p| (0..ROWS * ROW_LEN).map(|_| rng.random_bool(p)).collect();
        Self { code: bits(0.5), mask: bits(0.85) }
    }

    /// Another capture, in which a fifth of the bits differ and others are hidden.
    fn again(&self, rng: &mut StdRng) -> Self {
        let code = self.code.iter().map(|bit| bit ^ rng.random_bool(0.2)).collect();
        Self { code, ..Self::random(rng) }
    }

    fn rotated(mut self, columns: i32) -> Self {
        for row in self.code.chunks_mut(ROW_LEN).chain(self.mask.chunks_mut(ROW_LEN)) {
            row.rotate_right((2 * columns).rem_euclid(ROW_LEN as i32) as usize);
        }
        self
    }

    /// The least distance over the shifts, computed in the clear.
    fn distance(&self, probe: &Self) -> f64 {
        let at = |shift| {
            let probe = probe.clone().rotated(shift);
            let valid = (0..self.code.len()).filter(|&i| self.mask[i] && probe.mask[i]);
            valid.clone().filter(|&i| self.code[i] != probe.code[i]).count() as f64
                / valid.count() as f64
        };
        (-8..=8).map(at).fold(1.0, f64::min)
    }

    fn template(&self) -> Result<Template> {
        let byte = |bits: &[bool]| bits.iter().fold(0, |byte, &bit| byte << 1 | u8::from(bit));
        let [code, mask]: [Vec<u8>; 2] =
            [&self.code, &self.mask].map(|bits| bits.chunks(8).map(byte).collect());
        Ok(Template::from_bits(
            Layout::new(ROWS, ROW_LEN / 2, 2)?,
            &code,
            &mask,
            MaskPolarity::OneIsValid,
        )?)
    }
}

pub(crate) fn run() -> Result<Report> {
    // Only the eyes are seeded. Every key comes from the system's randomness.
    let rng = &mut StdRng::seed_from_u64(1);
    let eye = Eye::random(rng);
    let start = Instant::now();
    let (server, device, sizes) = protocol::in_memory(&eye.template()?)?;
    let enrol_ms = start.elapsed().as_secs_f64() * 1e3;
    device.prepare();
    let prepare_ms = start.elapsed().as_secs_f64() * 1e3 - enrol_ms;
    let mut text = format!(
        "Enrolling a synthetic eye of 2048 bits\n  \
         The device keeps {} bytes of secrets, and no template.\n  \
         The server got {} bytes: keys for a padded, shuffled code and for 64 guard vectors.\n  \
         Enrolment {enrol_ms:.0} ms. Deriving the device's public key {prepare_ms:.0} ms.\n",
        sizes.device_bytes, sizes.message_bytes
    );

    let mut logins = Vec::new();
    for (name, title, probe) in [
        ("genuine", "The same eye", eye.again(rng)),
        ("rotated", "The same eye, rotated by 5 columns", eye.again(rng).rotated(5)),
        ("impostor", "Another eye", Eye::random(rng)),
    ] {
        let login = protocol::login(&server, &device, &probe.template()?, Path::new(name))?;
        let (mut report, plaintext) = (report::login(&login), eye.distance(&probe));
        let lines = report.text.replace('\n', "\n  ");
        text += &format!("\n{title} (distance {plaintext:.4} in plaintext)\n  {lines}\n");
        report.json["probe"] = name.into();
        report.json["plaintext_distance"] = plaintext.into();
        logins.push(report.json);
    }
    text += "\nThe server saw the counts and the guard's values at each shift, and never the code.";
    Ok(Report::success(
        text,
        json!({"enrol_ms": enrol_ms, "prepare_ms": prepare_ms, "logins": logins}),
    ))
}

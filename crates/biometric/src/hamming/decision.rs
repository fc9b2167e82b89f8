//! The rule that turns decrypted numbers into a verdict.

use super::policy::{Policy, THRESHOLD_SCALE};
use crate::enrol::function_keys::GUARDS;
use crate::template::layout::BITS;

/// Below this overlap chance matches are likelier, so the threshold tightens.
const FULL_OVERLAP: i64 = 1024;

/// The verdict on a login, with details for the operator.
///
/// Tell the device [`Outcome::accepted`] and nothing else: with distances, a thief could climb
/// towards a match.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use = "a rejected login is an `Outcome` too: check `accepted`"]
pub struct Outcome {
    accepted: bool,
    slots: Vec<Slot>,
}

/// What the server learnt at one shift.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    shift: i32,
    inner_product: i64,
    overlap: i64,
    /// Σ gⱼ², which is near 64 times the probe's squared norm.
    guard: i64,
    matched: bool,
}

impl Outcome {
    /// Judges `values`, indexed by key and then by slot, with the enrolled code's key first.
    /// The time doesn't depend on them.
    pub(crate) fn judge(policy: &Policy, values: &[Vec<i64>], overlaps: &[u16]) -> Self {
        let slot = |(t, &overlap): (usize, &u16)| {
            let mut slot = Slot {
                shift: t as i32 - i32::from(policy.max_shift),
                inner_product: values[0][t],
                overlap: overlap.into(),
                guard: values[1..].iter().map(|g| g[t] * g[t]).sum(),
                matched: false,
            };
            slot.matched = slot.is_consistent() & slot.is_close(policy) & slot.passed_guard();
            slot
        };
        let slots: Vec<_> = overlaps.iter().enumerate().map(slot).collect();
        let accepted = slots.iter().fold(false, |any, slot| any | slot.matched);
        Self { accepted, slots }
    }

    /// Whether the user is logged in.
    pub fn accepted(&self) -> bool {
        self.accepted
    }

    /// Every shift, from the most negative up.
    pub fn slots(&self) -> &[Slot] {
        &self.slots
    }

    /// The closest slot that matched, or else the closest of all. `None` if none has a distance.
    pub fn best(&self) -> Option<&Slot> {
        let rank =
            |slot: &Slot| (!slot.matched, slot.distance().map(f64::to_bits), slot.shift.abs());
        self.slots.iter().filter(|slot| slot.distance().is_some()).min_by_key(|slot| rank(slot))
    }
}

impl Slot {
    /// The columns by which the probe was shifted.
    pub fn shift(&self) -> i32 {
        self.shift
    }

    /// d₂, the jointly valid bits, as the device states it.
    pub fn overlap(&self) -> u32 {
        self.overlap as u32
    }

    /// d₁, the bits that agree less those that differ.
    pub fn inner_product(&self) -> i64 {
        self.inner_product
    }

    /// The jointly valid bits that differ. `None` if no honest probe gives this d₁ and d₂.
    pub fn differing(&self) -> Option<u32> {
        self.is_consistent().then_some(((self.overlap - self.inner_product) / 2) as u32)
    }

    /// The fraction of the jointly valid bits that differ, if there are any.
    pub fn distance(&self) -> Option<f64> {
        let differing = self.differing().filter(|_| self.overlap > 0)?;
        Some(f64::from(differing) / self.overlap as f64)
    }

    /// Whether the probe's norm suits its overlap. An honest slot fails about 4 times in a million,
    /// so several failures in one login suggest that the device's secrets are in other hands.
    /// Adjacent shifts are alike, so honest failures can come in a run too.
    pub fn passed_guard(&self) -> bool {
        self.guard <= 2 * GUARDS as i64 * self.overlap
    }

    /// Whether this slot meets the whole rule.
    pub fn matched(&self) -> bool {
        self.matched
    }

    fn is_consistent(&self) -> bool {
        let (d1, d2) = (self.inner_product, self.overlap);
        (d2 <= BITS as i64) & (d1.abs() <= d2) & ((d1 ^ d2) & 1 == 0)
    }

    /// d₁ > 0 and d₁² > (1 − 2τ)²·d₂·max(d₂, 1024). With d₂ below 2^16, no product passes 2^59.
    fn is_close(&self, policy: &Policy) -> bool {
        let (d1, d2) = (self.inner_product, self.overlap);
        let margin = THRESHOLD_SCALE - 2 * policy.threshold;
        let close = (d1 * THRESHOLD_SCALE).pow(2) > margin * margin * d2 * d2.max(FULL_OVERLAP);
        (d2 >= policy.min_overlap.into()) & (d1 > 0) & close
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn accepts(d1: i64, d2: u16, guards: &[i64]) -> bool {
        let values: Vec<_> = [d1].iter().chain(guards).map(|&value| vec![value]).collect();
        Outcome::judge(&Policy::default(), &values, &[d2]).accepted()
    }

    #[test]
    fn each_clause_holds_at_its_boundary() {
        assert!(accepts(602, 2000, &[]) && !accepts(600, 2000, &[]), "a distance of exactly τ");
        assert!(accepts(194, 400, &[]) && !accepts(192, 400, &[]), "the stricter rule");
        assert!(accepts(400, 400, &[]) && !accepts(399, 399, &[]), "the least overlap");
        assert!(accepts(2048, 2048, &[]) && !accepts(2048, 2050, &[]), "the greatest overlap");
        assert!(accepts(512, 512, &[256]) && !accepts(512, 512, &[256, 1]), "the guard");
        assert!(!accepts(999, 1000, &[]), "parity");
        assert!(!accepts(1002, 1000, &[]) && !accepts(-1000, 1000, &[]), "the range of d₁");
        assert!(!accepts(0, 0, &[]) && !accepts(2047, u16::MAX, &[2048; 64]));
    }
}

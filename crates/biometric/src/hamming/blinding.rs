//! The device's secrets about one enrolment, and the vectors that it makes of an iris with them.
//! Nothing here branches on, or indexes by, the iris, the mask, the pad or the permutation.

use std::hint::black_box;

use fe_core::stored::{Field, Reader, Writer};
use rand_core::CryptoRng;
use zeroize::Zeroizing;

use super::permutation::Permutation;
use crate::enrol::function_keys::GUARDS;
use crate::error::TemplateError;
use crate::template::capture::Template;
use crate::template::layout::{BITS, Layout};
use crate::wire::LIMITS;

/// One bit for each compared position, least significant first.
pub(crate) type Bits = Zeroizing<Vec<u8>>;
/// One entry in {−1, 0, 1} for each compared position.
pub(crate) type Vector = Zeroizing<Vec<i64>>;

/// The pad P, the permutation π and the enrolled mask M.
#[derive(Clone)]
pub(crate) struct Blinding {
    layout: Layout,
    version: Option<String>,
    pad: Bits,
    mask: Bits,
    permutation: Permutation,
}

impl Blinding {
    /// Draws the secrets for `template`. Also gives S = π(X) ⊕ P and then the guard vectors, which
    /// the device must not keep.
    pub(crate) fn draw<R: CryptoRng + ?Sized>(
        template: &Template,
        rng: &mut R,
    ) -> (Self, Vec<Bits>) {
        let (mut code, mask) = template.sample(0);
        // Real codes are biased under their masks, which would help a thief to guess those bits.
        let noise = random_bits(rng);
        for (k, (code, mask)) in code.iter_mut().zip(mask.iter()).enumerate() {
            *code = (*code & mask) | (bit(&noise, k) & !mask);
        }
        let (pad, permutation) = (random_bits(rng), Permutation::random(rng));
        let mut padded = pack(&permutation.apply(&code));
        padded.iter_mut().zip(pad.iter()).for_each(|(byte, pad)| *byte ^= pad);

        let mut functions = vec![padded];
        functions.extend((0..GUARDS).map(|_| random_bits(rng)));
        let (layout, version, mask) = (template.layout, template.version.clone(), pack(&mask));
        (Self { layout, version, pad, mask, permutation }, functions)
    }

    /// For each shift, x = π(m) ⊙ (−1)^(π(X′) ⊕ P) and d₂ = |m|, where m is the joint mask.
    pub(crate) fn blind(
        &self,
        probe: &Template,
        max_shift: u8,
    ) -> Result<(Vec<Vector>, Vec<u16>), TemplateError> {
        if probe.layout != self.layout {
            return Err(TemplateError::OtherLayout { enrolled: self.layout, probe: probe.layout });
        }
        if probe.version != self.version {
            let (enrolled, probe) = (self.version.clone(), probe.version.clone());
            return Err(TemplateError::OtherVersion { enrolled, probe });
        }
        let (code, mut joint) = probe.sample(max_shift);
        for (k, lanes) in joint.iter_mut().enumerate() {
            *lanes &= bit(&self.mask, k).wrapping_neg();
        }
        let (mut code, joint) = (self.permutation.apply(&code), self.permutation.apply(&joint));
        for (k, lanes) in code.iter_mut().enumerate() {
            *lanes ^= bit(&self.pad, k).wrapping_neg();
        }
        let slot = |slot: u8| {
            let entries = code.iter().zip(joint.iter()).map(|(code, joint)| {
                i64::from((joint & !code) >> slot & 1) - i64::from((joint & code) >> slot & 1)
            });
            let overlap: u32 = joint.iter().map(|joint| joint >> slot & 1).sum();
            (Vector::new(entries.collect()), overlap as u16)
        };
        Ok((0..=2 * max_shift).map(slot).unzip())
    }
}

impl Field for Blinding {
    fn write(&self, body: &mut Writer<'_>) {
        self.layout.write(body);
        body.counted_bytes(self.version.as_deref().unwrap_or_default().as_bytes());
        body.bytes(&self.pad);
        body.bytes(&self.mask);
        self.permutation.write(body);
    }

    fn read(body: &mut Reader<'_>) -> Result<Self, fe_core::Error> {
        Ok(Self {
            layout: Layout::read(body)?,
            version: read_version(body)?,
            pad: read_bits(body)?,
            mask: read_bits(body)?,
            permutation: Permutation::read(body)?,
        })
    }
}

/// No version is stored as an empty one.
fn read_version(body: &mut Reader<'_>) -> Result<Option<String>, fe_core::Error> {
    let bytes = body.counted_bytes("the length of a version", LIMITS.name_len as usize)?;
    let version =
        String::from_utf8(bytes).map_err(|_| fe_core::Error::invalid("a version is not UTF-8"))?;
    Ok(Some(version).filter(|version| !version.is_empty()))
}

/// (−1)^bits, for each function.
pub(crate) fn signs(functions: &[Bits]) -> Vec<Vector> {
    let signs = |bits: &Bits| (0..BITS).map(|k| 1 - 2 * i64::from(bit(bits, k))).collect();
    functions.iter().map(signs).map(Vector::new).collect()
}

pub(crate) fn read_bits(body: &mut Reader<'_>) -> Result<Bits, fe_core::Error> {
    let mut bits = Bits::new(vec![0; BITS / 8]);
    body.fill(&mut bits)?;
    Ok(bits)
}

fn random_bits<R: CryptoRng + ?Sized>(rng: &mut R) -> Bits {
    let mut bits = Bits::new(vec![0; BITS / 8]);
    rng.fill_bytes(&mut bits);
    bits
}

/// 0 or 1, hidden from the compiler so that it can't turn a use of it into a branch.
fn bit(bits: &[u8], k: usize) -> u32 {
    black_box(u32::from(bits[k / 8] >> (k % 8) & 1))
}

/// Packs lanes that hold one slot.
fn pack(lanes: &[u32]) -> Bits {
    let byte = |lanes: &[u32]| lanes.iter().rev().fold(0, |byte, &bit| byte << 1 | bit as u8);
    Bits::new(lanes.chunks(8).map(byte).collect())
}

//! Edwards points in extended coordinates. Their addition has no exceptional case, so the centres
//! and offsets of a walk are computed here before they move to the Montgomery curve.

use curve25519_dalek::ristretto::CompressedRistretto;

use super::field::{Element, invert_all};
use super::montgomery::Affine;

#[derive(Clone, Copy)]
pub(super) struct Extended {
    x: Element,
    y: Element,
    z: Element,
    t: Element,
}

impl Extended {
    /// Four times the point that a valid encoding stands for: the decoding of RFC 9496, section
    /// 4.3.1, without its checks and with y left as a fraction.
    pub(super) fn decode_times_four(encoding: &CompressedRistretto) -> Self {
        let s = Element::from_bytes(encoding.as_bytes());
        let (y, z) = (Element::ONE - s.square(), Element::ONE + s.square());
        let radicand = -(Element::D * y.square() + z.square()).carry();
        let x = ((s + s) * radicand.inverse_sqrt()).abs();
        let point = Self { x: x * z, y: y.carry(), z: z.carry(), t: x * y };
        let double = point.add(&point);
        double.add(&double)
    }

    /// Hisil, Wong, Carter and Dawson, "Twisted Edwards Curves Revisited", for a = −1.
    pub(super) fn add(&self, other: &Self) -> Self {
        let a = (self.y - self.x) * (other.y - other.x);
        let b = (self.y + self.x) * (other.y + other.x);
        let c = (self.t + self.t) * other.t * Element::D;
        let d = (self.z + self.z) * other.z;
        let (e, f, g, h) = (b - a, d - c, d + c, b + a);
        Self { x: e * f, y: g * h, z: f * g, t: e * h }
    }

    /// u = (1 + y)/(1 − y) and v = √−(A + 2)·u/x for each point, which must have odd order.
    pub(super) fn to_montgomery(points: &[Self]) -> Vec<Affine> {
        let mut inverses: Vec<Element> = points.iter().map(|p| (p.z - p.y) * p.x).collect();
        // Only the identity gives a zero, and so it becomes (0, 0).
        invert_all(&mut inverses);
        let affine = |(point, inverse): (&Self, Element)| {
            let shared = (point.z + point.y) * inverse;
            Affine { u: shared * point.x, v: shared * point.z * Element::V_SCALE }
        };
        points.iter().zip(inverses).map(affine).collect()
    }
}

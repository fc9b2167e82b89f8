//! Points and scalars as fields of stored objects, in the encoding of ZCash.

use blstrs::Scalar;
use fe_core::Error;
use fe_core::stored::{Reader, Writer};
use platform::parallel;
use zeroize::Zeroizing;

use crate::Point;

/// How points are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// x and a sign: 48 bytes in G1 and 96 in G2.
    Compressed,
    /// x and y: twice as long, and faster to decode.
    Uncompressed,
}

impl Encoding {
    /// The bytes of one point.
    pub const fn point_len<P: Point>(self) -> usize {
        match self {
            Self::Compressed => P::COMPRESSED_LEN,
            Self::Uncompressed => 2 * P::COMPRESSED_LEN,
        }
    }
}

/// Writes points, without their count.
pub fn write_points<P: Point>(body: &mut Writer<'_>, points: &[P], encoding: Encoding) {
    let mut bytes = Zeroizing::new(vec![0; encoding.point_len::<P>()]);
    for point in points {
        point.encode(encoding, &mut bytes);
        body.bytes(&bytes);
    }
}

/// Reads `count` points, and checks that each is on its curve and in its subgroup.
pub fn read_points<P: Point>(
    body: &mut Reader<'_>,
    count: usize,
    encoding: Encoding,
) -> Result<Vec<P>, Error> {
    let len = encoding.point_len::<P>();
    body.require((count as u64).saturating_mul(len as u64))?;
    let mut bytes = Zeroizing::new(vec![0; count * len]);
    body.fill(&mut bytes)?;
    // Decoded in place, so that a secret point leaves no copy in freed memory.
    let (mut points, mut verdicts) = (vec![P::default(); count], vec![Ok(()); count]);
    let places = points.iter_mut().zip(&mut verdicts);
    parallel::for_each(
        places,
        4,
        || (),
        |(), index, (point, verdict)| match P::decode(encoding, &bytes[index * len..][..len]) {
            Some(decoded) if decoded.is_in_subgroup() => *point = decoded,
            Some(_) => *verdict = Err(Error::invalid("a point is outside its subgroup")),
            None => *verdict = Err(Error::invalid("a point is not on its curve")),
        },
    );
    verdicts.into_iter().collect::<Result<(), _>>().map(|()| points)
}

/// Reads the 32 little-endian bytes of a scalar, which must be below the group's order.
pub fn read_scalar(body: &mut Reader<'_>) -> Result<Scalar, Error> {
    let bytes = Zeroizing::new(body.array()?);
    Option::from(Scalar::from_bytes_le(&bytes)).ok_or(Error::invalid("a scalar is not reduced"))
}

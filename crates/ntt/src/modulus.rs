//! Arithmetic on single numbers modulo a prime, and the search for primes.

/// A constant prepared for fast multiplication, or a vector of them.
///
/// Below 2^31 this is Shoup's form: w and ⌊w·2^32/p⌋. Above, where 2p overflows, it is
/// Montgomery's: v = w·2^32 mod p and v/p mod 2^32.
#[derive(Clone, Copy)]
pub(crate) struct Factor<T> {
    pub(crate) value: T,
    pub(crate) companion: T,
}

impl Factor<&u32> {
    #[inline(always)]
    pub(crate) fn copied(self) -> Factor<u32> {
        Factor { value: *self.value, companion: *self.companion }
    }
}

/// An odd modulus. Only [`Modulus::montgomery`] and [`Modulus::montgomery_wide`] may see secrets:
/// the rest divides.
#[derive(Clone, Copy)]
pub(crate) struct Modulus {
    pub(crate) p: u32,
    /// 1/p mod 2^32.
    pub(crate) inverse: u32,
}

impl Modulus {
    pub(crate) fn new(p: u32) -> Self {
        // Newton's step doubles the correct bits, and p is its own inverse modulo 8.
        let step = |x: u32, _| x.wrapping_mul(2u32.wrapping_sub(p.wrapping_mul(x)));
        Self { p, inverse: (0..4).fold(p, step) }
    }

    pub(crate) fn mul(self, a: u32, b: u32) -> u32 {
        (u64::from(a) * u64::from(b) % u64::from(self.p)) as u32
    }

    pub(crate) fn pow(self, base: u32, exponent: u32) -> u32 {
        (0..u32::BITS - exponent.leading_zeros()).rev().fold(1, |power, bit| {
            let square = self.mul(power, power);
            if exponent >> bit & 1 == 1 { self.mul(square, base) } else { square }
        })
    }

    pub(crate) fn invert(self, a: u32) -> u32 {
        self.pow(a, self.p - 2)
    }

    /// a·2^32 mod p.
    pub(crate) fn shifted(self, a: u32) -> u32 {
        ((u64::from(a) << 32) % u64::from(self.p)) as u32
    }

    /// Prepares `w`, which is below p.
    pub(crate) fn factor(self, w: u32) -> Factor<u32> {
        if self.p < 1 << 31 {
            Factor { value: w, companion: ((u64::from(w) << 32) / u64::from(self.p)) as u32 }
        } else {
            let value = self.shifted(w);
            Factor { value, companion: value.wrapping_mul(self.inverse) }
        }
    }

    /// The primitive root of unity of order 2·`degree` that the smallest non-square gives.
    pub(crate) fn root(self, degree: usize) -> Option<u32> {
        let non_square = (2..self.p).find(|&g| self.pow(g, self.p / 2) == self.p - 1)?;
        Some(self.pow(non_square, (self.p - 1) / (2 * degree as u32)))
    }

    /// A number congruent to t/2^32, in (−p, t/2^32].
    #[inline(always)]
    fn divide_by_word(self, t: u64) -> i64 {
        let multiple = u64::from((t as u32).wrapping_mul(self.inverse)) * u64::from(self.p);
        (t >> 32) as i64 - (multiple >> 32) as i64
    }

    /// t/2^32 mod p, for t below p·2^32.
    #[inline(always)]
    pub(crate) fn montgomery(self, t: u64) -> u32 {
        let quotient = self.divide_by_word(t);
        (quotient + (i64::from(self.p) & (quotient >> 63))) as u32
    }

    /// (high·2^32 + low)/2^64 mod p, for `high` below p·2^31.
    #[inline(always)]
    pub(crate) fn montgomery_wide(self, high: u64, low: u64) -> u32 {
        self.montgomery(high + (self.divide_by_word(low) + i64::from(self.p)) as u64)
    }
}

/// `base` to the power `exponent`, modulo the odd number `p`. None of them may be secret.
#[doc(hidden)] // For Keyhole's crates: no promise.
pub fn power(base: u32, exponent: u32, p: u32) -> u32 {
    Modulus::new(p).pow(base, exponent)
}

/// Miller and Rabin's test. These three bases leave no 32-bit composite undetected.
pub(crate) fn is_odd_prime(candidate: u32) -> bool {
    if candidate < 3 || candidate.is_multiple_of(2) {
        return false;
    }
    let (modulus, minus_one) = (Modulus::new(candidate), candidate - 1);
    let twos = minus_one.trailing_zeros();
    [2, 7, 61].into_iter().filter(|&base| base != candidate).all(|base| {
        let power = modulus.pow(base, minus_one >> twos);
        let squares = std::iter::successors(Some(power), |&x| Some(modulus.mul(x, x)));
        power == 1 || squares.take(twos as usize).any(|x| x == minus_one)
    })
}

/// The primes below `limit` that have a transform of this `degree`, largest first.
///
/// ```
/// assert_eq!(ntt::primes_below(1 << 14, 1024).next(), Some(12289));
/// ```
pub fn primes_below(limit: u32, degree: usize) -> impl Iterator<Item = u32> {
    let step = u32::try_from(degree).ok().and_then(|degree| degree.checked_mul(2)).unwrap_or(0);
    let multiples = limit.saturating_sub(2).checked_div(step).unwrap_or(0);
    (1..=multiples).rev().map(move |multiple| multiple * step + 1).filter(|&p| is_odd_prime(p))
}

//! One number, read exactly: no float is involved.

/// These can only separate thousands.
const SPACERS: [char; 6] = [' ', '\u{a0}', '\u{2009}', '\u{202f}', '\'', '’'];
/// A 64-bit integer has at most this many digits.
const MAX_DIGITS: i64 = 19;
/// More than that, so that the digits which decide a rounding are kept too.
const KEPT_DIGITS: i64 = 30;

/// How statistics packages, databases, spreadsheets and home automation write an empty cell.
pub(crate) const MISSING: [&str; 13] = [
    "",
    "NA",
    "N/A",
    "#N/A",
    "NaN",
    "NULL",
    "None",
    "\\N",
    "?",
    "-",
    "--",
    "unavailable",
    "unknown",
];

/// What comes before a number's decimals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum DecimalMark {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

impl DecimalMark {
    pub(crate) const AMBIGUOUS: &str = "could have three decimals or be in the thousands; \
        give --decimal-mark point|comma, and --decimals 3 if they are decimals";

    /// The mark of a cell that has one, with three digits after it, if no other cell shows it.
    /// Asking for three decimals settles it, except for a comma in a file of commas, which is where
    /// spreadsheets group thousands.
    pub(crate) fn guess(cell: &str, decimals: u32, delimiter: u8) -> Result<Self, &'static str> {
        // A column of 1.000 and 2.000 in a file of commas is how programs print whole floats.
        if cell.contains('.') && (decimals >= 3 || delimiter == b',') {
            Ok(Self::Point)
        } else if decimals >= 3 && delimiter != b',' {
            Ok(Self::Comma)
        } else {
            Err(Self::AMBIGUOUS)
        }
    }

    /// The decimal mark, and the mark between thousands that goes with it.
    pub(crate) fn characters(self) -> (char, char) {
        match self {
            Self::Point => ('.', ','),
            Self::Comma => (',', '.'),
        }
    }
}

/// ±digits × 10^exponent, where the digits neither start nor end with 0. Zero has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Number {
    negative: bool,
    /// The first `KEPT_DIGITS` of the digits.
    head: u128,
    /// How many digits there are.
    len: i64,
    exponent: i64,
}

impl Number {
    pub(crate) fn parse(cell: &str, mark: DecimalMark) -> Option<Self> {
        let (mark, thousands) = mark.characters();
        let (negative, cell) = match cell.strip_prefix(['-', '−']) {
            Some(rest) => (true, rest),
            None => (false, cell.strip_prefix('+').unwrap_or(cell)),
        };
        let (mantissa, exponent) = match split(cell, |byte| matches!(byte, b'e' | b'E')) {
            Some((mantissa, exponent)) => (mantissa, Some(exponent.parse::<i16>().ok()?)),
            None => (cell, None),
        };
        let (whole, fraction) =
            split(mantissa, |byte| byte == mark as u8).unwrap_or((mantissa, ""));
        let is_whole = is_digits(whole) || exponent.is_none() && is_grouped(whole, thousands);
        if !is_whole || !is_digits(fraction) || whole.is_empty() && fraction.is_empty() {
            return None;
        }

        let mut number = Self { negative, ..Self::default() };
        // Those since the last other digit, which count only if another follows.
        let mut zeros = 0;
        for digit in mantissa.bytes().filter(u8::is_ascii_digit) {
            if digit == b'0' {
                zeros += i64::from(number.len > 0);
                continue;
            }
            (0..std::mem::take(&mut zeros)).for_each(|_| number.push(0));
            number.push(digit - b'0');
        }
        number.exponent = i64::from(exponent.unwrap_or(0)) + zeros - fraction.len() as i64;
        Some(if number.len == 0 { Self::default() } else { number })
    }

    /// The cell as a number with a decimal point, and with a decimal comma.
    pub(crate) fn both_ways(cell: &str) -> [Option<Self>; 2] {
        let point = Self::parse(cell, DecimalMark::Point);
        let has_mark = cell.bytes().any(|byte| matches!(byte, b'.' | b','));
        [point, if has_mark { Self::parse(cell, DecimalMark::Comma) } else { point }]
    }

    fn push(&mut self, digit: u8) {
        if self.len < KEPT_DIGITS {
            self.head = 10 * self.head + u128::from(digit);
        }
        self.len += 1;
    }

    /// The fewest decimals that hold it exactly.
    pub(crate) fn decimals(self) -> u64 {
        self.exponent.min(0).unsigned_abs()
    }

    /// The nearest number of units of 10^-decimals, and of two the even one, if that fits.
    pub(crate) fn units(self, decimals: u32) -> Option<i64> {
        let shift = self.exponent + i64::from(decimals);
        let whole_digits = self.len + shift;
        let size = if self.len == 0 || whole_digits < 0 {
            0
        } else if whole_digits > MAX_DIGITS {
            return None;
        } else if shift >= 0 {
            self.head * 10_u128.pow(shift as u32)
        } else {
            let unit = 10_u128.pow((self.len.min(KEPT_DIGITS) - whole_digits) as u32);
            let (below, twice_rest) = (self.head / unit, 2 * (self.head % unit));
            // Digits that weren't kept end in one that isn't 0, so with them it is no tie.
            let tie_goes_up = self.len > KEPT_DIGITS || below % 2 == 1;
            below + u128::from(twice_rest > unit || twice_rest == unit && tie_goes_up)
        };
        i64::try_from(if self.negative { -(size as i128) } else { size as i128 }).ok()
    }
}

/// What comes before and after the first ASCII byte that `matches`.
fn split(text: &str, matches: impl Fn(u8) -> bool) -> Option<(&str, &str)> {
    let at = text.bytes().position(matches)?;
    Some((&text[..at], &text[at + 1..]))
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether the text is like 1,234,567, or India's 12,34,567.
fn is_grouped(text: &str, thousands: char) -> bool {
    if !matches!(text.as_bytes(), [_, .., b'0'..=b'9', b'0'..=b'9', b'0'..=b'9']) {
        return false;
    }
    let mut groups = text.split(|c| c == thousands || SPACERS.contains(&c));
    let (Some(first), Some(last)) = (groups.next(), groups.next_back()) else { return false };
    let middle_has = |len| groups.clone().all(|group| group.len() == len && is_digits(group));
    (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && is_digits(first)
        && last.len() == 3
        && (middle_has(3) || middle_has(2))
}

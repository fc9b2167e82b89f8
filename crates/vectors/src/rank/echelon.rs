//! Gaussian elimination modulo a prime, a row at a time.

/// A word holds the sum of 256 products of two residues, so sums are seldom reduced.
pub(super) const PRIME_BITS: u32 = 28;
const TERMS: usize = (1 << (u64::BITS - 2 * PRIME_BITS)) - 1;

pub(super) struct Echelon {
    prime: u64,
    rows: Vec<Row>,
}

/// A row that was added, less multiples of the `reduced` rows before it, and scaled.
struct Row {
    /// It is 1 at `pivot`, 0 before that, and 0 at the pivots of earlier rows.
    reduced: Vec<u32>,
    pivot: usize,
    multiples: Vec<u32>,
    scale: u64,
}

impl Echelon {
    pub(super) fn new(prime: u32) -> Self {
        Self { prime: prime.into(), rows: Vec::new() }
    }

    pub(super) fn prime(&self) -> u64 {
        self.prime
    }

    /// Adds a row of residues, unless it is a combination of those that were added.
    pub(super) fn add(&mut self, mut row: Vec<u64>) -> bool {
        let multiples = self.reduce(&mut row);
        let Some(pivot) = row.iter().position(|&value| value != 0) else {
            return false;
        };
        let scale = self.inverse(row[pivot]);
        let reduced = row.iter().map(|value| (value * scale % self.prime) as u32).collect();
        self.rows.push(Row { reduced, pivot, multiples, scale });
        true
    }

    /// The coefficients, each the nearest to 0, with which the added rows sum to `row`.
    pub(super) fn combination(&self, mut row: Vec<u64>) -> Option<Vec<i64>> {
        let mut sums: Vec<u64> = self.reduce(&mut row).into_iter().map(u64::from).collect();
        if row.iter().any(|&value| value != 0) {
            return None;
        }
        // Those are multiples of the reduced rows. Undo each reduction, from the last.
        for (done, (index, row)) in self.rows.iter().enumerate().rev().enumerate() {
            sums[index] = sums[index] % self.prime * row.scale % self.prime;
            let multiple = sums[index] as u32;
            self.subtract(&mut sums[..index], multiple, &row.multiples);
            self.settle_if_due(done, &mut sums);
        }
        let centre = |sum: u64| sum as i64 - (self.prime * u64::from(sum > self.prime / 2)) as i64;
        Some(sums.into_iter().map(centre).collect())
    }

    /// Clears `row` at every pivot, and gives the multiple of each reduced row that this took.
    fn reduce(&self, row: &mut [u64]) -> Vec<u32> {
        let mut multiples = Vec::with_capacity(self.rows.len());
        for (done, Row { reduced, pivot, .. }) in self.rows.iter().enumerate() {
            let multiple = (row[*pivot] % self.prime) as u32;
            self.subtract(&mut row[*pivot..], multiple, &reduced[*pivot..]);
            self.settle_if_due(done, row);
            multiples.push(multiple);
        }
        self.settle(row);
        multiples
    }

    fn subtract(&self, sums: &mut [u64], multiple: u32, row: &[u32]) {
        if multiple != 0 {
            let negated = u64::from(self.prime as u32 - multiple);
            for (sum, &value) in sums.iter_mut().zip(row) {
                // Neither wraps, and without checks for it the loop is vectorised.
                *sum = sum.wrapping_add(negated.wrapping_mul(value.into()));
            }
        }
    }

    fn settle_if_due(&self, done: usize, sums: &mut [u64]) {
        if (done + 1).is_multiple_of(TERMS) {
            self.settle(sums);
        }
    }

    fn settle(&self, sums: &mut [u64]) {
        sums.iter_mut().for_each(|sum| *sum %= self.prime);
    }

    /// By Fermat's little theorem.
    fn inverse(&self, value: u64) -> u64 {
        (0..PRIME_BITS).rev().fold(1, |power, bit| {
            let square = power * power % self.prime;
            if (self.prime - 2) >> bit & 1 == 1 { square * value % self.prime } else { square }
        })
    }
}

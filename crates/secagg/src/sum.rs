//! What the aggregator learns.

use std::fmt;

use crate::{Descriptor, Error};

/// The result of a round.
#[derive(Clone)]
pub struct Sum {
    clients: Vec<usize>,
    integers: Vec<i64>,
    weight: u64,
    /// What one unit of `integers` adds to the mean.
    scale: f64,
    rounded: bool,
}

impl Sum {
    /// From the sums of the values, which the sums of the weights' digits follow.
    pub(crate) fn new(
        descriptor: &Descriptor,
        clients: Vec<usize>,
        mut slots: Vec<i64>,
    ) -> Result<Self, Error> {
        let encoding = descriptor.encoding();
        let total = match &slots[descriptor.length()..][..encoding.weight_digits()] {
            [] => clients.len() as i128,
            digits => (digits.iter().rev())
                .fold(0, |total, &digit| (total << encoding.digit_bits()) + i128::from(digit)),
        };
        let weight = u64::try_from(total).ok().filter(|&total| total > 0).ok_or(Error::NoWeight)?;
        slots.truncate(descriptor.length());
        let (scale, rounded) = (encoding.unit() / weight as f64, encoding.clip().is_some());
        Ok(Self { clients, integers: slots, weight, scale, rounded })
    }

    /// The clients whose vectors are in the sum, as places in the
    /// [roster](crate::Group::client_ids), in rising order.
    pub fn clients(&self) -> &[usize] {
        &self.clients
    }

    /// The total of their weights, or their number if the round has no weights.
    pub fn weight(&self) -> u64 {
        self.weight
    }

    /// In a round of integers, the exact sums of the clients' values, with any noise that they added.
    /// In a round of real numbers these are sums of rounded integers, so use [`Sum::mean`].
    pub fn integers(&self) -> &[i64] {
        &self.integers
    }

    /// The mean of their vectors, weighted if the round has weights.
    pub fn mean(&self) -> Vec<f64> {
        self.integers.iter().map(|&sum| sum as f64 * self.scale).collect()
    }

    /// The most that the clients' rounding can have moved a value of the mean. Clipping and noise
    /// are not in it.
    pub fn max_error(&self) -> f64 {
        if self.rounded { self.clients.len() as f64 * self.scale } else { 0.0 }
    }
}

impl fmt::Debug for Sum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sum").field("clients", &self.clients.len()).finish_non_exhaustive()
    }
}

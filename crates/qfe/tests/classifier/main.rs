//! The classifier: its models, their files, and encrypted scores.

#![cfg(test)]
#![cfg(feature = "classifier")]

mod features;
mod models;
mod scores;
mod torch;

use qfe::classifier::Model;

const ONE: [[i64; 1]; 1] = [[1]];

/// The integer model of `files/write.py`.
fn small() -> Model {
    Model::from_integers(4, &[[1, -2, 3], [0, 300, -6]], &[[7, -8], [-1, 0], [2, 2]]).unwrap()
}

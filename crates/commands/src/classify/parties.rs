//! The three parties: an authority that issues keys, a sender that encrypts an image, and a service
//! that classifies it.

use std::time::{Duration, Instant};

use qfe::classifier::{ClassifierKey, Model};
use qfe::prelude::*;
use qfe::{Ciphertext, Error, Input, Params, PublicKey};

pub(crate) struct Parties {
    /// The sender's.
    pub(crate) public: PublicKey,
    /// The service's.
    pub(crate) key: ClassifierKey,
    pub(crate) setup_time: Duration,
}

pub(crate) struct Outcome {
    pub(crate) scores: Vec<i64>,
    pub(crate) ciphertext_bytes: usize,
    pub(crate) times: [(&'static str, Duration); 4],
}

impl Parties {
    /// The authority makes the keys, for a run of `count` images. It has seen the model.
    pub(crate) fn new(model: &Model, count: usize) -> Result<Self, Error> {
        let start = Instant::now();
        let (public, master) = Params::new(model.bounds())?.setup(&mut rand::rng());
        let key = ClassifierKey::new(&master, model)?;
        if count > 1 {
            // This builds tables that make each encryption faster.
            public.prepare();
        }
        Ok(Self { public, key, setup_time: start.elapsed() })
    }

    pub(crate) fn classify(&self, input: &[i64]) -> Result<Outcome, Error> {
        let mut start = Instant::now();
        let mut lap = |step| (step, std::mem::replace(&mut start, Instant::now()).elapsed());

        // The sender needs the public key and the scale of the pixels, but not the weights.
        let message = self.public.encrypt(&Input::same(input), &mut rand::rng())?.to_bytes();
        let encrypt = lap("encrypt");

        // The service checks every point as it decodes. `key.scores` does the last two steps at once.
        let ciphertext = Ciphertext::from_bytes(&message)?;
        let decode = lap("decode");
        let projected = self.key.project(&ciphertext)?;
        let project = lap("project");
        let scores = self.key.decrypt(&projected)?;

        Ok(Outcome {
            scores,
            ciphertext_bytes: message.len(),
            times: [encrypt, decode, project, lap("decrypt")],
        })
    }
}

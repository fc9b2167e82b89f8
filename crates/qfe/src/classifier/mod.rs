//! Classifying encrypted images, as in Dufour Sans, Gay and Pointcheval, *Reading in the Dark:
//! Classifying Encrypted Digits with Functional Encryption*.
//!
//! A [`Model`] is a network with one hidden layer whose activation is squaring: score c of an input
//! x is Σₖ `output[c][k]`·(`projection[k]`·x)², plus a bias. Each score is a quadratic function, so a
//! [`ClassifierKey`] opens the scores of an encrypted x, and they equal the plaintext ones exactly.
//!
//! There are three parties. The *authority* has the model and makes the keys. A *sender* encrypts
//! images or other features with a [`SenderKey`]. The *service* gets their scores with a
//! [`ServiceKey`].
//!
//! ```
//! use qfe::classifier::{Model, SenderKey, ServiceKey, best_class};
//! use qfe::{Params, prelude::*};
//!
//! // Which of two pixels is brighter? The first column of the projection is its bias.
//! let model = Model::from_integers(4, &[[0, 1, 0], [0, 0, 1]], &[[1, -1], [-1, 1]])?;
//! let rng = &mut rand::rng();
//! let (public, master) = Params::new(model.bounds())?.setup(rng);
//! let (sender, service) = (SenderKey::new(public, &model)?, ServiceKey::new(&master, &model)?);
//!
//! let ciphertext = sender.encrypt_pixels(&[64, 255], rng)?;
//!
//! let scores = service.scores(&ciphertext)?;
//! assert_eq!(scores, [-15, 15]);
//! assert_eq!(service.logits(&scores), [-0.9375, 0.9375]);
//! assert_eq!(best_class(&scores), Some(1));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # What the holder of a key learns
//!
//! All the scores, exactly, and they say far more about an image than its class. A model can be
//! built so that its scores spell out pixels, so whoever issues a key must vet the model, and count
//! the keys issued before it. The key contains the model's weights. The time that decryption takes
//! depends on the sizes of the scores. Ciphertexts are malleable, and the argument for the scheme's
//! security is in the generic group model.

mod batch;
mod encoding;
mod error;
mod file;
mod key;
mod matrix;
mod model;
mod network;
mod options;
mod parties;
mod state_dict;
mod tensor;

pub use batch::BatchHeader;
pub use error::{InputError, ModelError};
pub use key::ClassifierKey;
pub use model::{Model, best_class};
pub use options::ModelOptions;
pub use parties::{SenderKey, ServiceKey};

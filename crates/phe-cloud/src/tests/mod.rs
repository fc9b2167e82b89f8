//! Tests that need the crate's insides, to send what its client never would.

mod formats;
mod index;
mod layouts;
mod lengths;
mod members;
mod offers;
mod replies;
mod requests;
mod secrecy;
mod signed_damage;

use crate::testing::{damage, world};

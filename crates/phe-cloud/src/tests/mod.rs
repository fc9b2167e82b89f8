//! Tests that need the crate's insides, to send what its client never would.

#[path = "../../tests/cloud/database.rs"]
#[allow(dead_code, reason = "each set of tests uses its own part")]
mod database;
mod formats;
mod index;
mod members;
mod replies;
mod requests;
mod secrecy;
#[path = "../../tests/cloud/world.rs"]
#[allow(dead_code, reason = "each set of tests uses its own part")]
mod world;

//! The client and the server together, through the public interface.

#![cfg(test)]

mod aggregates;
mod crashes;
mod database;
mod groups;
mod identity;
mod serving;
mod sharing;
mod streams;
mod world;

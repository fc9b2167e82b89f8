//! The client and the server together, through the public interface.

#![cfg(test)]

mod aggregates;
mod groups;
mod identity;
mod program;
mod proxy;
mod recovery;
mod releases;
mod serving;
mod sharing;
mod streams;
mod uploads;

use phe_cloud::testing::world;

//! The client and the server together, through the public interface.

#![cfg(test)]

mod aggregates;
mod groups;
#[cfg(unix)]
mod hosts;
mod identity;
mod operation;
mod program;
mod proxy;
mod recovery;
mod releases;
mod serving;
mod sharing;
mod streams;
mod uploads;

use phe_cloud::testing::world;

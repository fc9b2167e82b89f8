//! Every decoder with its golden bytes, and what must hold for any input. `fuzz/` shares this.

pub(crate) mod aggregation;
pub(crate) mod frame;
pub(crate) mod golden;
pub(crate) mod iris;
pub(crate) mod message;
pub(crate) mod meter;
pub(crate) mod object;
pub(crate) mod objects;
pub(crate) mod readers;
pub(crate) mod sensors;

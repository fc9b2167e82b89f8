//! The `classify` and `train` examples, run as separate processes, and the shipped models.

mod classifying;
mod scratch;
mod shipped;
mod training;

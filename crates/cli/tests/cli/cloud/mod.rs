//! The cloud's commands, against a server in a process of its own.

mod bad_input;
mod operation;
mod sharing;
mod site;
mod uploads;

//! The service through real sockets and databases. They are inside the crate so that a test can sign
//! what no honest party would, and move the servers' clock.

mod database;
mod enrolment;
mod folders;
mod formats;
mod logins;
mod operator;
mod processes;
mod releases;
mod rotation;
mod serving;
mod strangers;
mod world;

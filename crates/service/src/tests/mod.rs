//! What needs no service of Keyhole's. The cloud's tests cover the rest, on real databases.

mod http;

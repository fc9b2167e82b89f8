//! Every statement that the server runs.

pub(super) mod commands;
pub(super) mod deployment;
pub(super) mod devices;

use envelope::Id;
use service::db::{Lock, Schema};

/// The names start with `login_`, so the cloud can share the database.
pub(super) const SCHEMA: Schema = Schema {
    version_table: "login_version",
    migrations: &["
        CREATE TABLE login_deployment (
            serial BIGINT NOT NULL, previous BIGINT NOT NULL, since BIGINT NOT NULL,
            epoch BIGINT NOT NULL
        );
        INSERT INTO login_deployment VALUES (0, 0, 0, 0);
        CREATE TABLE login_devices (
            id BYTEA NOT NULL PRIMARY KEY, account BYTEA NOT NULL, place BIGINT NOT NULL,
            name BYTEA NOT NULL, signer BYTEA NOT NULL, verifier BYTEA NOT NULL,
            ticket BYTEA NOT NULL UNIQUE, enrolled BIGINT NOT NULL,
            counter BIGINT NOT NULL, hash BYTEA NOT NULL, coin BYTEA NOT NULL,
            open_until BIGINT NOT NULL, opened BIGINT NOT NULL, attempts BIGINT NOT NULL,
            day BIGINT NOT NULL, logins BIGINT NOT NULL, failures BIGINT NOT NULL,
            accepted BIGINT NOT NULL, cheated BIGINT NOT NULL,
            UNIQUE (account, place)
        );
        CREATE TABLE login_revocations (device BYTEA NOT NULL PRIMARY KEY);
        CREATE TABLE login_commands (digest BYTEA NOT NULL PRIMARY KEY, signed BIGINT NOT NULL);
        CREATE INDEX login_commands_by_time ON login_commands (signed);
        CREATE TABLE login_copies (device BYTEA NOT NULL PRIMARY KEY, seen BIGINT NOT NULL);
    "],
    lock: DEPLOYMENT_LOCK,
};

/// For changes that belong to no account.
pub(super) const DEPLOYMENT_LOCK: Lock = Lock(i64::from_be_bytes(*b"khlogin0"));

/// Every change to an account's devices is made under this lock, and no transaction takes two.
pub(super) fn account_lock(account: &str) -> Lock {
    let id = Id::derive("login account lock", account.as_bytes());
    Lock(i128::from_le_bytes(*id.as_bytes()) as i64)
}

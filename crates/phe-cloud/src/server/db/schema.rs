//! The tables, and the steps from each version of them to the next.

use service::db::Schema;

use super::locks::Lock;

/// Step n takes version n to n + 1. A released step never changes. On PostgreSQL a later step must
/// come after `LOCK TABLE keyhole`, which waits for every transaction that has read the version.
const MIGRATIONS: [&str; 1] = ["
    CREATE TABLE seen (digest BYTEA NOT NULL PRIMARY KEY, keep_until BIGINT NOT NULL);
    CREATE TABLE streams (
        id BYTEA NOT NULL PRIMARY KEY, owner BYTEA NOT NULL, revision BYTEA NOT NULL,
        serial BIGINT NOT NULL, settings BYTEA NOT NULL, epochs BIGINT NOT NULL
    );
    CREATE INDEX streams_by_owner ON streams (owner, id);
    CREATE TABLE epochs (
        stream BYTEA NOT NULL, epoch BIGINT NOT NULL, public_key BYTEA NOT NULL,
        appended BIGINT NOT NULL,
        PRIMARY KEY (stream, epoch)
    );
    CREATE TABLE nodes (
        stream BYTEA NOT NULL, epoch BIGINT NOT NULL, level BIGINT NOT NULL, place BYTEA NOT NULL,
        readings BIGINT NOT NULL, children BIGINT NOT NULL, sealed_time BYTEA NOT NULL,
        total BYTEA NOT NULL,
        PRIMARY KEY (stream, epoch, level, place)
    );
    CREATE TABLE receipts (
        stream BYTEA NOT NULL, id BYTEA NOT NULL, contents BYTEA NOT NULL, readings BIGINT NOT NULL,
        PRIMARY KEY (stream, id)
    );
    CREATE TABLE buckets (
        stream BYTEA NOT NULL, label BIGINT NOT NULL, epoch BIGINT NOT NULL,
        readings BIGINT NOT NULL, total BYTEA NOT NULL,
        PRIMARY KEY (stream, label, epoch)
    );
    CREATE TABLE permits (
        stream BYTEA NOT NULL, id BYTEA NOT NULL, grantee BYTEA NOT NULL,
        generation BIGINT NOT NULL, permit BYTEA NOT NULL,
        PRIMARY KEY (stream, id)
    );
    CREATE TABLE rosters (
        id BYTEA NOT NULL PRIMARY KEY, generation BIGINT NOT NULL, keyless BIGINT NOT NULL,
        log BYTEA NOT NULL
    );
    CREATE TABLE members (
        member BYTEA NOT NULL, roster BYTEA NOT NULL, sealed_keys BYTEA NOT NULL,
        PRIMARY KEY (member, roster)
    );
"];

pub(crate) fn schema() -> Schema {
    Schema { version_table: "keyhole", migrations: &MIGRATIONS, lock: Lock::Schema.number() }
}

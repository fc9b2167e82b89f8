//! The tables, and the steps from each version of them to the next.

use envelope::Id;
use fe_core::SetupId;

use super::{Intent, Store, params};
use crate::error::{Error, Result};

/// Step n takes version n to n + 1. A released step never changes.
const MIGRATIONS: [&str; 1] = ["
    CREATE TABLE seen (digest BYTEA NOT NULL PRIMARY KEY, keep_until BIGINT NOT NULL);
    CREATE TABLE streams (
        id BYTEA NOT NULL PRIMARY KEY, owner BYTEA NOT NULL, revision BYTEA NOT NULL,
        settings BYTEA NOT NULL, epochs BIGINT NOT NULL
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

const ABOUT: &str =
    "CREATE TABLE IF NOT EXISTS keyhole (version BIGINT NOT NULL, deployment BYTEA NOT NULL)";

/// Brings the database up to date, and gives the id that all its servers share.
pub(crate) fn migrate(store: &Store) -> Result<SetupId> {
    store.transaction(Intent::Write(Id::from_name("schema")), |db| {
        db.script(ABOUT)?;
        let found = db.first("SELECT version, deployment FROM keyhole", &[])?;
        let (version, id): (usize, Id) = found.unwrap_or_else(|| (0, Id::new(rand::random())));
        let newest = MIGRATIONS.len();
        let steps = MIGRATIONS.get(version..).ok_or_else(|| {
            Error::Server(format!(
                "the database has schema version {version}, but this server knows up to {newest}: \
                 upgrade Keyhole"
            ))
        })?;
        if !steps.is_empty() {
            steps.iter().try_for_each(|step| db.script(step))?;
            db.script("DELETE FROM keyhole")?;
            db.execute("INSERT INTO keyhole VALUES ($1, $2)", &params![newest, &id])?;
        }
        Ok(SetupId::new(*id.as_bytes()))
    })
}

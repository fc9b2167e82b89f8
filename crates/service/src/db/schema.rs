//! A service's tables, and the steps from each version of them to the next.

use super::backend::Lock;
use super::transaction::Db;
use crate::error::{Error, Result};
use crate::params;

/// A service's tables. Services can share a database if all their tables have different names.
#[derive(Clone, Copy, Debug)]
pub struct Schema {
    /// The table that holds the version and the deployment's id, in lower case.
    pub version_table: &'static str,
    /// Step n takes version n to n + 1. A released step never changes. On PostgreSQL a later
    /// step must come after `LOCK TABLE` on the version table, which every transaction reads first.
    pub migrations: &'static [&'static str],
    /// Held during a migration.
    pub lock: Lock,
}

impl Schema {
    /// The version and the deployment's id, if the table that holds them is there.
    fn find(&self, db: &mut Db) -> Result<Option<(usize, [u8; 16])>> {
        if !db.call(|connection| connection.settle_beside(self.version_table))? {
            return Ok(None);
        }
        db.first(&format!("SELECT version, deployment FROM {}", self.version_table), &[])
    }

    /// The deployment's id, if the tables are up to date.
    pub(super) fn deployment(&self, db: &mut Db) -> Result<Option<[u8; 16]>> {
        match self.find(db)? {
            Some((version, _)) if version > self.migrations.len() => Err(self.mismatch(version)),
            Some((version, id)) if version == self.migrations.len() => Ok(Some(id)),
            _ => Ok(None),
        }
    }

    /// Brings the tables up to date, and gives the deployment's id. A new database takes `fresh_id`.
    pub(super) fn migrate(&self, db: &mut Db, fresh_id: [u8; 16]) -> Result<[u8; 16]> {
        let script = |db: &mut Db, sql: &str| db.call(|connection| connection.script(sql));
        let table = self.version_table;
        let found = self.find(db)?;
        if found.is_none() {
            let columns = "version BIGINT NOT NULL, deployment BYTEA NOT NULL";
            script(db, &format!("CREATE TABLE IF NOT EXISTS {table} ({columns})"))?;
        }
        let (version, id) = found.unwrap_or((0, fresh_id));
        let steps = self.migrations.get(version..).ok_or_else(|| self.mismatch(version))?;
        if !steps.is_empty() {
            steps.iter().try_for_each(|step| script(db, step))?;
            script(db, &format!("DELETE FROM {table}"))?;
            let sql = format!("INSERT INTO {table} VALUES ($1, $2)");
            db.execute(&sql, &params![self.migrations.len(), &id])?;
        }
        Ok(id)
    }

    /// Stops a running server from using tables that a newer one has migrated.
    pub(super) fn check_version(&self, db: &mut Db) -> Result<()> {
        match db.first(&format!("SELECT version FROM {}", self.version_table), &[])?.unwrap_or(0) {
            version if version == self.migrations.len() => Ok(()),
            version => Err(self.mismatch(version)),
        }
    }

    fn mismatch(&self, version: usize) -> Error {
        let own = self.migrations.len();
        let remedy = if version > own { "upgrade Keyhole" } else { "restart it" };
        Error::Database(format!(
            "the database has schema version {version}, but this server uses {own}: {remedy}"
        ))
    }
}

//! A receipt for each append and deletion, which makes a retry harmless.

use envelope::Id;
use service::db::{Db, Rows};
use service::params;

use crate::error::Refusal;
use crate::server::failure::{Result, refuse};

/// The number of readings that the request with this id dealt with, if it has been served. It is an
/// error if that request had other contents.
pub(crate) fn find(db: &mut Db, stream: Id, id: Id, contents: Id) -> Result<Option<u64>> {
    let sql = "SELECT contents, readings FROM receipts WHERE stream = $1 AND id = $2";
    match db.first(sql, &params![stream.as_bytes(), id.as_bytes()])? {
        Some((held, _)) if Id::new(held) != contents => {
            Err(refuse(Refusal::Conflict, "a batch of this name was appended with other readings"))
        }
        found => Ok(found.map(|(_, readings)| readings)),
    }
}

pub(crate) fn issue(db: &mut Db, stream: Id, id: Id, contents: Id, readings: u64) -> Result<()> {
    let sql = "INSERT INTO receipts VALUES ($1, $2, $3, $4)";
    db.execute(sql, &params![stream.as_bytes(), id.as_bytes(), contents.as_bytes(), readings])?;
    Ok(())
}

pub(super) fn delete_all(db: &mut Db, stream: Id, most: u64) -> Result<u64> {
    let (params, ends) = (&params![stream.as_bytes()], params![&[0; 16], &[0xff; 16]]);
    let rows = Rows { table: "receipts", filter: "stream = $1", params, column: "id", ends };
    Ok(db.delete(rows, most)?)
}

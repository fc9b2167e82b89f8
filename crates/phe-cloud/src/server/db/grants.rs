//! Each stream's grants. Their table is `permits`.

use envelope::Id;
use service::db::Db;
use service::params;

use crate::protocol::field::{Blob, Codec};
use crate::protocol::messages::{CloudGrant, Offer};
use crate::server::failure::{Result, damaged};

pub(super) fn replace(db: &mut Db, stream: Id, grants: &[CloudGrant]) -> Result<()> {
    db.execute("DELETE FROM permits WHERE stream = $1", &params![stream.as_bytes()])?;
    for grant in grants {
        let [stream, id, grantee] = [&stream, &grant.id, &grant.grantee].map(Id::as_bytes);
        let sql = "INSERT INTO permits VALUES ($1, $2, $3, $4, $5)";
        db.execute(sql, &params![stream, id, grantee, grant.generation, &grant.encode()])?;
    }
    Ok(())
}

pub(crate) fn count(db: &mut Db, stream: Id) -> Result<usize> {
    let sql = "SELECT count(*) FROM permits WHERE stream = $1";
    Ok(db.first(sql, &params![stream.as_bytes()])?.unwrap_or(0))
}

/// The grant, if it is to `user` or to a group of theirs.
pub(crate) fn held_by(db: &mut Db, stream: Id, grant: Id, user: Id) -> Result<Option<CloudGrant>> {
    let sql = "SELECT permit FROM permits WHERE stream = $1 AND id = $2
        AND (grantee = $3 OR grantee IN (SELECT roster FROM members WHERE member = $3))";
    let found: Option<Blob> =
        db.first(sql, &params![stream.as_bytes(), grant.as_bytes(), user.as_bytes()])?;
    found.map(|bytes| CloudGrant::decode(&bytes).map_err(damaged)).transpose()
}

/// Whether a grant is to a key that its group has replaced.
pub(crate) fn any_outdated(db: &mut Db, stream: Id) -> Result<bool> {
    let sql = "SELECT permits.id FROM permits JOIN rosters ON rosters.id = permits.grantee
        WHERE permits.stream = $1 AND permits.generation < rosters.generation";
    Ok(db.first::<Blob>(sql, &params![stream.as_bytes()])?.is_some())
}

/// The first `limit` of `owner`'s grants to `user` and their groups, from a stream and a grant on.
pub(crate) fn offers(
    db: &mut Db,
    owner: Id,
    user: Id,
    from: (Id, Id),
    limit: usize,
) -> Result<Vec<Offer>> {
    let sql = "SELECT streams.id, streams.revision, permits.permit
        FROM streams JOIN permits ON permits.stream = streams.id
        WHERE streams.owner = $1 AND (permits.stream, permits.id) >= ($3, $4)
        AND (grantee = $2 OR grantee IN (SELECT roster FROM members WHERE member = $2))
        ORDER BY permits.stream, permits.id LIMIT $5";
    let [owner, user, stream, grant] = [&owner, &user, &from.0, &from.1].map(Id::as_bytes);
    let offer = |(stream, revision, grant): (_, _, Blob)| {
        // The tokens stay here: with one, the grantee could open the whole epoch.
        let CloudGrant { id, grantee, generation, note, .. } =
            CloudGrant::decode(&grant).map_err(damaged)?;
        let (stream, revision) = (Id::new(stream), Id::new(revision));
        Ok(Offer { stream, grant: id, revision, grantee, generation, note })
    };
    db.all(sql, &params![owner, user, stream, grant, limit])?.into_iter().map(offer).collect()
}

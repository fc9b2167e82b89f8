//! Enrolments, the state of their logins, and revocations.

use std::vec::IntoIter;

use biometric::cosine::Verifier;
use envelope::{Id, VerifyingKey};
use fe_core::Stored;
use service::db::{Cell, Db, FromRow, Param};
use service::{Error, Result, params};
use zeroize::Zeroizing;

use crate::protocol::account::{Account, DeviceStatus, Revocation};

/// What a device enrolled with. Only a revocation changes it, by emptying `verifier`.
pub(in crate::server) struct Enrolment {
    pub(in crate::server) account: String,
    pub(in crate::server) name: String,
    /// Both are still bytes, so that a stranger's request costs the same for any device or none.
    pub(in crate::server) signer: Vec<u8>,
    pub(in crate::server) verifier: Zeroizing<Vec<u8>>,
}

/// What a device's logins change.
pub(in crate::server) struct State {
    /// Of the latest request to begin, whether or not that opened an attempt.
    pub(in crate::server) counter: u64,
    pub(in crate::server) hash: [u8; 32],
    pub(in crate::server) coin: [u8; 32],
    /// When the attempt expires, or 0 if none is open.
    pub(in crate::server) open_until: u64,
    /// When the latest attempt was opened.
    pub(in crate::server) opened: u64,
    /// Attempts since the last success.
    pub(in crate::server) attempts: u32,
    /// The verdicts that it had on one day, counted from 1970.
    pub(in crate::server) day: u64,
    pub(in crate::server) logins: u32,
    pub(in crate::server) failures: u32,
    /// When it was last accepted, or 0.
    pub(in crate::server) accepted: u64,
    /// Whether it has sent an invalid proof.
    pub(in crate::server) cheated: bool,
}

pub(in crate::server) struct NewDevice<'a> {
    pub(in crate::server) account: &'a str,
    /// The number of devices that the account had before.
    pub(in crate::server) place: usize,
    pub(in crate::server) name: &'a str,
    pub(in crate::server) signer: &'a VerifyingKey,
    pub(in crate::server) verifier: &'a Verifier,
    pub(in crate::server) ticket: [u8; 32],
    pub(in crate::server) now: u64,
}

fn text(row: &mut IntoIter<Cell>) -> Result<String> {
    String::from_utf8(FromRow::take(row)?).map_err(Error::damaged)
}

fn flag(row: &mut IntoIter<Cell>) -> Result<bool> {
    Ok(u32::take(row)? != 0)
}

impl FromRow for Enrolment {
    fn take(row: &mut IntoIter<Cell>) -> Result<Self> {
        let (account, name) = (text(row)?, text(row)?);
        let (signer, verifier) = FromRow::take(row)?;
        Ok(Self { account, name, signer, verifier: Zeroizing::new(verifier) })
    }
}

impl FromRow for State {
    fn take(row: &mut IntoIter<Cell>) -> Result<Self> {
        let (counter, hash, coin, open_until, opened) = FromRow::take(row)?;
        let (attempts, day, logins, failures, accepted) = FromRow::take(row)?;
        let cheated = flag(row)?;
        Ok(Self {
            counter,
            hash,
            coin,
            open_until,
            opened,
            attempts,
            day,
            logins,
            failures,
            accepted,
            cheated,
        })
    }
}

/// Keeps the database's trait off a public type.
struct Status(DeviceStatus);

impl FromRow for Status {
    fn take(row: &mut IntoIter<Cell>) -> Result<Self> {
        let (id, name) = (Id::new(FromRow::take(row)?), text(row)?);
        let (enrolled, accepted, failures): (_, u64, _) = FromRow::take(row)?;
        let revoked = match (flag(row)?, flag(row)?) {
            (true, _) => Some(Revocation::InvalidProof),
            (false, true) => Some(Revocation::ByOperator),
            (false, false) => None,
        };
        let last_accepted = (accepted != 0).then_some(accepted);
        let last_copied = Some(u64::take(row)?).filter(|&seen| seen != 0);
        Ok(Self(DeviceStatus { id, name, enrolled, last_accepted, failures, revoked, last_copied }))
    }
}

pub(in crate::server) fn enrolment(db: &mut Db, id: Id) -> Result<Option<Enrolment>> {
    let sql = "SELECT account, name, signer, verifier FROM login_devices WHERE id = $1";
    db.first(sql, &params![id.as_bytes()])
}

/// Of a device that is known to be enrolled. The server never deletes one.
pub(in crate::server) fn state(db: &mut Db, id: Id) -> Result<State> {
    let sql = "SELECT counter, hash, coin, open_until, opened, attempts, day, logins, failures,
        accepted, cheated FROM login_devices WHERE id = $1";
    db.first(sql, &params![id.as_bytes()])?.ok_or_else(|| Error::damaged("a device has vanished"))
}

/// Every verdict is stored by this one statement, so none is likelier than another to fail.
pub(in crate::server) fn set_state(db: &mut Db, id: Id, it: &State) -> Result<()> {
    let sql = "UPDATE login_devices SET counter = $1, hash = $2, coin = $3, open_until = $4,
        opened = $5, attempts = $6, day = $7, logins = $8, failures = $9, accepted = $10,
        cheated = $11 WHERE id = $12";
    let attempt = params![it.counter, &it.hash, &it.coin, it.open_until, it.opened, it.attempts];
    let verdicts = params![it.day, it.logins, it.failures, it.accepted, u32::from(it.cheated)];
    db.execute(sql, &[&attempt[..], &verdicts, &params![id.as_bytes()]].concat()).map(drop)
}

/// Notes that a device's counter was used again. Replays cost at most one write a second.
pub(in crate::server) fn record_copy(db: &mut Db, id: Id, now: u64) -> Result<()> {
    let sql = "INSERT INTO login_copies VALUES ($1, $2)
        ON CONFLICT (device) DO UPDATE SET seen = $2 WHERE login_copies.seen < $2";
    db.execute(sql, &params![id.as_bytes(), now]).map(drop)
}

pub(in crate::server) fn account(db: &mut Db, account: &str) -> Result<Account> {
    let sql = "SELECT id, name, enrolled, accepted, failures, cheated,
        (SELECT count(*) FROM login_revocations WHERE device = id),
        coalesce((SELECT seen FROM login_copies WHERE device = id), 0)
        FROM login_devices WHERE account = $1 ORDER BY place";
    let rows: Vec<Status> = db.all(sql, &params![account.as_bytes()])?;
    Ok(Account { devices: rows.into_iter().map(|row| row.0).collect() })
}

pub(in crate::server) fn is_ticket_used(db: &mut Db, ticket: &[u8; 32]) -> Result<bool> {
    let sql = "SELECT place FROM login_devices WHERE ticket = $1";
    Ok(db.first::<u64>(sql, &params![ticket])?.is_some())
}

pub(in crate::server) fn add(db: &mut Db, new: &NewDevice<'_>) -> Result<()> {
    let sql = "INSERT INTO login_devices
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, 0, $9, $9, 0, 0, 0, 0, 0, 0, 0, 0)";
    let (id, signer) = (new.signer.id(), new.signer.to_bytes());
    let verifier = Zeroizing::new(new.verifier.to_bytes());
    let (id, account, name) = (id.as_bytes(), new.account.as_bytes(), new.name.as_bytes());
    let row =
        params![id, account, new.place, name, &signer, &*verifier, &new.ticket, new.now, &[0; 32]];
    db.execute(sql, &row).map(drop)
}

pub(in crate::server) fn unlock(db: &mut Db, account: &str) -> Result<()> {
    let sql = "UPDATE login_devices SET failures = 0, attempts = 0 WHERE account = $1";
    db.execute(sql, &params![account.as_bytes()]).map(drop)
}

/// A revocation has its own table, so it also holds against a device that a restore has removed, and
/// whose request to enrol is then sent again.
///
/// The seed is erased, since with a stolen device it gives the template.
pub(in crate::server) fn revoke(db: &mut Db, devices: &[Id]) -> Result<()> {
    let rows: Vec<[Param<'_>; 1]> = devices.iter().map(|id| params![id.as_bytes()]).collect();
    let (sql, empty): (_, &[u8]) = ("UPDATE login_devices SET verifier = $1 WHERE id = $2", &[]);
    rows.iter().try_for_each(|&[id]| db.execute(sql, &params![empty, id]).map(drop))?;
    db.insert(["INSERT INTO login_revocations", "ON CONFLICT DO NOTHING"], &rows)
}

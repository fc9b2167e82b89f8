//! Closed buckets, which are all that a grant of aggregates opens.
//!
//! Closing copies a bucket's sum, once. Later appends, deletions and epochs don't touch the copy, so
//! no two answers ever differ by a few readings.

use ec_phe::{Mode, RekeyToken};
use envelope::Id;

use super::access::Stream;
use super::queries::Planner;
use crate::error::{Refusal, Result};
use crate::protocol::field::Blob;
use crate::protocol::messages::{BucketsPage, CloseBuckets, ClosedBuckets, Scope};
use crate::server::call::Call;
use crate::server::ciphertexts::{Budget, Terms, rekey_all, totals};
use crate::server::store::{Db, Lock, params};

const PAGE: usize = 256;

pub(crate) fn close(call: &mut Call<'_>, request: CloseBuckets) -> Result<u64> {
    let caller = call.caller;
    call.write(Lock::Stream(request.stream), |db| {
        let stream = Stream::owned(db, request.stream, caller)?;
        let min_count = stream.settings.min_count;
        let min_count =
            min_count.ok_or_else(|| Refusal::Conflict.because("the stream has no grid"))?;
        let mut planner = Planner::new(db, &stream, request.buckets.len(), false)?;
        if !request.buckets.is_sorted_by(|(a, early), (b, late)| {
            a < b && early.iter().zip(late).all(|(early, late)| early.last < late.first)
        }) {
            return Err(Refusal::Malformed.because("buckets must be in order, and not overlap"));
        }

        let (mut closed, mut labels, mut terms) = (0, Vec::new(), Vec::new());
        for (label, spans) in &request.buckets {
            stream.check_spans(spans)?;
            if !held(db, stream.id, *label)?.is_empty() {
                closed += 1;
                continue;
            }
            let epochs = planner.terms(db, spans)?;
            let readings: u64 = epochs.iter().map(|terms| terms.readings).sum();
            // A grantee gets the epochs added up, and a closed bucket can't be taken back.
            let limit = stream.settings.split.max_terms();
            if readings > limit {
                return Err(Refusal::Overflow.because(format!(
                    "a bucket has {readings} readings, and the stream's split allows {limit} terms"
                )));
            }
            if readings >= min_count {
                labels.push(*label);
                terms.push(epochs);
            }
        }
        let totals = totals(stream.settings, None, &terms)?;
        let mut rows = Vec::new();
        for ((label, terms), total) in labels.iter().zip(&terms).zip(&totals) {
            for (terms, (epoch, sum)) in terms.iter().zip(&total.sums) {
                rows.push(params![&stream.id, *label, *epoch, terms.readings, sum]);
            }
        }
        db.insert(["INSERT INTO buckets", ""], &rows)?;
        Ok(closed + labels.len() as u64)
    })
}

pub(crate) fn closed(call: &mut Call<'_>, request: ClosedBuckets) -> Result<BucketsPage> {
    let (mut labels, mut terms, mut next) = (Vec::new(), Vec::new(), None);
    let (stream, permit) = call.read(|db| {
        let (stream, permit) = Stream::readable(db, request.target, call.caller)?;
        match permit.as_ref().map(|permit| &permit.scope) {
            None => {}
            Some(&Scope::Buckets { first, last })
                if first <= request.first && request.last <= last => {}
            Some(_) => return Err(Refusal::Forbidden.because("the buckets are outside the grant")),
        }
        let (mut budget, mut sums) = (Budget::new(stream.settings, permit.is_some()), 0);
        let sql = "SELECT DISTINCT label FROM buckets
            WHERE stream = $1 AND label >= $2 AND label <= $3 ORDER BY label LIMIT $4";
        for label in db.all(sql, &params![&stream.id, request.first, request.last, PAGE + 1])? {
            if sums >= PAGE || budget.half_spent() {
                next = Some(label);
                break;
            }
            let epochs = held(db, stream.id, label)?;
            epochs.iter().try_for_each(|terms| budget.spend(terms))?;
            sums += epochs.len();
            labels.push(label);
            terms.push(epochs);
        }
        Ok((stream, permit))
    })?;
    let totals = totals(stream.settings, permit.as_ref(), &terms)?;
    let buckets = labels.into_iter().zip(totals).collect();
    Ok(BucketsPage { buckets, next })
}

fn held(db: &mut Db, stream: Id, label: i64) -> Result<Vec<Terms>> {
    let sql = "SELECT epoch, readings, total FROM buckets WHERE stream = $1 AND label = $2";
    let terms = |(epoch, readings, total)| Terms { epoch, readings, totals: vec![total] };
    Ok(db.all(sql, &params![&stream, label])?.into_iter().map(terms).collect())
}

pub(crate) fn rekey<M: Mode>(
    db: &mut Db,
    stream: Id,
    epoch: u32,
    token: &RekeyToken<M>,
) -> Result<()> {
    let mut start = Some(i64::MIN);
    while let Some(first) = start {
        let sql = "SELECT label, total FROM buckets
            WHERE stream = $1 AND epoch = $2 AND label >= $3 ORDER BY label LIMIT $4";
        let mut rows: Vec<(i64, Blob)> = db.all(sql, &params![&stream, epoch, first, PAGE])?;
        rekey_all(token, rows.iter_mut().map(|(_, total)| total))?;
        for (label, total) in &rows {
            let sql =
                "UPDATE buckets SET total = $4 WHERE stream = $1 AND label = $2 AND epoch = $3";
            db.execute(sql, &params![&stream, *label, epoch, total])?;
        }
        start = rows.last().and_then(|(label, _)| label.checked_add(1));
    }
    Ok(())
}

//! Closed buckets, which are all that a grant of aggregates opens.
//!
//! Closing copies a bucket's sum, once. Later appends, deletions and epochs don't touch the copy, so
//! no two answers ever differ by a few readings.

use ec_phe::{Mode, RekeyToken};
use envelope::Id;
use service::db::Db;

use super::queries::Planner;
use crate::error::Refusal;
use crate::protocol::messages::{BucketsPage, CloseBuckets, ClosedBuckets, Scope};
use crate::server::call::Call;
use crate::server::ciphertexts::{Budget, rekey_all, totals};
use crate::server::db::Lock;
use crate::server::db::buckets::{self, ClosedSum};
use crate::server::db::streams::Stream;
use crate::server::failure::{Result, refuse};

const PAGE: usize = 256;

pub(crate) fn close(call: &mut Call<'_>, request: CloseBuckets) -> Result<u64> {
    let (caller, quotas) = (call.caller, call.cloud.quotas);
    call.write(Lock::Stream(request.stream), |db| {
        let stream = Stream::owned(db, request.stream, caller)?;
        let min_count = stream.settings.min_count;
        let min_count =
            min_count.ok_or_else(|| refuse(Refusal::Conflict, "the stream has no grid"))?;
        let mut planner = Planner::new(db, &stream, request.buckets.len(), false)?;
        if !request.buckets.is_sorted_by(|(a, early), (b, late)| {
            a < b && early.iter().zip(late).all(|(early, late)| early.last < late.first)
        }) {
            return Err(refuse(Refusal::Malformed, "buckets must be in order, and not overlap"));
        }

        let (mut closed, mut labels, mut terms) = (0, Vec::new(), Vec::new());
        for (label, spans) in &request.buckets {
            stream.check_spans(spans)?;
            if !buckets::terms(db, stream.id, *label)?.is_empty() {
                closed += 1;
                continue;
            }
            let epochs = planner.terms(db, spans)?;
            let readings: u64 = epochs.iter().map(|terms| terms.readings).sum();
            // A grantee gets the epochs added up, and a closed bucket can't be taken back.
            let limit = stream.settings.split.max_terms();
            if readings > limit {
                return Err(refuse(Refusal::Overflow, format!(
                    "a bucket has {readings} readings, and the stream's split allows {limit} terms"
                )));
            }
            if readings >= min_count {
                labels.push(*label);
                terms.push(epochs);
            }
        }
        let totals = totals(stream.settings, None, &terms)?;
        let mut sums = Vec::new();
        for ((&label, terms), total) in labels.iter().zip(&terms).zip(&totals) {
            for (terms, (epoch, total)) in terms.iter().zip(&total.sums) {
                sums.push(ClosedSum { label, epoch: *epoch, readings: terms.readings, total });
            }
        }
        quotas.allow_closed_sums(db, caller, sums.len() as u64)?;
        db.check_room()?;
        buckets::insert(db, stream.id, &sums)?;
        Ok(closed + labels.len() as u64)
    })
}

pub(crate) fn closed(call: &mut Call<'_>, request: ClosedBuckets) -> Result<BucketsPage> {
    let (mut labels, mut terms, mut next) = (Vec::new(), Vec::new(), None);
    let (stream, grant) = call.read(|db| {
        let (stream, grant) = Stream::readable(db, request.target, call.caller)?;
        match grant.as_ref().map(|grant| &grant.scope) {
            None => {}
            Some(&Scope::Buckets { first, last })
                if first <= request.first && request.last <= last => {}
            Some(_) => return Err(refuse(Refusal::Forbidden, "the buckets are outside the grant")),
        }
        let (mut budget, mut sums) = (Budget::new(stream.settings, grant.is_some()), 0);
        for label in buckets::labels(db, stream.id, [request.first, request.last], PAGE + 1)? {
            if sums >= PAGE || budget.half_spent() {
                next = Some(label);
                break;
            }
            let epochs = buckets::terms(db, stream.id, label)?;
            epochs.iter().try_for_each(|terms| budget.spend(terms))?;
            sums += epochs.len();
            labels.push(label);
            terms.push(epochs);
        }
        Ok((stream, grant))
    })?;
    let totals = totals(stream.settings, grant.as_ref(), &terms)?;
    let buckets = labels.into_iter().zip(totals).collect();
    Ok(BucketsPage { buckets, next })
}

pub(super) fn rekey<M: Mode>(
    db: &mut Db,
    stream: Id,
    epoch: u32,
    token: &RekeyToken<M>,
) -> Result<()> {
    let mut start = Some(i64::MIN);
    while let Some(first) = start {
        let mut rows = buckets::totals(db, stream, epoch, first, PAGE)?;
        rekey_all(token, rows.iter_mut().map(|(_, total)| total))?;
        for (label, total) in &rows {
            buckets::set_total(db, stream, epoch, *label, total)?;
        }
        start = rows.last().and_then(|(label, _)| label.checked_add(1));
    }
    Ok(())
}

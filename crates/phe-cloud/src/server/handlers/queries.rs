//! Sums and readings, for the owner and for grants of readings.

use fe_core::Stored;
use platform::parallel;
use service::db::Db;

use crate::error::Refusal;
use crate::protocol::limits::{MAX_BATCH, MAX_SPANS, MAX_SUMS};
use crate::protocol::messages::{
    CloudGrant, Readings, ReadingsPage, Row, Scope, Span, Sums, Total,
};
use crate::server::call::Call;
use crate::server::ciphertexts::{Budget, Terms, decode, token, totals};
use crate::server::db::streams::Stream;
use crate::server::db::tree::{Outline, places};
use crate::server::failure::{Result, check_size, damaged, refuse};

/// The readings of a page that must be re-encrypted one by one.
const REENCRYPTED_PAGE: usize = 256;

pub(crate) fn sums(call: &mut Call<'_>, request: Sums) -> Result<Vec<Total>> {
    let (stream, grant, terms) = call.read(|db| {
        let (stream, grant) = Stream::readable(db, request.target, call.caller)?;
        let mut planner = Planner::new(db, &stream, request.ranges.len(), grant.is_some())?;
        let mut terms = Vec::new();
        for spans in &request.ranges {
            stream.check_spans(spans)?;
            for (epoch, span) in spans.iter().enumerate() {
                check_scope(grant.as_ref(), epoch, span)?;
            }
            terms.push(planner.terms(db, spans)?);
        }
        Ok((stream, grant, terms))
    })?;
    if request.counts_only {
        let count = |epochs: &Vec<Terms>| Total {
            count: epochs.iter().map(|terms| terms.readings).sum(),
            sums: Vec::new(),
        };
        return Ok(terms.iter().map(count).collect());
    }
    totals(stream.settings, grant.as_ref(), &terms)
}

/// Finds the nodes that a request's ranges need, and refuses if they are too many.
pub(super) struct Planner<'a> {
    stream: &'a Stream,
    outlines: Vec<Outline>,
    budget: Budget,
    /// The sums in the reply so far.
    sums: usize,
}

impl<'a> Planner<'a> {
    pub(super) fn new(
        db: &mut Db,
        stream: &'a Stream,
        ranges: usize,
        reencrypts: bool,
    ) -> Result<Self> {
        let spans = ranges * stream.epochs as usize;
        check_size("the number of ranges times epochs", spans, MAX_SPANS)?;
        let outlines = (0..stream.epochs).map(|epoch| stream.tree(epoch).outline(db));
        Ok(Self {
            stream,
            outlines: outlines.collect::<Result<_>>()?,
            budget: Budget::new(stream.settings, reencrypts),
            sums: 0,
        })
    }

    pub(super) fn terms(&mut self, db: &mut Db, spans: &[Span]) -> Result<Vec<Terms>> {
        let mut epochs = Vec::new();
        for ((epoch, span), outline) in (0..).zip(spans).zip(&self.outlines) {
            let nodes = self.stream.tree(epoch).cover(db, outline, span)?;
            let terms = Terms {
                epoch,
                readings: nodes.iter().map(|node| node.readings).sum(),
                totals: nodes.into_iter().map(|node| node.total).collect(),
            };
            if terms.readings > 0 {
                self.sums += 1;
                check_size("the number of sums", self.sums, MAX_SUMS)?;
                self.budget.spend(&terms)?;
                epochs.push(terms);
            }
        }
        Ok(epochs)
    }
}

pub(crate) fn readings(call: &mut Call<'_>, request: Readings) -> Result<ReadingsPage> {
    let Readings { epoch, span, .. } = request;
    let (grant, mut nodes, next) = call.read(|db| {
        let (stream, grant) = Stream::readable(db, request.target, call.caller)?;
        if epoch >= stream.epochs {
            return Err(refuse(Refusal::Malformed, "the stream has no such epoch"));
        }
        check_scope(grant.as_ref(), epoch as usize, &span)?;
        let page = if grant.is_some() { REENCRYPTED_PAGE } else { MAX_BATCH };
        let (start, end) = places(&span);
        // Whatever the client gives as its position, the page stays within the span.
        let start = start.max(request.from);
        let mut nodes = stream.tree(epoch).readings(db, &start, &end, page + 1)?;
        let next = (nodes.len() > page).then(|| nodes.swap_remove(page).place);
        Ok((grant, nodes, next))
    })?;
    if let Some(grant) = grant {
        let token = token(&grant, epoch)?;
        let reencrypt = |index: usize| -> Result<_> {
            Ok(token.apply(&decode(&nodes[index].total)?)?.to_bytes())
        };
        let values = parallel::map(nodes.len(), 1, reencrypt);
        for (node, value) in nodes.iter_mut().zip(values) {
            node.total = value?;
        }
    }
    let mut rows = Vec::new();
    for node in nodes {
        rows.push(Row {
            time: node.sealed_time[..].try_into().map_err(damaged)?,
            value: node.total,
        });
    }
    Ok(ReadingsPage { rows, next })
}

fn check_scope(grant: Option<&CloudGrant>, epoch: usize, span: &Span) -> Result<()> {
    let within = |granted: &Span| granted.first <= span.first && span.last <= granted.last;
    match grant.map(|grant| &grant.scope) {
        None => Ok(()),
        Some(Scope::Readings { spans }) if spans.get(epoch).is_some_and(within) => Ok(()),
        Some(Scope::Readings { .. }) => {
            Err(refuse(Refusal::Forbidden, "the range reaches outside the grant"))
        }
        Some(Scope::Buckets { .. }) => {
            Err(refuse(Refusal::Forbidden, "the grant is for closed buckets only"))
        }
    }
}

//! Adding readings, in batches that can be sent again.

use envelope::Id;
use fe_core::{SetupId, check_entries};

use super::client::Client;
use crate::client::keys::index::{Index, Secret};
use crate::client::keys::owned::StreamOptions;
use crate::client::results::Reading;
use crate::error::{Error, Refusal, Result};
use crate::protocol::limits::{MAX_BATCH, MAX_EPOCHS, check_name};
use crate::protocol::messages::{Append, Mode, Row};

const HALF: usize = MAX_BATCH / 2;

/// The most readings in one request, which keeps it under 1 MiB. Stored receipts depend on this
/// number, so it can never change.
pub(crate) fn request_len(options: StreamOptions) -> usize {
    if options.mode == Mode::Sharing && options.split.parts() > 2 { HALF } else { MAX_BATCH }
}

pub(super) fn check_values(options: StreamOptions, readings: &[Reading]) -> Result<()> {
    let bits = options.split.bits();
    if bits < 64 {
        let values: Vec<_> = readings.iter().map(Reading::value).collect();
        check_entries("value", &values, 1 << (bits - 1))?;
    }
    Ok(())
}

impl Client {
    /// Adds readings, in any order of time. Times may repeat.
    ///
    /// `batch` names these readings for good. The same call again adds only what is still missing,
    /// and the same name with other readings is an error. They go up at most 1024 at a time, so a
    /// call that fails may have added some.
    pub fn append(&mut self, stream: &str, batch: &str, readings: &[Reading]) -> Result<()> {
        check_name(batch)?;
        let owned = self.current(stream)?;
        let (secret, options) = (owned.batches.clone(), owned.options);
        let suspended = owned.grants.iter().any(|grant| grant.holder.address.is_none());
        check_values(options, readings)?;
        if suspended {
            self.follow_groups(stream)?;
        }
        // In order, a request touches few blocks.
        let mut readings = readings.to_vec();
        readings.sort_by_key(Reading::time);
        let contents = secret.id("contents", |fields| {
            for reading in &readings {
                fields.i64(reading.time());
                fields.i64(reading.value());
            }
        });
        for (number, part) in (0..).zip(readings.chunks(MAX_BATCH)) {
            let batch = secret.id("batch", |fields| {
                fields.counted_bytes(batch.as_bytes());
                fields.u64(number);
            });
            // Mixed with the batch's id, it doesn't show which batches are equal.
            let contents = secret.id("receipt", |fields| {
                fields.bytes(batch.as_bytes());
                fields.bytes(contents.as_bytes());
            });
            if part.len() <= request_len(options) {
                self.send(stream, [batch, contents], part)?;
            } else {
                self.send_halves(stream, &secret, [batch, contents], part)?;
            }
        }
        Ok(())
    }

    /// Sends in two requests a part that Keyhole 0.1.0 sends in one, with the receipt `whole`.
    ///
    /// The first half takes that receipt's id, with other contents. So the cloud accepts the part
    /// whole or in halves, whichever comes first, and never both.
    fn send_halves(
        &mut self,
        stream: &str,
        secret: &Secret,
        whole: [Id; 2],
        part: &[Reading],
    ) -> Result<()> {
        let derive = |purpose: &str, from: Id| secret.id(purpose, |it| it.bytes(from.as_bytes()));
        let ([batch, contents], (first, second)) = (whole, part.split_at(HALF));
        match self.send(stream, [batch, derive("first half", contents)], first) {
            Ok(()) => self.send(stream, whole.map(|id| derive("second half", id)), second),
            Err(error) if error.refusal() != Some(Refusal::Conflict) => Err(error),
            Err(_) if self.has_receipt(stream, whole)? => Ok(()),
            Err(conflict) => Err(conflict),
        }
    }

    /// The cloud looks for a receipt before it compares keys. So an append under no key succeeds
    /// only if its receipt exists, and never makes one.
    fn has_receipt(&mut self, stream: &str, [batch, contents]: [Id; 2]) -> Result<bool> {
        let stream = self.file.stream(stream)?.id;
        match self.call(&Append { stream, batch, contents, key: SetupId::NONE, rows: Vec::new() }) {
            Err(error) if error.refusal() == Some(Refusal::Conflict) => Ok(false),
            answer => answer.map(|()| true),
        }
    }

    fn send(&mut self, stream: &str, receipt: [Id; 2], readings: &[Reading]) -> Result<()> {
        let send = |client: &mut Self| {
            let request = client.encrypt(stream, receipt, readings)?;
            client.call(&request)
        };
        self.until_current(send, |client| client.follow_groups(stream))
    }

    pub(crate) fn encrypt(
        &mut self,
        stream: &str,
        [batch, contents]: [Id; 2],
        readings: &[Reading],
    ) -> Result<Append> {
        let owned = self.file.stream(stream)?;
        let Some(epoch) = owned.epochs.last().filter(|_| !owned.exhausted) else {
            return Err(Error::NotAllowed(format!(
                "the stream {stream:?} has used its {MAX_EPOCHS} epochs: append to a new stream"
            )));
        };
        let values: Vec<_> = readings.iter().map(Reading::value).collect();
        let values = epoch.data.encrypt(&values, owned.options.split, &mut self.rng)?;
        let (index, mut rows) = (Index::new(&epoch.index), Vec::new());
        for (reading, value) in readings.iter().zip(values) {
            let time = index.seal(reading.time(), &mut self.rng)?;
            rows.push((index.tag(reading.time()), Row { time, value }));
        }
        Ok(Append { stream: owned.id, batch, contents, key: epoch.data.id(), rows })
    }
}

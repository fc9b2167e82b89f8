//! Adding readings, in batches that can be sent again.

use envelope::Id;
use fe_core::check_entries;

use super::client::Client;
use crate::client::keys::index::Index;
use crate::client::results::Reading;
use crate::error::{Error, Result};
use crate::protocol::limits::{MAX_BATCH, MAX_EPOCHS, check_name};
use crate::protocol::messages::{Append, Row};

impl Client {
    /// Adds readings, in any order of time. Times may repeat.
    ///
    /// `batch` names these readings for good. The same call again adds only what is still missing,
    /// and the same name with other readings is an error. They go up 1024 at a time, so a call that
    /// fails may have added some.
    pub fn append(&mut self, stream: &str, batch: &str, readings: &[Reading]) -> Result<()> {
        check_name(batch)?;
        let owned = self.current(stream)?;
        let (secret, bits) = (owned.batches.clone(), owned.options.split.bits());
        let suspended = owned.grants.iter().any(|grant| grant.holder.address.is_none());
        if bits < 64 {
            let values: Vec<_> = readings.iter().map(Reading::value).collect();
            check_entries("value", &values, 1 << (bits - 1))?;
        }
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
            let send = |client: &mut Self| {
                let request = client.encrypt(stream, [batch, contents], part)?;
                client.call(&request)
            };
            self.until_current(send, |client| client.follow_groups(stream))?;
        }
        Ok(())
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

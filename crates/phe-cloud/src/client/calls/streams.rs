//! What an owner does to a stream: make it, re-key it, and delete it or its readings.

use std::ops::RangeBounds;

use super::client::Client;
use crate::client::keys::data_key::DataKey;
use crate::client::keys::owned::{Owned, StreamOptions, spans};
use crate::client::time::Interval;
use crate::error::{Error, Result};
use crate::protocol::limits::check_name;
use crate::protocol::messages::{Delete, DeleteStream, Mode};

impl Client {
    /// Makes a stream, unless there is one with this name and these options. The cloud never learns
    /// the name.
    pub fn create_stream(&mut self, name: &str, options: StreamOptions) -> Result<()> {
        check_name(name)?;
        if options.grid.is_some() && options.mode != Mode::Sharing {
            return Err(Error::not_allowed("only a stream in sharing mode has a grid"));
        }
        match self.file.stream(name) {
            Ok(stream) if stream.options == options => {}
            Ok(_) => {
                let rule = format!("the stream {name:?} exists, with other options");
                return Err(Error::NotAllowed(rule));
            }
            Err(_) => {
                self.check_original("making a stream")?;
                let stream = Owned::new(name, options, &mut self.rng);
                stream.check()?;
                self.file.put(stream)?;
            }
        }
        self.sync(name)
    }

    /// The names of this user's streams, in order.
    pub fn streams(&self) -> Vec<String> {
        self.file.stream_names()
    }

    /// What a stream was made with.
    pub fn stream_options(&self, stream: &str) -> Result<StreamOptions> {
        Ok(self.file.stream(stream)?.options)
    }

    /// How many epochs a stream has. It starts with one, and can have 256.
    pub fn epochs(&self, stream: &str) -> Result<u32> {
        Ok(self.file.stream(stream)?.epochs.len() as u32)
    }

    /// Deletes a stream from the cloud with its grants, and then its keys from the key file.
    pub fn delete_stream(&mut self, stream: &str) -> Result<()> {
        self.check_original("deleting a stream")?;
        let stream = self.file.stream(stream)?.id;
        self.call(&DeleteStream { stream })?;
        self.file.remove(stream)
    }

    /// Deletes the readings in `range`, and gives their number. Closed buckets keep their sums.
    ///
    /// # Errors
    ///
    /// As for any call of a [`Client`]. After a failure the readings may be gone. Repeating the
    /// call is safe, but it doesn't count those again, and it also deletes what has been appended
    /// in `range` since.
    pub fn delete(&mut self, stream: &str, range: impl RangeBounds<i64>) -> Result<u64> {
        let id = self.fresh_id();
        let owned = self.current(stream)?;
        let Some(times) = Interval::ALL.select(&range) else {
            return Ok(0);
        };
        let (stream, spans) = (owned.id, spans(&owned.indexes(), times));
        self.call(&Delete { stream, id, spans })
    }

    /// Has the cloud move an epoch, counted from 0, to a fresh key in place. Grants go on working.
    ///
    /// Old tokens and a leaked old key then open nothing in it, if the cloud kept neither the old
    /// ciphertexts nor the re-key token. The epoch's index key stays the same, and the key file
    /// keeps the old key for [`Client::recover`]. After a failure, the same call finishes that re-key
    /// and starts no other.
    pub fn rekey(&mut self, stream: &str, epoch: u32) -> Result<()> {
        let last = self.epochs(stream)? - 1;
        fe_core::Error::check_range("the epoch", epoch.into(), 0..=last.into())?;
        let unfinished = &self.file.stream(stream)?.retiring;
        if unfinished.as_ref().is_some_and(|(other, _)| *other == epoch) {
            return self.sync(stream);
        }
        // Otherwise the new key's token could go to a group key that a departed member knows.
        self.follow_groups(stream)?;
        let mut owned = self.current(stream)?.clone();
        let new = DataKey::generate(owned.options.mode, &mut self.rng);
        let old = std::mem::replace(&mut owned.epochs[epoch as usize].data, new);
        owned.retiring = Some((epoch, old));
        self.revise(owned)
    }
}

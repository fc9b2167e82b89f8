//! The operator, the cloud, the owner and the recipient, in one process.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish};
use phe_cloud::server::{Server, ServerOptions};
use phe_cloud::{
    Access, Client, Directory, KeyFile, Mode, Refusal, SigningKey, Split, StreamOptions, Summary,
};
use platform::console::{Result, now};

use crate::data::Data;
use crate::interruption::Interruption;

const STREAM: &str = "readings";
const BATCH: usize = 1024;

pub(crate) struct Run {
    pub(crate) url: String,
    pub(crate) upload: Duration,
    pub(crate) owner: (Summary, Duration),
    pub(crate) recipient: (Summary, Duration),
    /// The cloud's words to the recipient after the revocation, if it refused.
    pub(crate) refusal: Option<String>,
}

pub(crate) fn run(data: &Data, server: Option<&str>, interruption: &Interruption) -> Result<Run> {
    let (rng, folder) = (&mut rand::rng(), tempfile::tempdir()?);
    interruption.guard(folder.path().to_owned());
    let cloud;
    let url = match server {
        Some(url) => url,
        None => {
            cloud = Server::start(&ServerOptions::new(folder.path().join("cloud.db")))?;
            cloud.url()
        }
    };

    // Each user keeps their secrets in a file. An operator vouches for whose public keys are whose.
    let owner = KeyFile::create(folder.path().join("owner.keys"), "owner", rng)?;
    let recipient = KeyFile::create(folder.path().join("recipient.keys"), "recipient", rng)?;
    let operator = SigningKey::generate(rng);
    let signed = Directory::sign(&operator, &[owner.card(), recipient.card()], now()? + 86_400)?;
    let directory = Directory::verify(&signed, &operator.verifying_key())?;
    let mut owner = Client::connect(url, owner, directory.clone(), rng)?;
    let mut recipient = Client::connect(url, recipient, directory, rng)?;

    let options =
        StreamOptions::new(Mode::Sharing, Split::limbs(data.bits())?).with_decimals(data.decimals);
    owner.create_stream(STREAM, options)?;
    let run = share(data, url, &mut owner, &mut recipient, interruption);
    // The keys go with the folder, so nobody could ever read or delete what was left behind.
    let deleted = owner.delete_stream(STREAM);
    let run = run?;
    deleted?;
    Ok(run)
}

fn share(
    data: &Data,
    url: &str,
    owner: &mut Client,
    recipient: &mut Client,
    interruption: &Interruption,
) -> Result<Run> {
    let started = Instant::now();
    let bar = ProgressBar::new(data.readings.len() as u64).with_finish(ProgressFinish::AndClear);
    for (number, batch) in data.readings.chunks(BATCH).enumerate() {
        interruption.check()?;
        // A batch's name makes it safe to send again.
        owner.append(STREAM, &format!("part {number}"), batch)?;
        bar.inc(batch.len() as u64);
    }
    drop(bar);
    let upload = started.elapsed();

    let range = data.range();
    let own = timed(|| owner.sum(STREAM, range.clone()))?;

    // The cloud gets a token, with which it re-encrypts sums for the recipient. A grant is never empty.
    let granted = range.start..range.end.max(range.start + 1);
    let grant = owner.grant(STREAM, "recipient", Access::Readings, granted)?;
    let shared = recipient.shared_by("owner")?.pop().ok_or("the grant has not arrived")?;
    let received = timed(|| recipient.sum(&shared, range.clone()))?;

    // This also starts a new epoch, whose key the old token doesn't fit.
    owner.revoke(&grant)?;
    let refusal = match recipient.sum(&shared, range) {
        Ok(_) => None,
        Err(error) if error.refusal() == Some(Refusal::Forbidden) => Some(error.to_string()),
        Err(error) => return Err(error.into()),
    };
    Ok(Run { url: url.into(), upload, owner: own, recipient: received, refusal })
}

fn timed(query: impl FnOnce() -> Result<Summary, phe_cloud::Error>) -> Result<(Summary, Duration)> {
    let started = Instant::now();
    Ok((query()?, started.elapsed()))
}

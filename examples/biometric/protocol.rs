//! The two exchanges of the protocol. A service would send the byte strings over a network.

use std::path::Path;
use std::time::{Duration, Instant};

use biometric::{
    Applicant, Device, Error, MemoryStore, Operator, Outcome, Policy, Server, ServerKeys, Store,
    Template,
};
use fe_core::Stored;
use platform::console::{InFile, Result, now};

pub(crate) const SERVER_NAME: &str = "keyhole example";
pub(crate) const ACCOUNT: &str = "user";

/// The sizes of an enrolment, in bytes.
pub(crate) struct Enrolled {
    pub(crate) message_bytes: usize,
    pub(crate) device_bytes: u64,
}

/// Enrols `template`, in place of the account's enrolment if it has one. `keep` stores the device.
pub(crate) fn enrol(
    operator: &Operator,
    server: &Server<impl Store>,
    template: &Template,
    keep: impl FnOnce(&Device) -> Result<()>,
) -> Result<(Device, Enrolled)> {
    let rng = &mut rand::rng();
    // The device makes a key, and applies.
    let applicant = Applicant::generate(server.contact().clone(), ACCOUNT, rng)?;
    // The operator, having checked who is applying, allows this one enrolment.
    let replaces = server.account(ACCOUNT)?.map(|account| account.enrolment_id());
    let authorisation =
        operator.authorise(server.contact(), &applicant.application(), replaces, now()?)?;
    // The device stores its secrets before the server comes to depend on them.
    let (device, message) = applicant.enrol(template, &authorisation, rng)?;
    keep(&device)?;
    server.enrol(&message, now()?)?;
    let sizes = Enrolled { message_bytes: message.len(), device_bytes: device.stored_len() };
    Ok((device, sizes))
}

/// A new operator and server, and a device on which `template` is enrolled.
pub(crate) fn in_memory(template: &Template) -> Result<(Server<MemoryStore>, Device, Enrolled)> {
    let rng = &mut rand::rng();
    let operator = Operator::generate(rng);
    let keys = ServerKeys::generate(SERVER_NAME, operator.verifying_key(), rng)?;
    let server = Server::new(keys, Policy::default(), MemoryStore::default());
    let (device, sizes) = enrol(&operator, &server, template, |_| Ok(()))?;
    Ok((server, device, sizes))
}

/// How a login ended.
pub(crate) enum Ending {
    Judged(Outcome),
    Locked,
    /// The device sent nothing: at best so many bits are valid in both the probe and the enrolment.
    TooFewBits(u32),
}

/// One login, as the operator sees it.
pub(crate) struct Login {
    pub(crate) ending: Ending,
    pub(crate) failures: u64,
    pub(crate) message_bytes: usize,
    pub(crate) device_time: Duration,
    pub(crate) server_time: Duration,
}

/// Logs in with `probe`, which was read from `source`.
pub(crate) fn login(
    server: &Server<impl Store>,
    device: &Device,
    probe: &Template,
    source: &Path,
) -> Result<Login> {
    let rng = &mut rand::rng();
    // Over a network, each end would take this from its TLS connection.
    let channel: [u8; 32] = rand::random();
    let challenge = server.challenge(ACCOUNT, now()?, rng)?;

    let start = Instant::now();
    let message = device.login(probe, &challenge, &channel, rng).in_file(source)?;
    let device_time = start.elapsed();
    let ending = match server.login(ACCOUNT, &message, &channel, now()?) {
        Ok(outcome) => Ending::Judged(outcome),
        Err(Error::Locked { .. }) => Ending::Locked,
        Err(error) => return Err(error.into()),
    };
    let server_time = start.elapsed() - device_time;

    let failures = server.account(ACCOUNT)?.map_or(0, |account| account.failures());
    Ok(Login { ending, failures, message_bytes: message.len(), device_time, server_time })
}

/// [`login`], except that a probe which shows too little of the eye to match uses no try.
pub(crate) fn login_unless_blinking(
    server: &Server<impl Store>,
    device: &Device,
    probe: &Template,
    source: &Path,
) -> Result<Login> {
    let challenge = server.challenge(ACCOUNT, now()?, &mut rand::rng())?;
    let start = Instant::now();
    let overlaps = device.overlaps(probe, &challenge).in_file(source)?;
    let (most, device_time) = (overlaps.into_iter().max().unwrap_or(0), start.elapsed());

    let policy = Policy::default();
    let failures = server.account(ACCOUNT)?.map_or(0, |account| account.failures());
    // A locked account has no try to lose, and its user needs to hear of the lock.
    if most >= policy.min_overlap() || failures >= policy.max_failures() {
        return login(server, device, probe, source);
    }
    let ending = Ending::TooFewBits(most);
    Ok(Login { ending, failures, message_bytes: 0, device_time, server_time: Duration::ZERO })
}

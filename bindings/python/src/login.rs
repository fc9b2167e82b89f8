//! The cosine login's operator, server and device, over `login_service`.
//!
//! Each call opens its folder anew, so that it holds the folder's lock only while it works.

use std::ffi::OsString;
use std::path::PathBuf;

use biometric::Template;
use biometric::cosine::{self, Embedding, Judgement};
use login_service::server::{Server, ServerOptions};
use login_service::{
    Account, Capture, Client, ClientOptions, DeviceFolder, Invitation, Modality, OperatorFolder,
    Outcome, Rotation, Threshold,
};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use rand::RngExt;

use crate::error::{Result, input};
use crate::handle::Handle;
use crate::numbers::floats;
use crate::work::run;

crate::export!(
    login_capture,
    login_match,
    login_init,
    login_invite,
    login_invitation,
    login_command,
    login_restore,
    login_rotate,
    login_serve,
    login_stop,
    login_connect,
    login_enrol,
    login_try,
);

/// When a device enrolled, last logged in, and was last told that it had been copied.
type Times = (u64, Option<u64>, Option<u64>);
/// A device's name, its times, its failures, and why it is revoked.
type DeviceStatus = (String, Times, u32, Option<String>);

/// From an iris template's JSON, or from an embedding's floats.
#[pyfunction]
fn login_capture(bytes: &[u8], is_iris: bool) -> Result<Handle> {
    Ok(Handle::new::<Capture>(match is_iris {
        true => Template::from_json(bytes)?.into(),
        false => Embedding::new(&floats(bytes))?.into(),
    }))
}

fn captures(handles: &[Handle]) -> Result<Vec<Capture>> {
    handles.iter().map(|handle| handle.get().cloned()).collect()
}

fn threshold(modality: &Modality, given: Option<f64>) -> Result<Threshold> {
    let threshold = given.map(Threshold::new).transpose()?.or(modality.default_threshold());
    threshold.ok_or_else(|| input("embeddings need a threshold, which depends on their model"))
}

fn with_mean(mean: Option<PyBackedBytes>, otherwise: Modality) -> Result<Modality> {
    Ok(mean.map_or(Ok(otherwise), |mean| Modality::embedding_with_mean(&floats(&mean)))?)
}

/// Whether the probe is accepted, and its best cosine and shift.
#[pyfunction]
fn login_match(
    py: Python<'_>,
    enrol: Vec<Handle>,
    probe: Handle,
    given_threshold: Option<f64>,
    mean: Option<PyBackedBytes>,
) -> Result<(bool, f64, i32)> {
    run(py, move |work| {
        let (enrol, probe, rng) = (captures(&enrol)?, probe.get::<Capture>()?, &mut work.rng);
        let modality = with_mean(mean, enrol.first().unwrap_or(probe).modality())?;
        let threshold = threshold(&modality, given_threshold)?;
        let (device, verifier) = cosine::enrol(&modality, threshold, &enrol, rng)?;
        let prover = device.encrypt(probe, 1, rng)?;
        let (hash, coin) = (prover.hash(), rng.random());
        let Judgement::Valid(cosines) = verifier.judge(&hash, &coin, &prover.prove(&coin))? else {
            return Err(PyRuntimeError::new_err("a fault in Keyhole made an invalid proof").into());
        };
        let (shift, cosine) = cosines.best();
        Ok((cosines.reach(threshold), cosine, shift))
    })
}

#[pyfunction]
fn login_init(
    py: Python<'_>,
    folder: PathBuf,
    keys: PathBuf,
    embedding: Option<usize>,
    given_threshold: Option<f64>,
    mean: Option<PyBackedBytes>,
) -> Result<()> {
    let modality = with_mean(mean, embedding.map_or(Ok(Modality::iris()), Modality::embedding)?)?;
    let threshold = threshold(&modality, given_threshold)?;
    run(py, move |work| {
        Ok(OperatorFolder::init(folder, keys, modality, threshold, &mut work.rng).map(drop)?)
    })
}

#[pyfunction]
fn login_invite(py: Python<'_>, folder: PathBuf, account: String) -> Result<Handle> {
    run(py, move |work| {
        Ok(Handle::new(OperatorFolder::open(folder)?.invite(&account, &mut work.rng)?))
    })
}

/// Its account.
#[pyfunction]
fn login_invitation(invitation: Handle) -> Result<String> {
    Ok(invitation.get::<Invitation>()?.account().to_owned())
}

/// Gives whether the account is locked after the command, and its devices.
#[pyfunction]
fn login_command(
    py: Python<'_>,
    folder: PathBuf,
    server: Handle,
    command: String,
    account: String,
    device: Option<String>,
) -> Result<(bool, Vec<DeviceStatus>)> {
    run(py, move |work| {
        let (mut operator, server, rng) =
            (OperatorFolder::open(folder)?, server.get()?, &mut work.rng);
        let account: Account = match command.as_str() {
            "unlock" => operator.unlock(&account, server, rng),
            "revoke" => operator.revoke(&account, device.as_deref(), server, rng),
            _ => operator.devices(&account, server, rng),
        }?;
        let devices = account.devices().iter().map(|it| {
            let revoked = it.revoked().map(|why| why.to_string());
            let times = (it.enrolled(), it.last_accepted(), it.last_copied());
            (it.name().to_owned(), times, it.failures(), revoked)
        });
        Ok((account.is_locked(), devices.collect()))
    })
}

#[pyfunction]
fn login_restore(py: Python<'_>, folder: PathBuf, server: Handle) -> Result<usize> {
    run(py, move |work| Ok(OperatorFolder::open(folder)?.restore(server.get()?, &mut work.rng)?))
}

#[pyfunction]
fn login_rotate(py: Python<'_>, folder: PathBuf, keys: PathBuf, operator_key: bool) -> Result<()> {
    let rotation = if operator_key { Rotation::OperatorKeyToo } else { Rotation::ServerKeys };
    run(py, move |work| Ok(OperatorFolder::open(folder)?.rotate(keys, rotation, &mut work.rng)?))
}

/// Gives the running server and its URL.
#[pyfunction]
fn login_serve(
    py: Python<'_>,
    keys: PathBuf,
    database: OsString,
    listen: &str,
    tls: Option<(PathBuf, PathBuf)>,
    page: Option<PathBuf>,
) -> Result<(Handle, String)> {
    let mut options = ServerOptions::new(keys, database).with_address(listen.parse()?);
    if let Some((chain, key)) = tls {
        options = options.with_tls(chain, key);
    }
    if let Some(folder) = page {
        options = options.with_page(folder);
    }
    run(py, move |_| {
        let server = Server::start(&options)?;
        let url = server.url().to_owned();
        Ok((Handle::local(server), url))
    })
}

#[pyfunction]
fn login_stop(py: Python<'_>, server: Handle) -> Result<()> {
    run(py, move |_| server.close::<Server>())
}

#[pyfunction]
fn login_connect(url: &str, authority: Option<Vec<u8>>) -> Result<Handle> {
    let options = authority.into_iter().fold(ClientOptions::new(), ClientOptions::with_authority);
    Ok(Handle::new(Client::new(url, &options)?))
}

#[pyfunction]
fn login_enrol(
    py: Python<'_>,
    folder: PathBuf,
    server: Handle,
    invitation: Handle,
    name: String,
    enrol: Vec<Handle>,
) -> Result<()> {
    run(py, move |work| {
        let (invitation, enrol, server) = (invitation.get()?, captures(&enrol)?, server.get()?);
        Ok(DeviceFolder::enrol(folder, invitation, &name, &enrol, server, &mut work.rng)
            .map(drop)?)
    })
}

/// The outcome as a word and as a sentence, and the token.
#[pyfunction]
fn login_try(
    py: Python<'_>,
    folder: PathBuf,
    server: Handle,
    capture: Handle,
) -> Result<(&'static str, String, Option<String>)> {
    run(py, move |work| {
        let mut device = DeviceFolder::open(folder)?;
        // The wait for the lock may have been long, and a login can cost a try.
        work.caller.waits()?;
        let outcome = device.log_in(capture.get()?, server.get()?, &mut work.rng)?;
        let token = match &outcome {
            Outcome::Accepted(token) => Some(token.as_str().to_owned()),
            _ => None,
        };
        Ok((outcome.name(), outcome.to_string(), token))
    })
}

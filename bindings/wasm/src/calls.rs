//! The device's steps. Each call's first argument is the stored device, or empty if there is none.

use std::fmt::Display;

use biometric::Template;
use biometric::cosine::{self, Embedding};
use login_service::rand_core::CryptoRng;
use login_service::{
    Attempt, Capture, Device, Error, Invitation, Outcome, Proved, Request, Stored,
};
use serde_json::{Value, json};

use crate::failure::Failure;

type Result<T> = std::result::Result<T, Failure>;

pub(crate) struct Step {
    /// What the host must store before it goes on. No bytes mean that it deletes the device.
    pub(crate) store: Option<Vec<u8>>,
    pub(crate) next: Next,
}

pub(crate) enum Next {
    Post(Request, Box<Waiting>),
    Give(Value),
    Fail(Failure),
}

/// A device that has sent a request.
pub(crate) struct Waiting {
    device: Device,
    expects: Expects,
}

enum Expects {
    Confirmation,
    Coin(Box<Attempt>),
    Verdict(Box<Proved>),
}

pub(crate) fn describe(arguments: &[Vec<u8>]) -> Result<Step> {
    let [stored] = arguments else { return Err(Failure::misuse()) };
    let enrolment = open(stored)?.filter(is_enrolled).as_ref().map(enrolment);
    Ok(Step { store: None, next: Next::Give(enrolment.into()) })
}

pub(crate) fn enrol(arguments: &[Vec<u8>], rng: &mut impl CryptoRng) -> Result<Step> {
    let [stored, name, invitation, files @ ..] = arguments else { return Err(Failure::misuse()) };
    let invitation = Invitation::from_bytes(invitation)
        .map_err(|error| Failure::new("input", format!("the file is no invitation: {error}")))?;
    let device = match open(stored)? {
        Some(device) if is_enrolled(&device) => {
            let message = format!("this browser has a device of {:?}", device.account());
            return Err(Failure::new("already-enrolled", message));
        }
        // The server may have spent the invitation on this device, and its reply been lost.
        Some(device) if device.came_from(&invitation) => device,
        _ => {
            let (name, files) = (String::from_utf8_lossy(name), files.as_chunks().0);
            let captures: Vec<Capture> = files.iter().map(capture).collect::<Result<_>>()?;
            Device::enrol(&invitation, &name, &captures, rng)
                .map_err(|error| named(error, files))?
        }
    };
    let request = device.enrolment_request().ok_or_else(Failure::misuse)?;
    Ok(Step { store: Some(device.to_bytes()), next: post(request, device, Expects::Confirmation) })
}

pub(crate) fn login(arguments: &[Vec<u8>], rng: &mut impl CryptoRng) -> Result<Step> {
    let [stored, files @ ..] = arguments else { return Err(Failure::misuse()) };
    let files @ [file] = files.as_chunks().0 else { return Err(Failure::misuse()) };
    let absent = || Failure::new("not-enrolled", "this browser has no enrolled device");
    let mut device = open(stored)?.filter(is_enrolled).ok_or_else(absent)?;
    let (attempt, request) =
        device.begin(&capture(file)?, rng).map_err(|error| named(error, files))?;
    let store = Some(device.to_bytes());
    Ok(Step { store, next: post(request, device, Expects::Coin(attempt.into())) })
}

impl Waiting {
    /// A `Stage` of `js/index.ts`.
    pub(crate) fn stage(&self) -> &'static str {
        match self.expects {
            Expects::Confirmation => "enrolling",
            Expects::Coin(_) => "committing",
            Expects::Verdict(_) => "proving",
        }
    }

    pub(crate) fn receive(
        self,
        status: u16,
        reply: &[u8],
        rng: &mut impl CryptoRng,
    ) -> Result<Step> {
        let Self { mut device, expects } = self;
        let (store, next) = match expects {
            Expects::Confirmation => match device.confirm(status, reply) {
                Ok(()) => (Some(device.to_bytes()), Next::Give(enrolment(&device))),
                Err(error) => (error.ends_enrolment().then(Vec::new), Next::Fail(error.into())),
            },
            Expects::Coin(attempt) => {
                let serial = device.key_serial();
                let step = device.prove(*attempt, status, reply, rng);
                let store = (device.key_serial() != serial).then(|| device.to_bytes());
                let next = match step {
                    Ok(login_service::Step::Send(proved, request)) => {
                        post(request, device, Expects::Verdict(proved.into()))
                    }
                    Ok(login_service::Step::Done(outcome)) => verdict(&outcome),
                    Err(error) => Next::Fail(error.into()),
                };
                (store, next)
            }
            Expects::Verdict(proved) => (None, verdict(&device.finish(*proved, status, reply)?)),
        };
        Ok(Step { store, next })
    }
}

fn post(request: Request, device: Device, expects: Expects) -> Next {
    Next::Post(request, Box::new(Waiting { device, expects }))
}

fn open(stored: &[u8]) -> Result<Option<Device>> {
    let device = (!stored.is_empty()).then(|| Device::from_bytes(stored)).transpose();
    device.map_err(|error| Failure::new("storage", format!("the device is damaged: {error}")))
}

fn is_enrolled(device: &Device) -> bool {
    device.enrolment_request().is_none()
}

fn enrolment(device: &Device) -> Value {
    json!({ "account": device.account(), "name": device.name() })
}

fn verdict(outcome: &Outcome) -> Next {
    let reason = outcome.name();
    Next::Give(match outcome {
        Outcome::Accepted(token) => json!({ "accepted": true, "token": token.as_str() }),
        Outcome::Wait { seconds, .. } => {
            json!({ "accepted": false, "reason": reason, "seconds": seconds })
        }
        _ => json!({ "accepted": false, "reason": reason }),
    })
}

/// A capture's name, and either an iris template's JSON or an embedding's 64-bit floats.
type File = [Vec<u8>; 3];

fn capture(file @ [_, json, floats]: &File) -> Result<Capture> {
    if json.is_empty() && floats.is_empty() {
        return Err(in_file(file, &"it is empty"));
    }
    if floats.is_empty() {
        return Template::from_json(json).map(Capture::from).map_err(|error| in_file(file, &error));
    }
    let values: Vec<f64> = floats.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect();
    Embedding::new(&values).map(Capture::from).map_err(|error| in_file(file, &error))
}

/// Names the capture that an error is about.
fn named(error: Error, files: &[File]) -> Failure {
    match (&error, files) {
        (Error::Capture(cosine::Error::Capture { index, cause, .. }), _) => {
            in_file(&files[*index], cause)
        }
        (Error::Capture(cause), [file]) => in_file(file, cause),
        _ => error.into(),
    }
}

fn in_file([name, ..]: &File, cause: &dyn Display) -> Failure {
    Failure::new("capture", format!("{}: {cause}", String::from_utf8_lossy(name)))
}

//! The server's two steps of a login: it tosses a coin, and it judges the proof.
//!
//! Each step is one transaction under the account's lock, and nothing is sent before that is durable.

use biometric::cosine::{Judgement, Verifier};
use envelope::{Envelope, Id, Verified, VerifyingKey};
use fe_core::Stored;
use service::db::Db;

use super::TARGET;
use crate::protocol::codec::{Message, decode};
use crate::protocol::limits::{DAY, HOUR};
use crate::protocol::messages::{Answer, Begin, Prove, Session};
use crate::server::context::Context;
use crate::server::db::account_lock;
use crate::server::db::deployment::Deployment;
use crate::server::db::devices::{self, Enrolment, State};
use crate::server::failure::{Failure, Result};

/// How long a device has to answer a coin, in seconds.
const ATTEMPT_LIFE: u64 = 120;
/// After so many attempts with no success, a device gets one an hour.
const FREE_ATTEMPTS: u32 = 20;

/// A device that has signed its request.
struct Caller<'a> {
    id: Id,
    enrolment: Enrolment,
    deployment: Deployment,
    message: Verified<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Match,
    Mismatch,
    Invalid,
}

/// An unknown device costs the same work as a bad signature, and gets the same reply.
fn authenticate<'a, M: Message>(context: &Context, request: &'a Envelope) -> Result<Caller<'a>> {
    context.check_not_behind(request)?;
    let id = request.route().sender();
    let (deployment, enrolment) = context
        .store
        .read(|db| Ok::<_, Failure>((context.deployment(db)?, devices::enrolment(db, id)?)))?;
    let signer = enrolment.as_ref().map_or(&context.dummy_signer, |it| &it.signer);
    let signer = VerifyingKey::from_bytes(signer).map_err(service::Error::damaged)?;
    let message = M::verify_from(id, request, context.current.keys.deployment, &signer)?;
    Ok(Caller { id, enrolment: enrolment.ok_or_else(Failure::stranger)?, deployment, message })
}

pub(in crate::server) fn begin(context: &Context, bytes: &[u8]) -> Result<Vec<u8>> {
    let request = Envelope::from_bytes(bytes)?;
    let caller = authenticate::<Begin>(context, &request)?;
    let begin: Begin = decode(caller.message.body())?;
    if i64::try_from(begin.counter).is_err() {
        return Err(Failure::malformed("a counter must be below 2^63"));
    }
    let lock = account_lock(&caller.enrolment.account);
    let answer = context.store.write(lock, |db| toss(context, db, &caller, &begin))?;
    log(&caller, &answer);
    context.reply(&request, answer)
}

fn toss(context: &Context, db: &mut Db, caller: &Caller<'_>, begin: &Begin) -> Result<Answer> {
    let (mut state, now) = (devices::state(db, caller.id)?, context.clock.now());
    let repeated = (begin.counter, begin.hash) == (state.counter, state.hash);
    // This comes first, so that whoever replays an old request learns nothing of the account.
    if begin.counter <= state.counter && !repeated {
        devices::record_copy(db, caller.id, now)?;
        return Ok(Answer::Copied);
    }
    let barred = barred(db, caller)?;
    if repeated {
        let open = (now < state.open_until).then_some(Answer::Coin { coin: state.coin });
        return Ok(barred.or(open).or(wait(context, &state, now)).unwrap_or(Answer::Closed));
    }
    // A refused counter is stored too. Otherwise its request could be replayed to open an attempt.
    (state.counter, state.hash, state.open_until) = (begin.counter, begin.hash, 0);
    let answer = barred.or(wait(context, &state, now)).unwrap_or_else(|| {
        (state.coin, state.opened, state.open_until) = (rand::random(), now, now + ATTEMPT_LIFE);
        state.attempts = state.attempts.saturating_add(1);
        Answer::Coin { coin: state.coin }
    });
    devices::set_state(db, caller.id, &state)?;
    Ok(answer)
}

/// The refusal, if the device is revoked or its account is locked.
fn barred(db: &mut Db, caller: &Caller<'_>) -> Result<Option<Answer>> {
    let account = devices::account(db, &caller.enrolment.account)?;
    if account.devices.iter().any(|device| device.id == caller.id && device.revoked().is_some()) {
        return Ok(Some(Answer::Revoked));
    }
    Ok(account.is_locked().then_some(Answer::Locked))
}

/// The refusal, if the device may not open an attempt yet.
fn wait(context: &Context, state: &State, now: u64) -> Option<Answer> {
    let capped = state.logins >= context.logins_per_day.get();
    let tomorrow = capped.then_some((state.day + 1) * DAY);
    let next_hour = (state.attempts >= FREE_ATTEMPTS).then_some(state.opened + HOUR);
    let until = tomorrow.max(next_hour).filter(|&until| until > now)?;
    Some(Answer::Wait { seconds: until - now })
}

pub(in crate::server) fn prove(context: &Context, bytes: &[u8]) -> Result<Vec<u8>> {
    let request = Envelope::from_bytes(bytes)?;
    let caller = authenticate::<Prove>(context, &request)?;
    let answer = judge(context, &request, &caller)?;
    log(&caller, &answer);
    context.reply(&request, answer)
}

fn judge(context: &Context, request: &Envelope, caller: &Caller<'_>) -> Result<Answer> {
    let Some(keys) = context.named_by(request, caller.deployment) else {
        return Ok(Answer::Closed);
    };
    let prove: Prove = decode(&caller.message.unseal(&keys.unsealing, &[])?)?;
    // Only an open attempt is judged, so a thief can't time the judge over and over.
    let state = context.store.read(|db| devices::state(db, caller.id))?;
    if !is_open(context, &state, &prove) {
        return Ok(Answer::Closed);
    }
    let Enrolment { account, name, verifier, .. } = &caller.enrolment;
    if verifier.is_empty() {
        return Ok(Answer::Revoked);
    }
    let verifier = Verifier::from_bytes(verifier).map_err(service::Error::damaged)?;
    // This is most of the work, so it holds no lock.
    let judgement = verifier.judge(&state.hash, &state.coin, &prove.proof);
    let verdict = match judgement.map_err(Failure::malformed)? {
        Judgement::Valid(cosines) if cosines.reach(keys.threshold) => Verdict::Match,
        Judgement::Valid(_) => Verdict::Mismatch,
        Judgement::Invalid => Verdict::Invalid,
    };
    let close = |db: &mut Db| close(context, db, caller, &prove, verdict);
    if let Some(refusal) = context.store.write(account_lock(account), close)? {
        return Ok(refusal);
    }
    Ok(match verdict {
        Verdict::Match => {
            let signer = context.signer(caller.id);
            let token =
                context.current.token_key.issue(&context.claims, account, name, signer.time);
            let sealed = Session(token).seal(signer, &prove.token_key, &mut rand::rng());
            Answer::Accepted { token: Box::new(sealed.map_err(Failure::fault)?) }
        }
        Verdict::Mismatch => Answer::Rejected,
        Verdict::Invalid => {
            tracing::warn!(target: TARGET, account, device = name, "revoked for an invalid proof");
            Answer::Revoked
        }
    })
}

fn is_open(context: &Context, state: &State, prove: &Prove) -> bool {
    state.coin == prove.coin && context.clock.now() < state.open_until
}

/// Stores the verdict, or gives a refusal that doesn't depend on it.
fn close(
    context: &Context,
    db: &mut Db,
    caller: &Caller<'_>,
    prove: &Prove,
    verdict: Verdict,
) -> Result<Option<Answer>> {
    let (mut state, now) = (devices::state(db, caller.id)?, context.clock.now());
    if !is_open(context, &state, prove) {
        return Ok(Some(Answer::Closed));
    }
    let refusal = barred(db, caller)?;
    state.open_until = 0;
    if refusal.is_none() {
        if now / DAY > state.day {
            (state.day, state.logins) = (now / DAY, 0);
        }
        state.logins = state.logins.saturating_add(1);
        match verdict {
            // Only its own count: the owner's laptop must not give tries to a stolen phone.
            Verdict::Match => (state.failures, state.attempts, state.accepted) = (0, 0, now),
            Verdict::Mismatch => state.failures += 1,
            // An invalid proof can test a bit of the server's secret, so a device gets only one.
            Verdict::Invalid => state.cheated = true,
        }
    }
    devices::set_state(db, caller.id, &state)?;
    Ok(refusal)
}

fn log(caller: &Caller<'_>, answer: &Answer) {
    let Enrolment { account, name: device, .. } = &caller.enrolment;
    let outcome = match answer {
        Answer::Accepted { .. } => "accepted",
        Answer::Rejected => "rejected",
        Answer::Locked => "locked",
        Answer::Revoked => "revoked",
        Answer::Wait { .. } => "wait",
        Answer::Closed => "closed",
        Answer::Copied => {
            return tracing::warn!(target: TARGET, account, device, "a counter was used again");
        }
        _ => return,
    };
    tracing::info!(target: TARGET, account, device, outcome, "login");
}

//! A new device spends an invitation.

use envelope::{Freshness, VerifyingKey};
use fe_core::Stored;
use service::db::Db;

use super::TARGET;
use crate::protocol::account::Account;
use crate::protocol::codec::{Message, decode};
use crate::protocol::invitation::{InvitationFault, Ticket};
use crate::protocol::limits::{
    INVITATION_LIFE, MAX_AHEAD, MAX_DEVICES, MAX_LIVE_DEVICES, check_name,
};
use crate::protocol::messages::{Answer, Application, Enrol};
use crate::server::context::Context;
use crate::server::db::account_lock;
use crate::server::db::devices::{self, NewDevice};
use crate::server::failure::{Failure, Result};

pub(in crate::server) fn enrol(context: &Context, bytes: &[u8]) -> Result<Vec<u8>> {
    let application = Application::from_bytes(bytes)?;
    context.reply(&application.enrol, answer(context, &application)?)
}

fn answer(context: &Context, Application { key, enrol: request }: &Application) -> Result<Answer> {
    let sealed = Enrol::verify(request, context.current.keys.deployment, key)?;
    context.check_not_behind(request)?;
    let (deployment, known) = context.store.read(|db| {
        Ok::<_, Failure>((context.deployment(db)?, devices::enrolment(db, key.id())?))
    })?;
    // Its first reply was lost. This needs neither the invitation nor the keys to serve still.
    if let Some(enrolment) = known {
        return Ok(Answer::Enrolled { name: enrolment.name });
    }
    let Some(keys) = context.named_by(request, deployment) else {
        return Ok(refuse(InvitationFault::Expired));
    };
    let enrol: Enrol = decode(&sealed.unseal(&keys.unsealing, &[])?)?;
    let (ticket, issued) = Ticket::open(&enrol.ticket, keys.deployment, &keys.operator)?;
    check_name("a device", &enrol.name).map_err(Failure::malformed)?;
    if !keys.modality.admits(&enrol.verifier) {
        return Err(Failure::malformed(format!("this deployment takes {}", keys.modality)));
    }
    let answer = context.store.write(account_lock(&ticket.account), |db| {
        admit(context, db, key, &enrol, &ticket, issued)
    })?;
    if let Answer::Enrolled { name } = &answer {
        tracing::info!(target: TARGET, account = ticket.account, device = name, "enrolled");
    }
    Ok(answer)
}

fn admit(
    context: &Context,
    db: &mut Db,
    signer: &VerifyingKey,
    enrol: &Enrol,
    ticket: &Ticket,
    issued: u64,
) -> Result<Answer> {
    // The same request may have come twice at once.
    if let Some(enrolment) = devices::enrolment(db, signer.id())? {
        return Ok(Answer::Enrolled { name: enrolment.name });
    }
    let (now, digest) = (context.clock.now(), enrol.ticket.digest());
    if devices::is_ticket_used(db, &digest)? {
        return Ok(refuse(InvitationFault::Used));
    }
    match Freshness::new(INVITATION_LIFE, MAX_AHEAD).check(issued, now) {
        Err(envelope::Error::Expired { .. }) => return Ok(refuse(InvitationFault::Expired)),
        other => other?,
    }
    if ticket.epoch < context.deployment(db)?.epoch {
        return Ok(refuse(InvitationFault::Voided));
    }
    let account = devices::account(db, &ticket.account)?;
    let place = account.devices.len();
    let live = account.devices.iter().filter(|device| device.revoked.is_none()).count();
    if live >= MAX_LIVE_DEVICES || place >= MAX_DEVICES {
        return Ok(refuse(InvitationFault::AccountFull));
    }
    db.check_room()?;
    let name = unique_name(&account, &enrol.name);
    let (account, verifier) = (ticket.account.as_str(), &enrol.verifier);
    devices::add(
        db,
        &NewDevice { account, place, name: &name, signer, verifier, ticket: digest, now },
    )?;
    Ok(Answer::Enrolled { name })
}

fn refuse(fault: InvitationFault) -> Answer {
    Answer::NotEnrolled { fault }
}

/// The operator picks a device by its name, so even a revoked device keeps its own.
fn unique_name(account: &Account, wanted: &str) -> String {
    let (mut name, mut number) = (wanted.to_owned(), 1);
    while account.devices.iter().any(|device| device.name == name) {
        number += 1;
        name = format!("{wanted}-{number}");
    }
    name
}

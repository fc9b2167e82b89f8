//! The operator's commands. Each is recorded in the transaction of its effect, so it works once.

use envelope::{Envelope, Freshness};
use fe_core::Stored;
use service::db::Db;

use super::TARGET;
use crate::protocol::account::Account;
use crate::protocol::codec::Message;
use crate::protocol::limits::{COMMAND_LIFE, MAX_AHEAD};
use crate::protocol::messages::{Action, Answer, Command};
use crate::server::context::Context;
use crate::server::db::{DEPLOYMENT_LOCK, account_lock, commands, deployment, devices};
use crate::server::failure::{Failure, Result};

pub(in crate::server) fn obey(context: &Context, bytes: &[u8]) -> Result<Vec<u8>> {
    let request = Envelope::from_bytes(bytes)?;
    context.check_not_behind(&request)?;
    let deployment = context.store.read(|db| context.deployment(db))?;
    let mut operators = context.serving(deployment).map(|it| &it.keys.operator);
    let operator = operators.find(|key| key.id() == request.route().sender());
    let operator = operator.unwrap_or(&context.current.keys.operator);
    let (Command { action, .. }, signed) =
        Command::open(&request, context.current.keys.deployment, operator)?;

    let (name, account) = match &action {
        Action::List { account } => ("devices", Some(account.as_str())),
        Action::Unlock { account } => ("unlock", Some(account.as_str())),
        Action::Revoke { account, .. } => ("revoke", Some(account.as_str())),
        Action::Restore { .. } => ("restore", None),
    };
    let result = context.store.write(account.map_or(DEPLOYMENT_LOCK, account_lock), |db| {
        Freshness::new(COMMAND_LIFE, MAX_AHEAD).check(signed, context.clock.now())?;
        if !commands::record(db, &request.digest(), signed)? {
            return Err(Failure::new(409, "this command has been obeyed already"));
        }
        apply(db, &action)?;
        let none = Account { devices: Vec::new() };
        Ok(account.map_or(Ok(none), |account| devices::account(db, account))?)
    })?;
    tracing::info!(target: TARGET, command = name, account, "obeyed");
    context.reply(&request, Answer::Done { account: result })
}

fn apply(db: &mut Db, action: &Action) -> service::Result<()> {
    match action {
        Action::List { .. } => Ok(()),
        Action::Unlock { account } => devices::unlock(db, account),
        Action::Revoke { devices, .. } => devices::revoke(db, devices),
        Action::Restore { epoch, revoked } => {
            deployment::raise_epoch(db, *epoch)?;
            devices::revoke(db, revoked)
        }
    }
}

//! `keyhole cloud grant`, `revoke` and `close`.

use std::ops::RangeInclusive;

use phe_cloud::{Access, Grantee, Group, IdentityProvider};
use platform::console::{Result, warn};
use serde_json::{Value, json};

use super::connection::{Session, Task};
use super::times::{self, Range, show};
use crate::printer::{Printer, counted};
use crate::progress;

// No doc comment, which clap would take for the description of the command.
#[derive(clap::Args)]
struct Whom {
    /// The stream's name
    stream: String,
    /// The user's name, or with --group the group's
    user: String,
    /// USER is a group
    #[arg(long)]
    group: bool,
    /// The user who founded the group, if it wasn't you
    #[arg(long, value_name = "NAME", requires = "group")]
    initiator: Option<String>,
}

impl Whom {
    fn grantee(&self, session: &Session) -> Result<Grantee> {
        if !self.group {
            return Ok((&self.user).into());
        }
        Ok((&Group::new(self.initiator.as_ref().unwrap_or(&session.name), &self.user)?).into())
    }
}

/// Let a user or a group query a stream, with the readings that arrive later
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole cloud grant pulse bob --from 2024-05-06
  keyhole cloud grant pulse runners --group --aggregates

The server enforces the range and --aggregates. Together with the grantee, it can read the whole stream.")]
pub(super) struct Grant {
    #[command(flatten)]
    whom: Whom,
    #[command(flatten)]
    range: Range,
    /// Open only the count and the sum of each closed bucket
    #[arg(long)]
    aggregates: bool,
}

impl Task for Grant {
    fn run(self, session: &mut Session, printer: Printer) -> Result<()> {
        let (stream, grantee) = (&self.whom.stream, self.whom.grantee(session)?);
        let access = if self.aggregates { Access::Aggregates } else { Access::Readings };
        check_buckets(session, stream, self.range, self.aggregates)?;
        let grant = session.client.grant(stream, grantee, access, self.range)?;
        let (object, mut text) = describe(&grant);
        text = format!("{stream:?} is shared with {text}.");
        if self.aggregates {
            text += " `keyhole cloud close` closes buckets.";
        }
        printer.print(object, text)
    }
}

fn check_buckets(session: &Session, stream: &str, range: Range, needed: bool) -> Result<()> {
    let grid = session.client.stream_options(stream)?.grid();
    if needed && grid.is_none() {
        let cause = format!("the stream {stream:?} was made with no --buckets");
        return Err(format!("{cause}, which can't be added; upload to a new stream").into());
    }
    range.checked()?.check_whole_buckets(grid)
}

/// A grant, as an object and as words.
pub(super) fn describe(grant: &phe_cloud::Grant) -> (Value, String) {
    let (mut object, opened) = describe_access(grant.access(), grant.range());
    let whom = match grant.grantee() {
        Grantee::User { name } => {
            object["user"] = json!(name);
            format!("{name:?}")
        }
        Grantee::Group { group } => {
            object["group"] = json!(group.name());
            object["initiator"] = json!(group.initiator());
            format!("the group {:?} of {:?}", group.name(), group.initiator())
        }
        other => format!("{other:?}"),
    };
    (object, format!("{whom}: {opened}"))
}

/// What a grant opens, as an object and as words.
pub(super) fn describe_access(access: Access, times: RangeInclusive<i64>) -> (Value, String) {
    let access = if access == Access::Readings { "readings" } else { "aggregates" };
    let range = Range::from(times);
    let object =
        json!({ "access": access, "from": range.from.map(show), "to": range.to.map(show) });
    (object, format!("{access}{}", range.text()))
}

/// End all of a stream's grants to a user or a group
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole cloud revoke pulse bob

Later readings go under a new key, so back up the key file afterwards.")]
pub(super) struct Revoke {
    #[command(flatten)]
    whom: Whom,
}

impl Task for Revoke {
    fn run(self, session: &mut Session, printer: Printer) -> Result<()> {
        let (Whom { stream, user, .. }, grantee) = (&self.whom, self.whom.grantee(session)?);
        let revoked = session.client.revoke_all(stream, grantee.clone())?;
        if revoked == 0 {
            // A repeat succeeds, but a mistyped name must not.
            match &grantee {
                Grantee::Group { group } => drop(session.client.members(group)?),
                _ => drop(session.directory.lookup(user)?),
            }
            warn(format!("{user:?} held no grant for {stream:?}"));
        }
        for grant in session.client.grants(stream)? {
            if let (Grantee::User { .. }, Grantee::Group { group }) = (&grantee, grant.grantee())
                && session.client.members(group).map_or(true, |members| members.contains(user))
            {
                warn(format!("{user:?} may still read {stream:?} in the group {:?}", group.name()));
            }
        }
        let advice = if revoked > 0 { " Back up the key file, which has a new key." } else { "" };
        let text = format!("Revoked {}.{advice}", counted(revoked as u64, "grant"));
        printer.print(json!({ "revoked": revoked }), text)
    }
}

/// Declare buckets complete, which opens them to grants of aggregates
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole cloud close pulse --from 2024-05-06 --to 2024-05-07

A closed bucket's sum never changes, whatever is uploaded or deleted later. A bucket with too few
readings stays open.")]
pub(super) struct Close {
    /// The stream's name
    stream: String,
    /// The start of the first bucket, in ISO 8601
    #[arg(long, value_name = "TIME", value_parser = times::parse)]
    from: i64,
    /// The end of the last bucket
    #[arg(long, value_name = "TIME", value_parser = times::parse)]
    to: i64,
}

impl Task for Close {
    fn run(self, session: &mut Session, printer: Printer) -> Result<()> {
        let range = Range { from: Some(self.from), to: Some(self.to) };
        check_buckets(session, &self.stream, range, true)?;
        let spinner = progress::spinner("closing");
        let closed = session.client.close_buckets(&self.stream, self.from..self.to)?;
        drop(spinner);
        let text = format!("The stream has {}{}.", counted(closed, "closed bucket"), range.text());
        printer.print(json!({ "closed": closed }), text)
    }
}

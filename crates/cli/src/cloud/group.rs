//! `keyhole cloud group`.

use phe_cloud::{Admission, Group, IdentityProvider};
use platform::console::{Result, warn};
use serde_json::json;

use super::connection::{Connected, Session, Task};
use crate::printer::Printer;

/// Keep a group of users, so that one grant serves them all
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole cloud group create runners
  keyhole cloud group add runners bob carol
  keyhole cloud grant pulse runners --group")]
pub(super) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Create(Connected<Create>),
    Add(Connected<Add>),
    Remove(Connected<Remove>),
    Leave(Connected<Leave>),
    Members(Connected<Members>),
    Follow(Connected<Follow>),
}

impl Arguments {
    pub(super) fn run(self, printer: Printer) -> Result<()> {
        match self.command {
            Command::Create(create) => create.run(printer),
            Command::Add(add) => add.run(printer),
            Command::Remove(remove) => remove.run(printer),
            Command::Leave(leave) => leave.run(printer),
            Command::Members(members) => members.run(printer),
            Command::Follow(follow) => follow.run(printer),
        }
    }
}

// No doc comment, which clap would take for the description of the command.
#[derive(clap::Args)]
struct Which {
    /// The group's name
    group: String,
    /// The user who founded it, if it wasn't you
    #[arg(long, value_name = "NAME")]
    initiator: Option<String>,
}

impl Which {
    fn group(&self, session: &Session) -> Result<Group> {
        Ok(Group::new(self.initiator.as_ref().unwrap_or(&session.name), &self.group)?)
    }
}

fn print_members(session: &mut Session, group: &Group, printer: Printer) -> Result<()> {
    let members = session.client.members(group)?;
    let unconfirmed = session.client.unconfirmed_members(group)?;
    for name in &unconfirmed {
        warn(format!(
            "the directory doesn't confirm the member {name:?}; \
             the group can't replace its key until its initiator removes them"
        ));
    }
    let text = format!("The members of {:?} are {members:?}.", group.name());
    printer.print(json!({ "members": members, "unconfirmed": unconfirmed }), text)
}

/// Found a group whose only member is you
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole cloud group create runners")]
struct Create {
    /// The group's name, which the server learns
    group: String,
    /// Let every member add others. By default only you may
    #[arg(long)]
    members_may_add: bool,
}

impl Task for Create {
    fn run(self, session: &mut Session, printer: Printer) -> Result<()> {
        let rule =
            if self.members_may_add { Admission::AnyMember } else { Admission::InitiatorOnly };
        let group = session.client.create_group(&self.group, rule)?;
        print_members(session, &group, printer)
    }
}

/// Add users, who can then read all that is shared with the group
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole cloud group add runners bob carol")]
struct Add {
    #[command(flatten)]
    which: Which,
    /// The users' names
    #[arg(value_name = "USER", required = true)]
    users: Vec<String>,
}

impl Task for Add {
    fn run(self, session: &mut Session, printer: Printer) -> Result<()> {
        let group = self.which.group(session)?;
        // With one mistyped name, nobody is added.
        self.users.iter().try_for_each(|user| session.directory.lookup(user).map(drop))?;
        self.users.iter().try_for_each(|user| session.client.admit(&group, user))?;
        print_members(session, &group, printer)
    }
}

/// As the group's initiator, take a member out and replace the group's key
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole cloud group remove runners bob")]
struct Remove {
    #[command(flatten)]
    which: Which,
    /// The member's name
    user: String,
}

impl Task for Remove {
    fn run(self, session: &mut Session, printer: Printer) -> Result<()> {
        let group = self.which.group(session)?;
        if !session.client.remove_member(&group, &self.user)? {
            // A repeat succeeds, but a mistyped name must not.
            session.directory.lookup(&self.user)?;
            warn(format!("{:?} was not a member", self.user));
        }
        print_members(session, &group, printer)
    }
}

/// Revoke your grants to a group, and leave it
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole cloud group leave runners --initiator alice")]
struct Leave {
    #[command(flatten)]
    which: Which,
}

impl Task for Leave {
    fn run(self, session: &mut Session, printer: Printer) -> Result<()> {
        let group = self.which.group(session)?;
        session.client.leave_group(&group)?;
        print_members(session, &group, printer)
    }
}

/// List a group's members
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole cloud group members runners --initiator alice")]
struct Members {
    #[command(flatten)]
    which: Which,
}

impl Task for Members {
    fn run(self, session: &mut Session, printer: Printer) -> Result<()> {
        let group = self.which.group(session)?;
        print_members(session, &group, printer)
    }
}

/// Move your grants to their groups' newest keys. Adding readings to a stream does this too
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole cloud group follow")]
struct Follow {}

impl Task for Follow {
    fn run(self, Session { client, .. }: &mut Session, printer: Printer) -> Result<()> {
        let streams = client.streams();
        streams.iter().try_for_each(|stream| client.follow_groups(stream))?;
        let text =
            "Your grants follow their groups. Back up the key file, which may have new keys.";
        printer.print(json!({ "streams": streams }), text)
    }
}

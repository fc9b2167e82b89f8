//! `keyhole cloud`, and the `user` and `directory` commands that come before it.

mod connection;
pub(crate) mod directory;
mod grants;
mod group;
mod queries;
mod server;
mod streams;
mod times;
mod upload;
pub(crate) mod user;

use platform::console::Result;

use self::connection::Connected;
use crate::printer::Printer;

/// Store, sum and share time series in a server that holds no key
#[derive(clap::Args)]
#[command(after_help = "Example:
  export KEYHOLE_SERVER=https://cloud.example KEYHOLE_KEYS=alice.keys
  export KEYHOLE_DIRECTORY=users.directory KEYHOLE_OPERATOR=operator.public
  keyhole cloud upload pulse pulse.csv --time Time --value Value
  keyhole cloud grant pulse bob

Make the files with `keyhole user` and `keyhole directory`.")]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Serve(server::Serve),
    Upload(Connected<upload::Upload>),
    Sum(Connected<queries::Sum>),
    Readings(Connected<queries::Readings>),
    Buckets(Connected<queries::Buckets>),
    Grant(Connected<grants::Grant>),
    Revoke(Connected<grants::Revoke>),
    Close(Connected<grants::Close>),
    List(Connected<streams::List>),
    Delete(Connected<streams::Delete>),
    Rekey(Connected<streams::Rekey>),
    Recover(Connected<streams::Recover>),
    Group(group::Arguments),
    Backup(server::Backup),
}

pub(crate) fn run(arguments: Arguments, printer: Printer) -> Result<()> {
    match arguments.command {
        Command::Serve(serve) => serve.run(printer),
        Command::Upload(upload) => upload.run(printer),
        Command::Sum(sum) => sum.run(printer),
        Command::Readings(readings) => readings.run(printer),
        Command::Buckets(buckets) => buckets.run(printer),
        Command::Grant(grant) => grant.run(printer),
        Command::Revoke(revoke) => revoke.run(printer),
        Command::Close(close) => close.run(printer),
        Command::List(list) => list.run(printer),
        Command::Delete(delete) => delete.run(printer),
        Command::Rekey(rekey) => rekey.run(printer),
        Command::Recover(recover) => recover.run(printer),
        Command::Group(group) => group.run(printer),
        Command::Backup(backup) => backup.run(printer),
    }
}

//! `keyhole cloud sum`, `readings` and `buckets`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use files::Decimal;
use phe_cloud::{Access, Bucket, Client, Shared, Source};
use platform::console::{InFile, Result};
use serde_json::json;

use super::connection::{Session, Task};
use super::times::{Range, show};
use crate::failure::Refused;
use crate::output::Replace;
use crate::printer::{Printer, counted};
use crate::progress;

/// How many readings are in memory at once.
const WINDOW: usize = 8192;

// No doc comment, which clap would take for the description of the command.
#[derive(clap::Args)]
struct Query {
    /// The stream's name
    stream: String,
    /// The user who shared it, if it isn't your own
    #[arg(long, value_name = "NAME")]
    owner: Option<String>,
    #[command(flatten)]
    range: Range,
}

impl Query {
    /// The grant to ask under, with the first of these kinds of access that there is. `None` for the
    /// owner.
    fn grant(&self, session: &mut Session, kinds: &[Access]) -> Result<Option<Shared>> {
        let (stream, range) = (&self.stream, self.range.checked()?);
        let Some(owner) = self.owner.as_ref().filter(|owner| **owner != session.name) else {
            return Ok(None);
        };
        for &access in kinds {
            if let Some(grant) = session.client.shared_stream(owner, stream, access, range)? {
                range.check_whole_buckets(grant.grid())?;
                return Ok(Some(grant));
            }
        }
        let what = match kinds {
            [Access::Readings] => "the readings of ",
            [Access::Aggregates] => "the buckets of ",
            _ => "",
        };
        let (user, range) = (&session.name, range.text());
        let cause = format!("{user:?} holds no grant from {owner:?} for {what}{stream:?}{range}");
        Err(Refused(format!("{cause}; it was never given, or has been revoked")).into())
    }

    fn source<'a>(&'a self, grant: Option<&'a Shared>) -> Source<'a> {
        grant.map_or(Source::Own(&self.stream), Source::Shared)
    }

    fn decimals(&self, client: &Client, grant: Option<&Shared>) -> Result<u32> {
        match grant {
            Some(grant) => Ok(grant.decimals()),
            None => Ok(client.stream_options(&self.stream)?.decimals()),
        }
    }

    /// The range, with an open end filled in from the grant.
    fn covered(&self, grant: Option<&Shared>) -> Range {
        let granted = grant.map_or(self.range, |grant| grant.range().into());
        Range { from: self.range.from.or(granted.from), to: self.range.to.or(granted.to) }
    }
}

/// Print the count and the exact sum of a stream's readings
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole cloud sum pulse --owner alice --from 2024-05-06 --to 2024-05-07

Under a grant, an open end is the grant's. A grant of aggregates covers only closed buckets.")]
pub(super) struct Sum {
    #[command(flatten)]
    query: Query,
}

impl Task for Sum {
    fn run(self, session: &mut Session, printer: Printer) -> Result<()> {
        let Self { query } = self;
        let grant = query.grant(session, &[Access::Readings, Access::Aggregates])?;
        let (client, grant) = (&mut session.client, grant.as_ref());
        let of_buckets = grant.is_some_and(|grant| grant.access() == Access::Aggregates);
        let spinner = progress::spinner("summing");
        let parts = if of_buckets {
            let buckets = client.closed_buckets(query.source(grant), query.range)?;
            buckets.iter().map(Bucket::summary).collect()
        } else {
            vec![client.sum(query.source(grant), query.range)?]
        };
        drop(spinner);
        let count: u64 = parts.iter().map(|part| part.count()).sum();
        let sum = parts.iter().map(|part| part.sum()).sum();
        let (sum, range) =
            (Decimal::new(sum, query.decimals(client, grant)?), query.covered(grant));

        // Written by hand, since a JSON library's numbers would round the sum.
        let mut fields = format!(r#""count": {count}, "sum": {sum}"#);
        let mut text =
            format!("The sum of {}{} is {sum}.", counted(count, "reading"), range.text());
        for (name, time) in [("from", range.from), ("to", range.to)] {
            fields.extend(time.map(|time| format!(r#", "{name}": "{}""#, show(time))));
        }
        if of_buckets {
            fields += &format!(r#", "closed_buckets": {}"#, parts.len());
            text += &format!(
                " The grant covers only {}.",
                counted(parts.len() as u64, "closed bucket")
            );
        }
        printer.print(format!("{{{fields}}}"), text)
    }
}

/// Print each closed bucket's count and sum, as CSV
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole cloud buckets pulse --owner alice --from 2024-05-06")]
pub(super) struct Buckets {
    #[command(flatten)]
    query: Query,
}

impl Task for Buckets {
    fn run(self, session: &mut Session, printer: Printer) -> Result<()> {
        let Self { query } = self;
        let grant = query.grant(session, &[Access::Aggregates])?;
        if grant.is_none() {
            query
                .range
                .check_whole_buckets(session.client.stream_options(&query.stream)?.grid())?;
        }
        let spinner = progress::spinner("decrypting");
        let buckets = session.client.closed_buckets(query.source(grant.as_ref()), query.range)?;
        drop(spinner);
        let (mut objects, mut lines) = (Vec::new(), vec!["start,count,sum".to_owned()]);
        for bucket in buckets {
            let (start, summary) = (show(bucket.start()), bucket.summary());
            let (count, sum) = (summary.count(), Decimal::new(summary.sum(), summary.decimals()));
            objects.push(format!(r#"{{"start": "{start}", "count": {count}, "sum": {sum}}}"#));
            lines.push(format!("{start},{count},{sum}"));
        }
        printer.print(format!(r#"{{"buckets": [{}]}}"#, objects.join(", ")), lines.join("\n"))
    }
}

/// Print a stream's readings in order of time, as CSV
#[derive(clap::Args)]
#[command(after_help = "Example:
  keyhole cloud readings pulse --from 2024-05-06 --out pulse.csv")]
pub(super) struct Readings {
    #[command(flatten)]
    query: Query,
    /// Write them to this file, which only you can read
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    replace: Replace,
}

impl Task for Readings {
    fn run(self, session: &mut Session, printer: Printer) -> Result<()> {
        let Some(path) = &self.out else {
            let stdout = Path::new("standard output");
            return self.write(session, io::stdout().lock(), stdout, printer.json).map(drop);
        };
        let mut output = self.replace.secret(path, &session.files.each_ref().map(|it| &**it))?;
        let count = self.write(session, &mut output, path, false)?;
        output.finish()?;
        printer.print(json!({ "count": count }), format!("Wrote {}.", counted(count, "reading")))
    }
}

impl Readings {
    /// Fetches and writes a window at a time, and gives the number of readings.
    fn write(
        &self,
        session: &mut Session,
        mut to: impl Write,
        name: &Path,
        json: bool,
    ) -> Result<u64> {
        let grant = self.query.grant(session, &[Access::Readings])?;
        let (client, source) = (&mut session.client, self.query.source(grant.as_ref()));
        let (decimals, mut range) =
            (self.query.decimals(client, grant.as_ref())?, self.query.range);
        let bar = progress::bar(Some(client.count(source, range)?), "readings");
        let mut count = 0;
        let mut text = String::from(if json { r#"{"readings": ["# } else { "time,value\n" });
        loop {
            let readings = client.first_readings(source, range, WINDOW)?;
            for reading in &readings {
                let time = show(reading.time());
                let value = Decimal::new(reading.value().into(), decimals);
                let comma = if count == 0 { "" } else { ", " };
                text += &match json {
                    true => format!(r#"{comma}{{"time": "{time}", "value": {value}}}"#),
                    false => format!("{time},{value}\n"),
                };
                count += 1;
            }
            let last = readings.last().filter(|_| readings.len() >= WINDOW);
            range.from = last.and_then(|last| last.time().checked_add(1));
            if json && range.from.is_none() {
                text += &format!("], \"count\": {count}}}\n");
            }
            match bar.suspend(|| to.write_all(text.as_bytes()).and_then(|()| to.flush())) {
                // The reader, such as `head`, has gone.
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return Ok(count),
                written => written.in_file(name)?,
            }
            if range.from.is_none() {
                return Ok(count);
            }
            text.clear();
            bar.set_position(count);
        }
    }
}

//! An operator, a server and its users, who share only cards and the signed directory.

use std::fmt::Write;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::Value;

use crate::party::Party;

pub(super) const UPLOAD: &str = "cloud upload pulse pulse.csv --time Time --value Value";

pub(super) struct Site {
    process: Option<Child>,
    pub(super) operator: Party,
    /// The server's machine.
    pub(super) host: Party,
    pub(super) url: String,
}

impl Site {
    /// Each user's key file is `own.keys`.
    pub(super) fn with_users<const N: usize>(names: [&str; N]) -> (Self, [Party; N]) {
        let (operator, host, mut cards) = (Party::new(), Party::new(), String::new());
        let mut users = names.map(|name| {
            let user = Party::new();
            user.ok(&format!("user new {name} --keys own.keys --card {name}.card"));
            user.send(&format!("{name}.card"), &operator);
            write!(cards, " {name}.card").unwrap();
            user
        });
        operator.ok("directory new --secret operator.secret --operator operator.public");
        operator.ok(&format!("directory sign{cards} --secret operator.secret --out users"));
        for party in users.iter().chain([&host]) {
            operator.send("users", party);
            operator.send("operator.public", party);
        }
        for user in &mut users {
            user.set("KEYHOLE_KEYS", "own.keys");
            user.set("KEYHOLE_DIRECTORY", "users");
            user.set("KEYHOLE_OPERATOR", "operator.public");
        }
        let mut site = Self { process: None, operator, host, url: String::new() };
        site.serve("cloud.db", &mut users);
        (site, users)
    }

    /// Starts a server in place of any that runs, and tells the users where it is.
    pub(super) fn serve<'a>(
        &mut self,
        database: &str,
        users: impl IntoIterator<Item = &'a mut Party>,
    ) {
        self.stop();
        let flags = "--listen 127.0.0.1:0 --directory users --operator operator.public --json";
        let mut command = self.host.command(&format!("cloud serve --database {database} {flags}"));
        let process = self.process.insert(command.stderr(Stdio::null()).spawn().unwrap());
        let line = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        self.url = serde_json::from_str::<Value>(&line).unwrap()["url"].as_str().unwrap().into();
        users.into_iter().for_each(|user| user.set("KEYHOLE_SERVER", &self.url));
    }

    fn stop(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.kill().unwrap();
            process.wait().unwrap();
        }
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.stop();
    }
}

fn pulse(minute: i64) -> i64 {
    58 + minute * 37 % 61
}

/// A watch's export, with a reading every 5 minutes of 6 May 2024.
pub(super) fn export(minutes: std::ops::Range<i64>) -> String {
    let row = |m: i64| format!("7,2024-05-06 {:02}:{:02}:00,{}\r\n", m / 60, m % 60, pulse(m));
    "Id,Time,Value\r\n".to_owned() + &minutes.step_by(5).map(row).collect::<String>()
}

/// The count and the sum of that export, in plaintext.
pub(super) fn expected(minutes: std::ops::Range<i64>) -> (i64, i64) {
    minutes.step_by(5).fold((0, 0), |(count, sum), minute| (count + 1, sum + pulse(minute)))
}

#[track_caller]
pub(super) fn sum(user: &Party, flags: &str) -> (i64, i64) {
    let found = user.json(&format!("cloud sum pulse {flags}"));
    (found["count"].as_i64().unwrap(), found["sum"].as_i64().unwrap())
}

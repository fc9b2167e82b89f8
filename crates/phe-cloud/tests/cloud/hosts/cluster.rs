//! A PostgreSQL of one test's own, on a socket in a temporary folder.

use std::fs;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use phe_cloud::testing::database::Database;
use tempfile::TempDir;

use super::provided;

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65534;

pub(super) struct Cluster {
    folder: TempDir,
    pub(super) port: u16,
    frozen: Vec<String>,
}

/// Gives a file or a folder to the user whom PostgreSQL runs as.
pub(super) fn hand_over(path: &Path) {
    if fs::metadata(path).unwrap().uid() == 0 {
        chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
    }
}

impl Cluster {
    fn empty() -> Self {
        let folder = tempfile::tempdir().unwrap();
        hand_over(folder.path());
        Self { folder, port: 5432, frozen: Vec::new() }
    }

    pub(super) fn start() -> Self {
        let cluster = Self::empty();
        cluster.run("initdb", "-D data -U keyhole -A trust --no-locale --no-sync");
        cluster.launch("");
        cluster
    }

    pub(super) fn standby(&self) -> Self {
        let standby = Self::empty();
        standby.run("pg_basebackup", &format!("-D data -R -N -c fast -d {}", self.url()));
        standby.launch("");
        standby
    }

    /// Starts it, with these lines added to its settings.
    pub(super) fn launch(&self, settings: &str) {
        let (file, folder) = (self.path("data/postgresql.conf"), self.folder.path().display());
        let own =
            format!("listen_addresses = ''\nunix_socket_directories = '{folder}'\nfsync = off");
        fs::write(file, format!("{own}\nport = {}\n{settings}", self.port)).unwrap();
        self.run("pg_ctl", "-D data -l log start");
    }

    pub(super) fn stop(&self) {
        self.run("pg_ctl", "-D data -m fast stop");
    }

    pub(super) fn path(&self, file: &str) -> PathBuf {
        self.folder.path().join(file)
    }

    pub(super) fn host(&self) -> String {
        format!("host={}", self.folder.path().display())
    }

    pub(super) fn url_of(&self, database: &str) -> String {
        format!("postgres:///{database}?user=keyhole&port={}&{}", self.port, self.host())
    }

    pub(super) fn url(&self) -> String {
        self.url_of("postgres")
    }

    pub(super) fn database(&self) -> Database {
        Database { name: self.url() }
    }

    /// A program that runs in the cluster's folder, as its user.
    pub(super) fn command(&self, program: impl AsRef<Path>) -> Command {
        let (mut command, owner) =
            (Command::new(program.as_ref()), fs::metadata(&self.folder).unwrap());
        command.current_dir(&self.folder).uid(owner.uid()).gid(owner.gid());
        command
    }

    fn tool(&self, name: &str, arguments: &str) -> Command {
        let mut command = self.command(provided("KEYHOLE_TEST_POSTGRES_BIN").join(name));
        command.args(arguments.split(' '));
        command
    }

    #[track_caller]
    pub(super) fn run(&self, tool: &str, arguments: &str) {
        let output = self.tool(tool, arguments).output().unwrap();
        assert!(output.status.success(), "{output:?}\n{:?}", fs::read_to_string(self.path("log")));
    }

    /// Stops its processes. Their kernel goes on accepting connections and answering keepalives.
    pub(super) fn freeze(&mut self) {
        let pids = self
            .database()
            .query("SELECT pid::bigint FROM pg_stat_activity WHERE pid <> pg_backend_pid()");
        let pids =
            pids.iter().map(|row| i64::from_be_bytes(row[0][..].try_into().unwrap()).to_string());
        let postmaster = fs::read_to_string(self.path("data/postmaster.pid")).unwrap();
        self.frozen = postmaster.lines().take(1).map(String::from).chain(pids).collect();
        self.signal("STOP");
    }

    pub(super) fn thaw(&mut self) {
        self.signal("CONT");
        self.frozen.clear();
    }

    fn signal(&self, name: &str) {
        // Some of them may have exited since they were listed.
        let kill = format!("kill -{name} {}", self.frozen.join(" "));
        self.command("sh").args(["-c", &kill]).output().unwrap();
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if !self.frozen.is_empty() {
            self.thaw();
        }
        let _ = self.tool("pg_ctl", "-D data -m immediate stop").output();
    }
}

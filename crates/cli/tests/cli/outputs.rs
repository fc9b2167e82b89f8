//! The rules for the files that commands write, shown with the inner-product commands.

use crate::inner_product::{SETUP, owner};
use crate::party::Party;

const FLAGS: &str = "--length 2 --max-x 9 --max-y 9 --scheme curve";

fn with_rows() -> Party {
    let owner = owner(FLAGS);
    owner.write("x.csv", "1,2\n");
    owner
}

#[test]
fn nothing_is_overwritten_without_replace() {
    let owner = with_rows();
    let master = owner.read("master.key");
    owner.fails(2, &format!("{SETUP} {FLAGS}"), &["master.key", "--replace"]);
    owner.fails(2, &format!("setup --master new --public public.key {FLAGS}"), &["public.key"]);
    // It is refused before any of the budget is spent.
    owner.write("old", "precious");
    owner.fails(2, "keygen x.csv --master master.key --out old", &["old", "--replace"]);
    owner.fails(2, "keygen x.csv --master master.key --out absent/y.key", &["absent/y.key"]);
    owner.fails(2, "encrypt absent.csv --key public.key --out old --replace", &["absent.csv"]);
    assert_eq!((owner.read("master.key"), owner.read("old")), (master.clone(), "precious".into()));

    owner.ok("encrypt x.csv --key public.key --out old --replace");
    assert_eq!(owner.json("inspect old")["rows"], 1);
    owner.ok(&format!("{SETUP} {FLAGS} --replace"));
    assert_ne!(owner.read("master.key"), master);
}

#[test]
fn a_command_never_replaces_its_own_files_or_a_folder() {
    let owner = with_rows();
    std::fs::create_dir(owner.path("folder")).unwrap();
    for command in [
        "keygen x.csv --master master.key --out master.key",
        "encrypt x.csv --key public.key --out folder/../x.csv",
        &format!("setup --master both --public ./both {FLAGS}"),
    ] {
        owner.fails(2, &format!("{command} --replace"), &["for something else"]);
    }
    owner.fails(2, "encrypt x.csv --key public.key --out folder --replace", &["not a file"]);
    owner.fails(2, "encrypt x.csv --key public.key --out new/", &["names a folder"]);
    owner.fails(2, "encrypt x.csv --key public.key --out -", &["standard output"]);
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("master.key", owner.path("link")).unwrap();
        let command = "keygen x.csv --master master.key --out link --replace";
        owner.fails(2, command, &["for something else"]);
    }
}

#[test]
#[cfg(unix)]
fn secrets_are_for_their_owner_only() {
    use std::os::unix::fs::PermissionsExt;

    let owner = with_rows();
    let mode = |name| owner.path(name).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(mode("master.key"), 0o600);
    owner.ok("encrypt x.csv --key public.key --out x.enc");
    owner.ok("keygen x.csv --master master.key --out y.key");
    owner.ok("decrypt x.enc --key y.key --out r.csv");
    assert_eq!(["master.key", "y.key", "r.csv"].map(mode), [0o600; 3]);
    assert_eq!(["public.key", "x.enc"].map(mode), [mode("x.csv"); 2]);
}

#[test]
#[cfg(unix)]
fn an_interrupted_command_leaves_no_file() {
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Command, Stdio};

    let owner = with_rows();
    let before = owner.files();
    for (name, signal) in [("INT", 2), ("TERM", 15)] {
        // It starts its output, and then waits for rows that never come.
        let mut command = owner.command("encrypt /dev/stdin --key public.key --out x.enc");
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        let _input = child.stdin.take();
        while owner.files() == before {
            assert_eq!(child.try_wait().unwrap(), None);
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        let kill = format!("kill -s {name} {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert_eq!(owner.files(), before);
    }
}

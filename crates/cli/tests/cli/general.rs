//! What holds for every command.

use crate::party::Party;

/// Every command and group, as the words after `keyhole`, with its help.
fn helps(party: &Party, command: &str) -> Vec<(String, String)> {
    let help = party.ok(&format!("{command} --help"));
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let mut all: Vec<_> = (listed.take_while(|line| !line.is_empty()))
        .filter(|line| !line.starts_with("   "))
        .map(|line| line.split_whitespace().next().unwrap())
        .filter(|name| *name != "help")
        .flat_map(|name| helps(party, format!("{command} {name}").trim()))
        .collect();
    all.push((command.to_owned(), help));
    all
}

#[test]
fn every_help_has_an_example_whose_flags_exist() {
    let helps = helps(&Party::new(), "");
    assert!(helps.iter().any(|(command, _)| command == "completions"));
    for (command, help) in &helps {
        let (reference, example) =
            help.split_once("\nExample").unwrap_or_else(|| panic!("`{command}` has no example"));
        let (example, start) = (example.replace("\\\n", " "), format!("keyhole {command}"));
        let own: Vec<_> = example.lines().filter(|line| line.contains(&start)).collect();
        assert!(!own.is_empty(), "the example of `{command}` doesn't run it");
        // A group's example has the flags of its commands.
        if !reference.contains("\nCommands:") {
            let words = own.iter().flat_map(|line| line.split_whitespace());
            for flag in words.filter(|word| word.starts_with("--")) {
                let flag = flag.split('=').next().unwrap();
                let listed = reference.split_whitespace().any(|word| word == flag);
                assert!(listed, "`{command}` has no {flag}");
            }
        }
    }
}

#[test]
fn a_wrong_argument_gets_one_line() {
    let party = Party::new();
    party.fails(2, "completion bash", &["'completion'", "'completions'"]);
    party.fails(2, "completions", &["required", "<SHELL>"]);
    party.fails(2, "completions dos --json", &["'dos'", "bash"]);
    party.fails(2, "completions bash --colour", &["'--colour'"]);
    assert!(party.ok("--version").starts_with("keyhole "));
}

#[test]
fn a_mistyped_backend_is_reported() {
    let mut party = Party::new();
    party.set("KEYHOLE_BACKEND", "avx3");
    party.fails(2, "completions bash", &["KEYHOLE_BACKEND"]);
}

#[test]
fn completions_name_the_commands() {
    let party = Party::new();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = party.ok(&format!("completions {shell}"));
        assert!(script.contains("completions") && script.contains("json"), "{shell}");
        let object = party.json(&format!("completions {shell}"));
        assert_eq!(object["script"].as_str().unwrap().trim(), script.trim());
    }
}

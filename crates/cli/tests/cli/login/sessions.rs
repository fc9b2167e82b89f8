//! Enrolling and logging in.

use super::captures::{face, iris, npy};
use super::site::*;
use crate::party::Party;

#[test]
fn an_invited_device_gets_a_token_for_its_account() {
    let site = Site::new();
    let (alice, thief) = (site.invite("alice"), Party::new());
    alice.send("invitation", &thief);
    alice.write("again.json", iris(1, 1));
    alice.ok(&site.at(&format!("{ENROL} again.json")));
    let claims = site.accepts(&alice, "probe.json");
    assert_eq!(claims["sub"], "alice");
    let lifetime = claims["exp"].as_u64().unwrap() - claims["iat"].as_u64().unwrap();
    assert!((1..=3600).contains(&lifetime));
    let text = alice.ok(&site.at("login try probe.json --device device"));
    assert!(text.lines().last().unwrap().starts_with("eyJ"), "{text}");
    site.denies(&alice, "stranger.json", 1, "rejected");

    thief.write("eye.json", iris(2, 0));
    let ran = thief.run(&site.at(ENROL));
    assert!(ran.status == Some(4) && ran.stderr.contains("used"), "{ran:?}");
    assert_eq!(site.operate("devices alice")["devices"].as_array().unwrap().len(), 1);
}

#[cfg(unix)]
#[test]
fn only_their_owner_can_read_the_secrets() {
    use std::os::unix::fs::PermissionsExt;

    let site = Site::new();
    let (alice, operator) = (site.enrol("alice", "phone"), &site.operator);
    let secrets = ["operator", "keys", "invitation"].map(|name| operator.path(name));
    for path in secrets.into_iter().chain([alice.path("device")]) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
}

#[test]
fn a_deployment_for_faces_takes_embeddings_and_no_iris() {
    let operator = Party::new();
    operator.write("mean.npy", npy(&[0.01; 128]));
    let site = Site::start(operator, "--embedding 128 --threshold 0.5 --mean mean.npy");
    let alice = site.invite("alice");
    for (name, person, take, length) in
        [("face", 1, 0, 128), ("probe", 1, 1, 128), ("stranger", 2, 0, 128), ("long", 1, 1, 256)]
    {
        alice.write(&format!("{name}.npy"), npy(&face(person, take, length)));
    }
    alice.fails(2, &site.at(ENROL), &["eye.json", "iris"]);
    alice.ok(&site.at(&ENROL.replace("eye.json", "face.npy")));
    site.accepts(&alice, "probe.npy");
    site.denies(&alice, "stranger.npy", 1, "rejected");
    alice.fails(2, &site.at("login try long.npy --device device"), &["long.npy", "256", "128"]);
}

#[test]
fn logins_at_once_on_one_device_take_turns_and_a_copy_is_noticed() {
    let site = Site::new();
    let (alice, copy) = (site.enrol("alice", "phone"), Party::new());
    send_folder(&alice, "device", &copy);
    alice.send("probe.json", &copy);
    let line = site.at("login try probe.json --device device");
    for login in [(); 4].map(|()| alice.command(&line).spawn().unwrap()) {
        let output = login.wait_with_output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
    let copied = || site.operate("devices alice")["devices"][0]["last_copied"].clone();
    assert!(copied().is_null());
    site.denies(&copy, "probe.json", 3, "copied");
    let text = site.operator.ok(&site.at("login devices alice --operator operator"));
    assert!(text.contains(&format!("a copy at {}", copied().as_str().unwrap())), "{text}");
}

#[test]
fn the_daily_limit_is_a_refusal_and_not_a_verdict() {
    let mut site = Site::new();
    site.serve("--database login.db --logins-per-day 1");
    let alice = site.enrol("alice", "phone");
    site.accepts(&alice, "probe.json");
    alice.fails(4, &site.at("login try probe.json --device device --json"), &[&site.url]);
}

#[test]
fn https_works_only_with_the_servers_own_authority() {
    let mut site = Site::new();
    let alice = site.invite("alice");
    site.host.certify(&alice);
    site.serve("--database login.db --tls-cert chain.pem --tls-key key.pem");
    assert!(site.url.starts_with("https://"));
    alice.ok(&site.at(&format!("{ENROL} --server-ca chain.pem")));
    alice.fails(4, &site.at("login try probe.json --device device"), &["certificate"]);
    assert_eq!(site.accepts(&alice, "probe.json --server-ca chain.pem")["sub"], "alice");
}

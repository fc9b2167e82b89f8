//! Backups, and reaching a server.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::mpsc;
use std::thread;

use super::site::*;

#[test]
fn after_a_restore_the_owner_recovers_a_revocation_and_uploads_again() {
    let (mut site, [mut alice, mut bob]) = Site::with_users(["alice", "bob"]);
    alice.write("pulse.csv", export(0..30));
    alice.ok(UPLOAD);
    alice.ok("cloud grant pulse bob");
    let backup = "cloud backup --database cloud.db --out backup.db";
    site.host.ok(backup);
    site.host.fails(2, backup, &["backup.db", "--replace"]);
    site.host.json(&format!("{backup} --replace"));
    site.host.fails(2, "cloud backup --database cloud.db --out cloud.db --replace", &["cloud.db"]);
    site.host.fails(2, "cloud backup --database absent.db --out b.db", &["absent.db"]);
    site.host.fails(2, "cloud backup --database users --out b.db", &["users"]);
    alice.ok("cloud revoke pulse bob");
    alice.ok("cloud rekey pulse --epoch 0");
    alice.write("pulse.csv", export(0..60));
    alice.ok(UPLOAD);

    site.serve("backup.db", [&mut alice, &mut bob]);
    assert_eq!(sum(&bob, "--owner alice"), expected(0..30));
    for line in ["cloud sum pulse", "cloud revoke pulse bob", UPLOAD] {
        alice.fails(4, line, &["`keyhole cloud recover`"]);
    }
    alice.ok("cloud recover");
    bob.fails(4, "cloud sum pulse --owner alice", &["no grant"]);
    assert_eq!(alice.json(UPLOAD)["added"], 6);
    assert_eq!(sum(&alice, ""), expected(0..60));
}

/// A forward proxy that leads every tunnel to `server`, and reports each request for one.
fn forward_proxy(server: String) -> (String, mpsc::Receiver<String>) {
    let (listener, (report, reports)) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let url = format!("http://{}", listener.local_addr().unwrap());
    let pipe = |from: &TcpStream, to: &TcpStream| {
        let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
        thread::spawn(move || {
            io::copy(&mut from, &mut to).and_then(|_| to.shutdown(Shutdown::Write))
        });
    };
    thread::spawn(move || {
        for mut client in listener.incoming().map(Result::unwrap) {
            let lines = BufReader::new(&client).lines().map(Result::unwrap);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            report.send(head[0].clone()).unwrap();
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
            let server = TcpStream::connect(&server).unwrap();
            pipe(&client, &server);
            pipe(&server, &client);
        }
    });
    (url, reports)
}

#[test]
fn a_proxy_from_the_environment_serves_all_but_loopback() {
    let (site, [mut alice]) = Site::with_users(["alice"]);
    let (proxy, reports) = forward_proxy(site.url.replace("http://", ""));
    for name in ["ALL_PROXY", "all_proxy", "NO_PROXY", "no_proxy"] {
        alice.set(name, "");
    }
    alice.set("HTTPS_PROXY", &proxy);
    alice.ok("cloud list");
    assert!(reports.try_recv().is_err());
    // Only the proxy above gives this name a meaning.
    let line = "cloud list --server http://cloud.invalid";
    alice.fails(2, line, &["plain HTTP"]);
    alice.ok(&format!("{line} --allow-plain-http"));
    assert_eq!(reports.try_recv().unwrap(), "CONNECT cloud.invalid:80 HTTP/1.1");
}

#[test]
fn a_server_that_hangs_up_or_does_not_know_the_user_exits_with_4() {
    let (_site, [alice]) = Site::with_users(["alice"]);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || listener.incoming().for_each(drop));
    alice.fails(
        4,
        &format!("cloud list --server http://{address}"),
        &[&address, "can't be reached"],
    );
    alice.ok("user new eve --keys eve.keys --card eve.card");
    alice.fails(4, "cloud list --owner alice --keys eve.keys", &["not in this cloud's directory"]);
}

#[test]
fn https_works_only_with_the_servers_own_authority() {
    let (mut site, [mut alice]) = Site::with_users(["alice"]);
    site.host.certify(&alice);
    site.serve("cloud.db --tls-cert chain.pem --tls-key key.pem", [&mut alice]);
    assert!(site.url.starts_with("https://"));
    alice.fails(4, "cloud list", &["certificate"]);
    alice.set("KEYHOLE_SERVER_CA", "chain.pem");
    alice.write("pulse.csv", export(0..10));
    alice.ok(UPLOAD);
    assert_eq!(sum(&alice, ""), expected(0..10));
}

//! Tokens, the page, TLS, limits and settings.

use std::fs;
use std::num::NonZeroU32;
use std::time::Duration;

use serde_json::json;

use super::world::*;
use crate::server::{Server, ServerOptions};
use crate::*;

#[test]
fn a_token_verifies_under_the_published_keys() {
    let mut world = World::new();
    let mut device = world.enrol("alice");
    world.pass(0);
    let (now, token) = (world.now(), world.token(&mut device));
    let claims = world.verify(&token).unwrap();
    let issuer = format!("keyhole:{}", world.operator.deployment());
    let expected = json!({"iss": issuer, "aud": "keyhole", "sub": "alice", "device": "phone",
        "iat": now, "exp": now + 900, "jti": claims["jti"].as_str().unwrap()});
    assert_eq!(claims, expected);

    let options = world.options.clone().with_issuer("https://login.test").with_audience("shop");
    world.options = options.with_token_lifetime(Duration::from_secs(60));
    let world = world.started();
    let second = world.token(&mut device);
    let other = world.verify(&second).unwrap();
    assert_eq!(
        json!([other["iss"], other["aud"], other["exp"]]),
        json!(["https://login.test", "shop", now + 60])
    );
    assert_ne!(other["jti"], claims["jti"]);
    let mixed = [token.rsplit_once('.').unwrap().0, second.rsplit_once('.').unwrap().1].join(".");
    assert!(world.verify(&mixed).is_none());
}

#[test]
fn the_page_is_served_with_its_headers_and_nothing_beside_it() {
    let mut world = World::new();
    fs::create_dir_all(world.path("page/inner")).unwrap();
    world.options = world.options.clone().with_page(world.path("page"));
    assert!(message(Server::start(&world.options)).contains("needs an index.html"));
    for name in ["index.html", "main.js", "device.wasm", "a.keys", ".hidden.js", "inner/b.js"] {
        fs::write(world.path("page").join(name), name).unwrap();
    }
    world.restart(0);
    for (route, media_type, body) in [
        ("/", "text/html; charset=utf-8", "index.html"),
        ("/main.js?v=2", "text/javascript; charset=utf-8", "main.js"),
        ("/device.wasm", "application/wasm", "device.wasm"),
    ] {
        let reply = world.get(0, route);
        assert_eq!(
            [reply.headers()["content-type"].to_str().unwrap(), reply.body()],
            [media_type, body]
        );
        assert_eq!(reply.headers()["x-content-type-options"], "nosniff");
        let policy = reply.headers()["content-security-policy"].to_str().unwrap();
        assert!(
            policy.starts_with("default-src 'self';") && policy.ends_with("frame-ancestors 'none'")
        );
    }
    for route in ["/a.keys", "/.hidden.js", "/inner/b.js", "/../keys/server-1.keys"] {
        assert_eq!(world.get(0, route).status(), 404);
    }
}

#[test]
fn a_login_works_over_https_only_with_the_right_authority() {
    let mut world = World::new();
    let mut device = world.enrol("alice");
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    fs::write(world.path("chain.pem"), made.cert.pem()).unwrap();
    fs::write(world.path("key.pem"), made.signing_key.serialize_pem()).unwrap();
    world.options = world.options.clone().with_tls(world.path("chain.pem"), world.path("key.pem"));
    world.restart(0);
    assert!(message(begin(&world.clients[0], &mut device, &face(OWNER))).contains("certificate"));
    let options = ClientOptions::new().with_authority(made.cert.pem());
    world.clients[0] = Client::new(world.servers[0].url(), &options).unwrap();
    assert_eq!(world.log_in(&mut device, OWNER), "accepted");
}

#[test]
fn an_address_that_sends_too_much_is_put_off_and_loses_no_try() {
    let mut world = World::new();
    let mut device = world.enrol("alice");
    world.options = world.options.clone().with_rate_limit(NonZeroU32::new(1));
    world.restart(1);
    assert_eq!(world.get(1, "/health").status(), 200);
    let step = world.begin(&mut device, THIEF);
    assert!(matches!(world.finish(&device, step), Err(Error::RateLimited(_))));
    assert_eq!(world.account("alice").failures(), 0);

    // The client sits out a wait of a second.
    world.options = world.options.clone().with_rate_limit(NonZeroU32::new(61));
    world.restart(1);
    let step = world.begin(&mut device, OWNER);
    assert!((0..1000).any(|_| world.get(1, "/absent").status() == 429));
    assert_eq!(world.finish(&device, step).unwrap().name(), "accepted");
}

#[test]
fn settings_that_cannot_work_are_named() {
    let (world, other) = (World::new(), World::new());
    let refusal = |options: ServerOptions| message(Server::start(&options));
    let options = || world.options.clone();
    assert!(refusal(options().with_token_lifetime(Duration::from_secs(3601))).contains("3600"));
    assert!(refusal(options().with_audience("")).contains("audience"));
    let with_keys = |keys| ServerOptions::new(keys, &world.database.0);
    assert!(refusal(with_keys(other.path("keys"))).contains("another deployment"));
    assert!(refusal(with_keys(world.path("operator"))).contains("no server keys"));

    // Making a client sends nothing.
    let refusal = |url: &str, options: ClientOptions| message(Client::new(url, &options));
    assert!(refusal("http://login.test", ClientOptions::new()).contains("plain HTTP"));
    assert!(refusal("login.test:7421", ClientOptions::new()).contains("not an http"));
    assert!(
        refusal("https://login.test", ClientOptions::new().with_authority("x")).contains("PEM")
    );
}

#[test]
fn a_refusal_is_reported_as_one_short_printable_line() {
    let text = |status: u16, body: &[u8]| Error::from_status(status, body).to_string();
    assert_eq!(text(502, b"<html>Bad gateway</html>"), "can't reach the server: HTTP 502");
    assert_eq!(text(403, b"no\x1b[2J\n"), "the server refused the request: no [2J (HTTP 403)");
    assert!(text(400, &[b'a'; 9000]).len() < 400);
}

#[test]
fn a_client_takes_any_timeout() {
    let world = World::new();
    let options = ClientOptions::new().with_timeout(Duration::MAX);
    let client = Client::new(world.servers[0].url(), &options).unwrap();
    confirm(&client, &mut applicant(&world.invite("alice"))).unwrap();
}

#[test]
fn a_damaged_authority_is_refused_before_any_request() {
    let pem = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
    let refused = Client::new("https://127.0.0.1", &ClientOptions::new().with_authority(pem));
    assert!(message(refused).contains("damaged"));
}

#[test]
fn a_password_in_the_url_is_never_shown() {
    let world = World::new();
    // The server speaks no TLS, so the request fails.
    let client = client(&world.servers[0].url().replace("http://", "https://user:hunter2@"));
    let failure = message(confirm(&client, &mut applicant(&world.invite("alice"))));
    let refusal = |url: &str| message(Client::new(url, &ClientOptions::new()));
    let [plain, other] = ["http://u:hunter2@login.test", "u:hunter2@login.test"].map(refusal);
    for text in [failure, format!("{client:?}"), plain, other] {
        assert!(!text.contains("hunter2"), "{text}");
    }
}

//! TLS to PostgreSQL, with the three kinds of certificate that its manual shows how to make.

use std::fs;
use std::net::TcpListener;

use phe_cloud::server::{Server, ServerOptions};

use super::cluster::Cluster;
use crate::serving::health;
use crate::world::fails;

/// `own` signs itself. `root` signs `direct` and `middle`, and `middle` signs `deep`.
const MAKE: &str = r#"set -e; umask 077
    echo 'basicConstraints = critical, CA:true' >authority
    ask() { openssl req -new -nodes -text -subj "/CN=$2" -keyout $1.key -out $1.$3 $4; }
    sign() { name=$1; shift; openssl x509 -req -text -days 9 -in $name.csr -out $name.crt "$@"; }
    ask own localhost crt -x509
    ask root root csr; sign root -extfile authority -signkey root.key
    ask middle middle csr; sign middle -extfile authority -CA root.crt -CAkey root.key -CAcreateserial
    ask direct localhost csr; sign direct -CA root.crt -CAkey root.key -CAcreateserial
    ask deep localhost csr; sign deep -CA middle.crt -CAkey middle.key -CAcreateserial
    cat middle.crt >>deep.crt
    cat root.crt middle.crt >both.crt"#;

#[test]
#[ignore = "needs .ci/postgres"]
fn the_manuals_certificates_are_verified_or_the_error_says_what_to_change() {
    let mut cluster = Cluster::start();
    let made = cluster.command("sh").args(["-c", MAKE]).output().unwrap();
    assert!(made.status.success(), "{made:?}");
    fs::write(cluster.path("data/pg_hba.conf"), "hostssl all all 127.0.0.1/32 trust").unwrap();
    for (served, version, trusted, untrusted, issuer) in [
        ("own", "1.3", "own", "root", "CN=localhost"),
        ("direct", "1.3", "root", "own", "CN=root"),
        ("direct", "1.2", "root", "middle", "CN=root"),
        ("deep", "1.3", "both", "root", "CN=middle"),
    ] {
        cluster.stop();
        cluster.port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        cluster.launch(&format!(
            "listen_addresses = '127.0.0.1'\nssl = on\nssl_max_protocol_version = 'TLSv{version}'
             ssl_cert_file = '../{served}.crt'\nssl_key_file = '../{served}.key'"
        ));
        let file = |name| cluster.path(&format!("{name}.crt"));
        let url = |host| {
            format!("postgres://keyhole@{host}:{}/postgres?hostaddr=127.0.0.1", cluster.port)
        };
        let start = |host, root| {
            let url =
                format!("{}&sslmode=verify-full&sslrootcert={}", url(host), file(root).display());
            Server::start(&ServerOptions::new(url))
        };
        assert_eq!(health(start("localhost", trusted).unwrap().url()), 200);
        let by_flag = ServerOptions::new(url("localhost")).with_database_authority(file(trusted));
        Server::start(&by_flag).unwrap();

        let remedy = format!("put the certificate of its issuer, {issuer}, in the file");
        fails(start("localhost", untrusted), &remedy);
        fails(
            Server::start(&ServerOptions::new(url("localhost") + "&sslrootcert=system")),
            &remedy,
        );
        fails(start("127.0.0.1", trusted), "it is for CN=localhost");
    }
}

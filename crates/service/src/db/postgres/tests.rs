//! Handshakes with certificates that the web's rules refuse.

use std::sync::Arc;

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, CustomExtension, DnType,
    ExtendedKeyUsagePurpose, GeneralSubtree, IsCa, KeyPair, NameConstraints, SigningKey,
};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConnection, Connection, ServerConfig, ServerConnection};
use x509_cert::der::asn1::BitString;
use x509_cert::der::{Decode, Encode};
use x509_cert::{Certificate, Version};

use super::trust::client_config;
use crate::tls_provider;

type Authority = CertifiedIssuer<'static, KeyPair>;
type Change = fn(&mut CertificateParams);

fn named(name: &str, change: Change) -> CertificateParams {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, name);
    change(&mut params);
    params
}

fn authority(name: &str, change: Change) -> Authority {
    let mut params = named(name, change);
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
}

/// A certificate of version 1 if it has no extensions, as OpenSSL makes them.
fn issue(issuer: &Authority, name: &str, key: &KeyPair, change: Change) -> Vec<u8> {
    let made = named(name, change).signed_by(key, issuer).unwrap();
    let mut certificate = Certificate::from_der(made.der()).unwrap();
    let fields = &mut certificate.tbs_certificate;
    if fields.extensions.as_ref().is_none_or(Vec::is_empty) {
        (fields.version, fields.extensions) = (Version::V1, None);
    }
    let signature = issuer.key().sign(&fields.to_der().unwrap()).unwrap();
    certificate.signature = BitString::from_bytes(&signature).unwrap();
    certificate.to_der().unwrap()
}

/// Connects to the host "db" in TLS 1.2 and in 1.3, which must agree, and gives any refusal.
fn refusal(trusted: &Authority, certificate: &[u8], key: &KeyPair) -> Option<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, trusted.pem()).unwrap();
    let client = Arc::new(client_config(Some(file.path())).unwrap());
    let [old, new] = [&rustls::version::TLS12, &rustls::version::TLS13].map(|version| {
        let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
        let key = tls_provider().key_provider.load_private_key(key).unwrap();
        let own = CertifiedKey::new(vec![CertificateDer::from(certificate.to_vec())], key);
        let server = ServerConfig::builder_with_provider(tls_provider())
            .with_protocol_versions(&[version])
            .unwrap()
            .with_no_client_auth()
            .with_cert_resolver(Arc::new(SingleCertAndKey::from(own)));
        let mut server = ServerConnection::new(server.into()).unwrap().into();
        let mut client =
            ClientConnection::new(client.clone(), "db".try_into().unwrap()).unwrap().into();
        for _ in 0..2 {
            pass(&mut client, &mut server).unwrap();
            if let Err(fault) = pass(&mut server, &mut client) {
                return Some(fault.to_string());
            }
        }
        assert!(!client.is_handshaking());
        None
    });
    assert_eq!(old.is_some(), new.is_some(), "{old:?}, {new:?}");
    new
}

fn pass(from: &mut Connection, to: &mut Connection) -> Result<(), rustls::Error> {
    while from.wants_write() {
        let mut bytes = Vec::new();
        from.write_tls(&mut bytes).unwrap();
        let mut bytes = &bytes[..];
        while !bytes.is_empty() {
            to.read_tls(&mut bytes).unwrap();
            to.process_new_packets()?;
        }
    }
    Ok(())
}

#[track_caller]
fn says(refusal: Option<String>, words: &str) {
    let refusal = refusal.expect("it was believed");
    assert!(refusal.contains(words), "{refusal}");
}

#[test]
fn a_certificate_with_only_a_common_name_needs_its_issuers_signature_and_its_own_key() {
    let (root, key) = (authority("root", |_| {}), KeyPair::generate().unwrap());
    let changes: [Change; 2] = [|_| {}, |it| it.is_ca = IsCa::ExplicitNoCa];
    for change in changes {
        let certificate = issue(&root, "DB", &key, change);
        assert_eq!(refusal(&root, &certificate, &key), None);
        says(refusal(&root, &certificate, &KeyPair::generate().unwrap()), "BadSignature");
        says(refusal(&authority("root", |_| {}), &certificate, &key), "its issuer, CN=root");
        says(refusal(&root, &issue(&root, "db2", &key, change), &key), "it is for CN=db2");
    }
}

#[test]
fn a_self_signed_authority_is_believed_only_if_it_is_the_trusted_one() {
    let [own, twin] = [(); 2].map(|()| authority("db", |_| {}));
    assert_eq!(refusal(&own, own.der(), own.key()), None);
    says(refusal(&own, twin.der(), twin.key()), "its issuer");
}

#[test]
fn dates_purposes_other_names_and_constraints_still_count() {
    let (root, key) = (authority("root", |_| {}), KeyPair::generate().unwrap());
    let cases: [(Change, &str); 5] = [
        (|it| it.not_after = rcgen::date_time_ymd(2001, 1, 1), "renew it"),
        (|it| it.not_before = rcgen::date_time_ymd(3001, 1, 1), "set the clock"),
        (|it| it.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth], "extensions"),
        (
            |it| {
                let mut unknown = CustomExtension::from_oid_content(&[1, 2, 3, 4], vec![5, 0]);
                unknown.set_criticality(true);
                (it.is_ca, it.custom_extensions) = (IsCa::ExplicitNoCa, vec![unknown]);
            },
            "extensions",
        ),
        (
            |it| it.subject_alt_names = vec![rcgen::SanType::DnsName("other".try_into().unwrap())],
            "a subjectAltName for db",
        ),
    ];
    for (change, words) in cases {
        says(refusal(&root, &issue(&root, "db", &key, change), &key), words);
    }
    let narrow = authority("root", |it| {
        let permitted_subtrees = vec![GeneralSubtree::DnsName("example".into())];
        it.name_constraints =
            Some(NameConstraints { permitted_subtrees, excluded_subtrees: vec![] });
    });
    says(refusal(&narrow, &issue(&narrow, "db", &key, |_| {}), &key), "name constraints");
}

//! Which certificates of PostgreSQL's are believed.
//!
//! The web's rules come first. They refuse what the steps in PostgreSQL's manual make: a certificate
//! that names its host only as its common name, and that is either marked as an authority or of X.509
//! version 1. If the operator gave a file of trusted certificates, such a one is believed when it is in
//! that file or is signed directly by one that is. No longer chain is checked here.

use std::path::Path;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::{
    CryptoProvider, WebPkiSupportedAlgorithms, verify_tls13_signature_with_raw_key,
};
use rustls::pki_types::{CertificateDer, ServerName, SignatureVerificationAlgorithm, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
};
use x509_cert::der::oid::AssociatedOid;
use x509_cert::der::oid::db::{rfc4519, rfc5280};
use x509_cert::der::{Decode, Encode, EncodeValue};
use x509_cert::ext::pkix::{
    BasicConstraints, ExtendedKeyUsage, KeyUsage, NameConstraints, SubjectAltName,
};
use x509_cert::{Certificate, Version};

use crate::error::{Error, Result};
use crate::pem;

/// Trusts the certificates in `authority`, or else the public authorities.
pub(super) fn client_config(authority: Option<&Path>) -> Result<ClientConfig> {
    let provider = crate::tls_provider();
    let verifier = Arc::new(Verifier::new(authority, provider.clone())?);
    let config = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|fault| Error::Setting(fault.to_string()))?;
    Ok(config.dangerous().with_custom_certificate_verifier(verifier).with_no_client_auth())
}

#[derive(Debug)]
struct Verifier {
    web: Arc<WebPkiServerVerifier>,
    /// The operator's file. It is empty for the public authorities.
    trusted: Vec<Certificate>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    fn new(authority: Option<&Path>, provider: Arc<CryptoProvider>) -> Result<Self> {
        let (mut roots, mut trusted) = (RootCertStore::empty(), Vec::new());
        if let Some(path) = authority {
            for certificate in pem::certificates(path)? {
                trusted.extend(Certificate::from_der(&certificate));
                roots.add(certificate).map_err(|fault| Error::in_file(path, fault))?;
            }
        } else {
            roots.extend(webpki_roots::TLS_SERVER_ROOTS.iter().cloned());
        }
        let algorithms = provider.signature_verification_algorithms;
        let web = WebPkiServerVerifier::builder_with_provider(roots.into(), provider).build();
        let web = web.map_err(|fault| Error::Setting(fault.to_string()))?;
        Ok(Self { web, trusted, algorithms })
    }

    /// Checks a certificate that the web's rules refused, or says what to change.
    fn check(
        &self,
        der: &CertificateDer<'_>,
        host: &ServerName<'_>,
        now: UnixTime,
    ) -> Result<(), String> {
        let certificate = Certificate::from_der(der).map_err(|_| "issue it again")?;
        let fields = &certificate.tbs_certificate;
        let [from, to] = [fields.validity.not_before, fields.validity.not_after];
        if !(from.to_unix_duration().as_secs()..=to.to_unix_duration().as_secs())
            .contains(&now.as_secs())
        {
            return Err(format!("it is valid from {from} to {to}: renew it, or set the clock"));
        }
        if !is_for_a_server(&certificate) {
            return Err("its extensions don't allow a TLS server: issue it again".into());
        }
        if !names(&certificate, der, host) {
            return Err(format!(
                "it is for {}: put its host in the URL, or issue it with a subjectAltName for {}",
                fields.subject,
                host.to_str()
            ));
        }
        let vouches =
            |trusted: &Certificate| *trusted == certificate || self.issued(trusted, &certificate);
        if !self.trusted.iter().any(vouches) {
            return Err(format!(
                "put the certificate of its issuer, {}, in the file that sslrootcert or \
                 --database-ca names. It must have signed with SHA-256 or better, and have no name \
                 constraints",
                fields.issuer
            ));
        }
        Ok(())
    }

    fn issued(&self, issuer: &Certificate, certificate: &Certificate) -> bool {
        let fields = &certificate.tbs_certificate;
        let (Ok(signed), Some(signature)) = (fields.to_der(), certificate.signature.as_bytes())
        else {
            return false;
        };
        let named = contents(&fields.signature);
        let algorithms = self.algorithms.all.iter().filter(|it| *it.signature_alg_id() == *named);
        issuer.tbs_certificate.subject == fields.issuer
            && matches!(issuer.tbs_certificate.get::<NameConstraints>(), Ok(None))
            && verifies(algorithms, issuer, &signed, signature)
    }
}

/// Whether `signature` is that of `signer`'s key, under one of `algorithms`.
fn verifies<'a>(
    algorithms: impl Iterator<Item = &'a &'static dyn SignatureVerificationAlgorithm>,
    signer: &Certificate,
    message: &[u8],
    signature: &[u8],
) -> bool {
    let key = &signer.tbs_certificate.subject_public_key_info;
    let (kind, key) = (contents(&key.algorithm), key.subject_public_key.raw_bytes());
    algorithms
        .filter(|algorithm| *algorithm.public_key_alg_id() == *kind)
        .any(|algorithm| algorithm.verify_signature(key, message, signature).is_ok())
}

/// A value's DER without its tag and length, which is how rustls names algorithms.
fn contents(value: &impl EncodeValue) -> Vec<u8> {
    let mut bytes = Vec::new();
    value.encode_value(&mut bytes).map(|()| bytes).unwrap_or_default()
}

fn is_for_a_server(certificate: &Certificate) -> bool {
    let fields = &certificate.tbs_certificate;
    let known = [BasicConstraints::OID, ExtendedKeyUsage::OID, KeyUsage::OID, SubjectAltName::OID];
    let mut extensions = fields.extensions.iter().flatten();
    extensions.all(|extension| !extension.critical || known.contains(&extension.extn_id))
        && fields.get::<ExtendedKeyUsage>().is_ok_and(|purposes| {
            purposes.is_none_or(|(_, purposes)| purposes.0.contains(&rfc5280::ID_KP_SERVER_AUTH))
        })
}

/// The common name counts only where there is no other name.
fn names(certificate: &Certificate, der: &CertificateDer<'_>, host: &ServerName<'_>) -> bool {
    let fields = &certificate.tbs_certificate;
    if !matches!(fields.get::<SubjectAltName>(), Ok(None)) {
        let parsed = ParsedCertificate::try_from(der);
        return parsed.and_then(|parsed| verify_server_name(&parsed, host)).is_ok();
    }
    let mut parts = fields.subject.0.iter().flat_map(|part| part.0.iter());
    let name = parts.find(|part| part.oid == rfc4519::CN);
    name.is_some_and(|name| name.value.value().eq_ignore_ascii_case(host.to_str().as_bytes()))
}

/// The certificate, if it is of the version whose key rustls can't read.
fn version_1(der: &CertificateDer<'_>) -> Option<Certificate> {
    Certificate::from_der(der).ok().filter(|it| it.tbs_certificate.version == Version::V1)
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        self.web.verify_server_cert(certificate, intermediates, host, ocsp, now).or_else(|fault| {
            match self.check(certificate, host, now) {
                Ok(()) => Ok(ServerCertVerified::assertion()),
                Err(remedy) => Err(rustls::Error::General(format!("{fault}; {remedy}"))),
            }
        })
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        der: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let Some(certificate) = version_1(der) else {
            return self.web.verify_tls12_signature(message, der, signed);
        };
        let schemes = self.algorithms.mapping.iter().filter(|(scheme, _)| *scheme == signed.scheme);
        let algorithms = schemes.flat_map(|(_, algorithms)| *algorithms);
        if !verifies(algorithms, &certificate, message, signed.signature()) {
            return Err(CertificateError::BadSignature.into());
        }
        Ok(HandshakeSignatureValid::assertion())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        der: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let Some(certificate) = version_1(der) else {
            return self.web.verify_tls13_signature(message, der, signed);
        };
        let key = certificate.tbs_certificate.subject_public_key_info.to_der();
        let key = key.map_err(|_| CertificateError::BadEncoding)?;
        verify_tls13_signature_with_raw_key(message, &key.into(), signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.web.supported_verify_schemes()
    }
}

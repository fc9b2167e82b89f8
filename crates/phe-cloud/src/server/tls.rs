//! TLS towards clients, and towards PostgreSQL.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore, ServerConfig};
use tokio_rustls::TlsAcceptor;

use crate::error::{Error, Result};

pub(super) fn acceptor(chain: &Path, key: &Path) -> Result<TlsAcceptor> {
    let certificates = certificates(chain)?;
    let secret = PrivateKeyDer::from_pem_file(key).map_err(|fault| in_file(key, fault))?;
    let config = ServerConfig::builder_with_provider(crate::tls_provider())
        .with_safe_default_protocol_versions()
        .and_then(|config| config.with_no_client_auth().with_single_cert(certificates, secret));
    Ok(Arc::new(config.map_err(|fault| in_file(key, fault))?).into())
}

/// Trusts the certificates in `authority`, or else the public authorities.
pub(super) fn database_config(authority: Option<&Path>) -> Result<ClientConfig> {
    let mut roots = RootCertStore::empty();
    if let Some(path) = authority {
        for certificate in certificates(path)? {
            roots.add(certificate).map_err(|fault| in_file(path, fault))?;
        }
    } else {
        roots.extend(webpki_roots::TLS_SERVER_ROOTS.iter().cloned());
    }
    let config = ClientConfig::builder_with_provider(crate::tls_provider())
        .with_safe_default_protocol_versions()
        .map_err(|fault| Error::Server(fault.to_string()))?;
    Ok(config.with_root_certificates(roots).with_no_client_auth())
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let found =
        CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    match found.map_err(|fault| in_file(path, fault))? {
        none if none.is_empty() => Err(in_file(path, "there is no PEM certificate in it")),
        certificates => Ok(certificates),
    }
}

fn in_file(path: &Path, fault: impl Display) -> Error {
    Error::Server(format!("{}: {fault}", path.display()))
}

//! Certificates and keys in PEM files.

use std::path::Path;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::error::{Error, Result};

/// A bundle of every public authority is about a twentieth of this.
const MAX_FILE_LEN: usize = 4 << 20;

pub(crate) fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let text = platform::fs::read(path, MAX_FILE_LEN).map_err(|it| Error::in_file(path, it))?;
    let found: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(&text).collect();
    match found.map_err(|fault| Error::in_file(path, fault))? {
        none if none.is_empty() => Err(Error::in_file(path, "there is no PEM certificate in it")),
        certificates => Ok(certificates),
    }
}

pub(crate) fn private_key(path: &Path) -> Result<PrivateKeyDer<'static>> {
    let text = platform::fs::read(path, MAX_FILE_LEN).map_err(|it| Error::in_file(path, it))?;
    PrivateKeyDer::from_pem_slice(&text).map_err(|fault| Error::in_file(path, fault))
}

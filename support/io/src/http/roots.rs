//! Which certificate authorities are trusted.

use super::{Environment, HttpError};
use rustls_native_certs::{CertificateResult, load_certs_from_paths};
use std::path::Path;
use ureq::tls::{Certificate, RootCerts};

const FILE: &str = "SSL_CERT_FILE";
const FOLDERS: &str = "SSL_CERT_DIR";

/// Those that the environment names, or the bundled ones if it names none.
pub(super) fn trusted(environment: &Environment) -> Result<RootCerts, HttpError> {
    let file = environment.get(FILE);
    let folders = environment.get(FOLDERS);
    if file.is_none() && folders.is_none() {
        return Ok(RootCerts::WebPki);
    }
    let mut found = load_certs_from_paths(file.map(Path::new), None);
    if file.is_some() && found.certs.is_empty() {
        return Err(no_certificate(FILE, &found));
    }
    // A system's folder often holds files that only root can read, so any certificate will do.
    for folder in folders.into_iter().flat_map(std::env::split_paths) {
        let more = load_certs_from_paths(None, Some(&folder));
        found.certs.extend(more.certs);
        found.errors.extend(more.errors);
    }
    if found.certs.is_empty() {
        return Err(no_certificate(FOLDERS, &found));
    }
    Ok(found.certs.iter().map(|der| Certificate::from_der(der).to_owned()).into())
}

fn no_certificate(variable: &'static str, found: &CertificateResult) -> HttpError {
    let cause =
        found.errors.first().map_or("it holds no PEM certificate".into(), ToString::to_string);
    HttpError::BadVariable { variable, cause }
}

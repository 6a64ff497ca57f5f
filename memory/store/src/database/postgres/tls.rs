//! Whether a connection is encrypted, and what the server must prove.

use crate::error::invalid;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use std::str::FromStr;
use std::sync::Arc;
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

/// As `sslrootcert`, it names the authorities that this machine trusts.
const SYSTEM: &str = "system";

/// libpq's `sslmode`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Disable,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

impl FromStr for Mode {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Ok(match name {
            "disable" => Self::Disable,
            "allow" | "prefer" => Self::Prefer,
            "require" => Self::Require,
            "verify-ca" => Self::VerifyCa,
            "verify-full" => Self::VerifyFull,
            _ => return Err("disable, allow, prefer, require, verify-ca or verify-full"),
        })
    }
}

/// What a URL says of TLS. All but the mode are files.
#[derive(Default)]
pub(super) struct TlsOptions {
    pub(super) mode: Option<Mode>,
    pub(super) roots: Option<String>,
    pub(super) certificate: Option<String>,
    pub(super) key: Option<String>,
}

fn unreadable(path: &str, error: impl std::fmt::Display) -> crate::Error {
    invalid(format!("{path}, which the store's URL names, cannot be used: {error}"))
}

fn certificates(path: &str) -> crate::Result<Vec<CertificateDer<'static>>> {
    CertificateDer::pem_file_iter(path)
        .and_then(Iterator::collect)
        .and_then(
            |all: Vec<_>| if all.is_empty() { Err(pem::Error::NoItemsFound) } else { Ok(all) },
        )
        .map_err(|error| unreadable(path, error))
}

impl TlsOptions {
    fn mode_for(&self, host: &str) -> crate::Result<Mode> {
        let names_a_file = self.roots.is_some() || self.certificate.is_some();
        let has_own_roots = self.roots.as_ref().is_some_and(|roots| roots != SYSTEM);
        Ok(match self.mode {
            _ if host.starts_with('/') => Mode::Disable,
            None if slotwise_io::is_loopback(host) && !names_a_file => Mode::Disable,
            None => Mode::VerifyFull,
            Some(mode @ (Mode::Disable | Mode::VerifyFull)) => mode,
            Some(Mode::Require) if has_own_roots => Mode::VerifyCa,
            Some(mode) if has_own_roots => mode,
            // Anyone can get a public authority's certificate for some name.
            Some(mode) if mode == Mode::VerifyCa || self.roots.is_some() => {
                return Err(invalid(
                    "the store's URL needs sslmode=verify-full, or a file for its sslrootcert",
                ));
            }
            Some(mode) => mode,
        })
    }

    fn trusted(&self) -> crate::Result<RootCertStore> {
        let mut roots = RootCertStore::empty();
        if let Some(path) = self.roots.as_deref().filter(|&roots| roots != SYSTEM) {
            for certificate in certificates(path)? {
                roots.add(certificate).map_err(|error| unreadable(path, error))?;
            }
            return Ok(roots);
        }
        let found = rustls_native_certs::load_native_certs();
        roots.add_parsable_certificates(found.certs);
        // A small container has none of its own.
        if roots.is_empty() && found.errors.is_empty() {
            roots.extend(webpki_roots::TLS_SERVER_ROOTS.iter().cloned());
        }
        Ok(roots)
    }

    /// What to ask of the server, and the connector that checks it.
    pub(super) fn connector(&self, host: &str) -> crate::Result<(SslMode, MakeRustlsConnect)> {
        let mode = self.mode_for(host)?;
        #[allow(deprecated, reason = "its successor adds minutes of C to every install")]
        let provider = rustls::crypto::ring::default_provider();
        let verifier = Verifier {
            roots: matches!(mode, Mode::VerifyCa | Mode::VerifyFull)
                .then(|| self.trusted())
                .transpose()?,
            checks_name: mode == Mode::VerifyFull,
            algorithms: provider.signature_verification_algorithms,
        };
        let config = ClientConfig::builder_with_provider(provider.into())
            .with_safe_default_protocol_versions()
            .map_err(invalid)?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let config = match (&self.certificate, &self.key) {
            (None, None) => config.with_no_client_auth(),
            (Some(certificate), Some(path)) => {
                // The parser's own error may quote a line of the key.
                let key = PrivateKeyDer::from_pem_file(path)
                    .map_err(|_| unreadable(path, "it is absent, or no unencrypted PEM key"))?;
                let config = config.with_client_auth_cert(certificates(certificate)?, key);
                config.map_err(|error| unreadable(path, error))?
            }
            _ => return Err(invalid("the store's URL needs both sslcert and sslkey, or neither")),
        };
        let asked = match mode {
            Mode::Disable => SslMode::Disable,
            Mode::Prefer => SslMode::Prefer,
            Mode::Require | Mode::VerifyCa | Mode::VerifyFull => SslMode::Require,
        };
        Ok((asked, MakeRustlsConnect::new(config)))
    }
}

/// Those of rustls's checks that the mode asks for.
#[derive(Debug)]
struct Verifier {
    roots: Option<RootCertStore>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if let Some(roots) = &self.roots {
            let (parsed, all) = (ParsedCertificate::try_from(certificate)?, self.algorithms.all);
            verify_server_cert_signed_by_trust_anchor(&parsed, roots, intermediates, now, all)?;
            if self.checks_name {
                verify_server_name(&parsed, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_is_spared_a_certificate_by_default() {
        let mode = |host| TlsOptions::default().mode_for(host).unwrap();
        assert_eq!(["localhost", "127.0.0.1", "::1", "/run"].map(mode), [Mode::Disable; 4]);
        assert_eq!(["db", "10.0.0.1", "localhost.example"].map(mode), [Mode::VerifyFull; 3]);
    }
}

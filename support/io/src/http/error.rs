//! Why a request has no reply.

use ureq::{Error, Proxy};

/// Why a request has no reply. No message holds a URL's path or a password.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum HttpError {
    #[error("the URL must start with http:// or https://")]
    BadUrl,
    /// The only failure that waiting may mend.
    #[error("cannot reach {host}: {cause}")]
    Unreachable { host: String, cause: String },
    #[error("{host} sent more than the limit of {limit} bytes")]
    TooLarge { host: String, limit: u64 },
    #[error(
        "cannot trust the certificate of {host}: {cause}; SSL_CERT_FILE or SSL_CERT_DIR can name the authorities to trust"
    )]
    Certificate { host: String, cause: String },
    #[error("cannot use {variable}: {cause}")]
    BadVariable { variable: &'static str, cause: String },
    #[error("{host} redirects without end, or to something that is not an HTTP URL")]
    BadRedirect { host: String },
}

impl HttpError {
    pub(super) fn of(error: Error, host: String, proxy: Option<&Proxy>) -> Self {
        let route =
            proxy.map(|proxy| format!(" (through the proxy {}:{})", proxy.host(), proxy.port()));
        let route = route.unwrap_or_default();
        if let Some(rustls::Error::InvalidCertificate(cause)) = inner(&error) {
            return Self::Certificate { host, cause: format!("{cause}{route}") };
        }
        match (inner::<Self>(&error), &error) {
            (Some(after_redirect), _) => after_redirect.clone(),
            (None, &Error::BodyExceedsLimit(limit)) => Self::TooLarge { host, limit },
            (None, Error::TooManyRedirects | Error::RedirectFailed) => Self::BadRedirect { host },
            (None, _) => Self::Unreachable { host, cause: format!("{error}{route}") },
        }
    }
}

/// ureq passes on the errors of a handshake and of middleware without a type.
fn inner<T: std::error::Error + 'static>(error: &Error) -> Option<&T> {
    match error {
        Error::Io(error) => error.get_ref()?.downcast_ref(),
        Error::Other(error) => error.downcast_ref(),
        _ => None,
    }
}

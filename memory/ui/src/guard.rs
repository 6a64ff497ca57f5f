//! Who may talk to the server, and what a browser may do with its replies.

use axum::http::header::{AUTHORIZATION, HOST, ORIGIN};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use slotwise_serve::{Refusal, Reply};
use subtle::ConstantTimeEq;

/// The page loads only its own files, talks only to its own server, and cannot make HTML of a string.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

const HEADERS: [(&str, &str); 6] = [
    ("content-security-policy", POLICY),
    ("cache-control", "no-store"),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
];

/// Adds the headers that every reply has.
pub(crate) fn harden(headers: &mut HeaderMap) {
    for (name, value) in HEADERS {
        headers.insert(name, HeaderValue::from_static(value));
    }
}

pub(crate) struct Guard {
    token: String,
    /// The values of `Host` that name this server.
    hosts: [String; 2],
}

impl Guard {
    /// With a new token, of 128 random bits.
    pub(crate) fn new(port: u16) -> std::io::Result<Self> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(|cause| std::io::Error::other(cause.to_string()))?;
        // A browser leaves out the default port.
        let port = if port == 80 { String::new() } else { format!(":{port}") };
        Ok(Self {
            token: format!("{:032x}", u128::from_le_bytes(bytes)),
            hosts: ["127.0.0.1", "localhost"].map(|name| format!("{name}{port}")),
        })
    }

    pub(crate) fn token(&self) -> &str {
        &self.token
    }

    /// Refuses a site whose name has been pointed at loopback, and a call from any other page.
    pub(crate) fn check_sender(&self, headers: &HeaderMap) -> Reply<()> {
        let refused = |code, why| Refusal::new(StatusCode::FORBIDDEN, code, why);
        let given = Vec::from_iter(headers.get_all(HOST));
        let host = self.hosts.iter().find(|own| given.len() == 1 && given[0] == own.as_str());
        let host = host.ok_or_else(|| {
            refused("FOREIGN_HOST", "the page answers only at the address that was printed")
        })?;
        let own = format!("http://{host}");
        if headers.get_all(ORIGIN).iter().any(|origin| origin != own.as_str()) {
            return Err(refused("FOREIGN_ORIGIN", "a request from another page is refused"));
        }
        Ok(())
    }

    /// The token comes in a header, since a cookie would also go to the machine's other ports.
    pub(crate) fn check_token(&self, headers: &HeaderMap) -> Reply<()> {
        let given =
            headers.get(AUTHORIZATION).and_then(|it| it.as_bytes().strip_prefix(b"Bearer "));
        if given.is_some_and(|given| given.ct_eq(self.token.as_bytes()).into()) {
            return Ok(());
        }
        let why = "the token is missing, or is not this run's; open the address that was printed";
        Err(Refusal::new(StatusCode::UNAUTHORIZED, "BAD_KEY", why))
    }
}

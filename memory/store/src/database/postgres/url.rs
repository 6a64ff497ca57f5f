//! A store's URL, in libpq's spelling. No error here quotes what may be part of a password.

use super::tls::TlsOptions;
use crate::Result;
use crate::error::invalid;
use percent_encoding::percent_decode_str;
use std::path::{Path, PathBuf};
use std::time::Duration;
use tokio_postgres::Config;
use tokio_postgres::config::ChannelBinding;

const SCHEMES: [&str; 2] = ["postgres", "postgresql"];
const DEFAULT_SCHEMA: &str = "slotwise";
const PARAMETERS: &str = "host, port, dbname, user, password, schema, sslmode, sslrootcert, sslcert, \
    sslkey, channel_binding, connect_timeout, application_name and options";

/// Whether a store's name is meant for a database. Such a name is never taken for a file's, even
/// if it is malformed.
pub fn is_url(store: &Path) -> bool {
    let name = store.to_string_lossy().to_ascii_lowercase();
    name.contains("://")
        || SCHEMES
            .iter()
            .any(|scheme| [":", "//"].iter().any(|end| name.starts_with(&format!("{scheme}{end}"))))
        || name
            .split('/')
            .next()
            .is_some_and(|first| split(first, ':').1.contains('@') && !first.contains('\\'))
        || name
            .split([' ', ';'])
            .any(|word| word.starts_with("password=") || word.starts_with("dbname="))
}

/// A store's name as it may be shown. Nothing is shown of a malformed URL.
pub fn without_password(store: &Path) -> PathBuf {
    match is_url(store) {
        true => Url::parse(store).map_or_else(|_| "postgres://…".into(), |url| url.shown),
        false => store.to_owned(),
    }
}

#[derive(Default)]
pub(super) struct Url {
    /// Without the password.
    pub(super) shown: PathBuf,
    /// A name, an address, or the folder of a Unix socket.
    pub(super) host: String,
    pub(super) port: u16,
    pub(super) schema: String,
    pub(super) tls: TlsOptions,
    pub(super) connect_timeout: Option<Duration>,
    /// What the server is told.
    pub(super) login: Config,
}

fn fault(what: &str) -> crate::Error {
    invalid(format!("the store's URL {what}"))
}

fn decoded(part: &str) -> Result<String> {
    let text = percent_decode_str(part).decode_utf8().ok().filter(|text| !text.contains('\0'));
    Ok(text.ok_or_else(|| fault("has an escape that is not UTF-8, or is a NUL"))?.into_owned())
}

fn split(text: &str, mark: char) -> (&str, &str) {
    text.split_once(mark).unwrap_or((text, ""))
}

impl Url {
    pub(super) fn parse(store: &Path) -> Result<Self> {
        let (scheme, rest) = (store.to_str().and_then(|text| text.split_once("://")))
            .filter(|(scheme, _)| SCHEMES.iter().any(|known| known.eq_ignore_ascii_case(scheme)))
            .ok_or_else(|| invalid("a store is a file, or a URL that starts with postgres://"))?;
        let (authority, rest) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        if rest.contains('@') {
            return Err(fault("has an @ after its host; write @ as %40, / as %2F and ? as %3F"));
        }
        let (login, address) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (user, password) = split(login, ':');
        let (path, query) = split(rest, '?');
        if address.contains(',') {
            return Err(fault("names several hosts; give one"));
        }
        let (host, port) = match address.strip_prefix('[').map(|rest| split(rest, ']')) {
            Some((host, port)) => (host, port.strip_prefix(':').unwrap_or(port)),
            None => split(address, ':'),
        };

        let mut url = Self { port: 5432, schema: DEFAULT_SCHEMA.into(), ..Self::default() };
        url.login.application_name("slotwise");
        let dbname = path.strip_prefix('/').unwrap_or(path);
        let keys = ["user", "password", "host", "port", "dbname"];
        let parts = keys.into_iter().zip([user, password, host, port, dbname]);
        for (key, value) in parts.filter(|(_, value)| !value.is_empty()) {
            url.set(key, decoded(value)?)?;
        }
        let (mut shown, mut follows_password) = (Vec::new(), false);
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            let (key, value) = split(pair, '=');
            let key = decoded(key)?;
            if !url.set(&key, decoded(value)?)? {
                // An & in a password makes a key of its tail.
                let key =
                    if follows_password { "after `password`".into() } else { format!("{key:?}") };
                return Err(fault(&format!(
                    "has an unknown parameter {key}; it takes {PARAMETERS}"
                )));
            }
            follows_password |= key == "password";
            shown.extend((key != "password").then_some(pair));
        }
        if shown.iter().chain([&path]).any(|part| part.to_ascii_lowercase().contains("password=")) {
            return Err(fault(
                "has `password=` inside another part; put ? before the first parameter, and & before the others",
            ));
        } else if url.host.is_empty() {
            return Err(fault("names no host; for a Unix socket, add ?host=FOLDER"));
        }
        let at = if user.is_empty() { "" } else { "@" };
        let mark = if shown.is_empty() { "" } else { "?" };
        url.shown = format!("{scheme}://{user}{at}{address}{path}{mark}{}", shown.join("&")).into();
        Ok(url)
    }

    /// Gives whether there is such a parameter.
    fn set(&mut self, key: &str, value: String) -> Result<bool> {
        let wanted = |what: &str| fault(&format!("needs {what} for its {key}"));
        match key {
            "host" => self.host = value,
            "port" => self.port = value.parse().map_err(|_| wanted("a number up to 65535"))?,
            "dbname" => _ = self.login.dbname(value),
            "user" => _ = self.login.user(value),
            "password" => _ = self.login.password(value),
            "application_name" => _ = self.login.application_name(value),
            "options" => _ = self.login.options(value),
            "schema" => {
                let is_plain = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_');
                if !(1..=63).contains(&value.len()) || !value.bytes().all(is_plain) {
                    return Err(wanted("1 to 63 of a-z, 0-9 and _"));
                }
                self.schema = value;
            }
            "sslmode" => self.tls.mode = Some(value.parse().map_err(wanted)?),
            "sslrootcert" => self.tls.roots = Some(value),
            "sslcert" => self.tls.certificate = Some(value),
            "sslkey" => self.tls.key = Some(value),
            "channel_binding" => {
                self.login.channel_binding(match value.as_str() {
                    "disable" => ChannelBinding::Disable,
                    "prefer" => ChannelBinding::Prefer,
                    "require" => ChannelBinding::Require,
                    _ => return Err(wanted("disable, prefer or require")),
                });
            }
            "connect_timeout" => {
                let seconds: u16 = value.parse().map_err(|_| wanted("a number of seconds"))?;
                self.connect_timeout = (seconds > 0).then(|| Duration::from_secs(seconds.into()));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn is_socket(&self) -> bool {
        self.host.starts_with('/')
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_read_and_shown_without_its_password() {
        for (given, host, port, shown) in [
            ("postgres://ann:s3@c:ret@db/m", "db", 5432, "postgres://ann@db/m"),
            ("postgresql://ann:s3%40c%3Aret@[::1]:6", "::1", 6, "postgresql://ann@[::1]:6"),
            (
                "postgres:///m?pass%77ord=s3%40c:ret&host=/run&port=7",
                "/run",
                7,
                "postgres:///m?host=/run&port=7",
            ),
        ] {
            let url = Url::parse(given.as_ref()).unwrap();
            assert_eq!((&*url.host, url.port, url.shown.to_str()), (host, port, Some(shown)));
            assert_eq!(url.login.get_password(), Some(&b"s3@c:ret"[..]));
        }
    }

    #[test]
    fn a_malformed_url_is_no_file_and_is_not_quoted() {
        for (given, cause) in [
            ("postgres://ann:heron/x@db/m", "%2F"),
            ("postgres://ann:x?heron@db/m", "%3F"),
            ("postgres://ann:heron", "port"),
            ("postgres://db/m?password=x&heron", "unknown parameter after"),
            ("postgres://ann:heron@db/m?sslmod=require", "\"sslmod\""),
            ("postgres://ann:heron@db/m?sslmode=on", "verify-full"),
            ("postgres://ann:heron@db/m?schema=a\"b", "a-z"),
            ("postgres://ann:heron%00@db/m", "NUL"),
            ("postgres://ann:heron@a,b/m", "several hosts"),
            ("postgres://ann:heron@/m", "no host"),
            ("postgres:/ann:heron@db/m", "starts with"),
            ("postgresql+asyncpg://ann:heron@db/m", "starts with"),
            ("host=db password=heron", "starts with"),
            ("Host=db;Password=heron", "starts with"),
            ("postgres//ann:heron@db/m", "starts with"),
            ("ann:heron@db/m", "starts with"),
            ("postgres://db/m&password=heron", "inside another part"),
            ("postgres://db/m?sslrootcert=system?password=heron", "inside another part"),
        ] {
            let error = Url::parse(given.as_ref()).err().unwrap().to_string();
            assert!(error.contains(cause) && !error.contains("heron"), "{given}: {error}");
            assert_eq!(without_password(given.as_ref()).to_str(), Some("postgres://…"));
        }
        assert!(!["postgres", "postgres.db", "a/postgres:b"].iter().any(|it| is_url(it.as_ref())));
    }
}

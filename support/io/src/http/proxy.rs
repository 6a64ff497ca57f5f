//! Which proxy a URL goes through, by curl's rules.
//!
//! ureq's own choice ignores the URL's scheme, and its `NO_PROXY` covers neither subdomains nor
//! networks. hyper-util's matcher does, but would pass over a mistyped proxy and connect directly.
//! So the one parses the proxy, and the other matches the exemptions.

use super::{Environment, HttpError};
use hyper_util::client::proxy::matcher::Matcher;
use std::net::IpAddr;
use ureq::Proxy;
use ureq::http::Uri;

const FOR_HTTPS: [&str; 4] = ["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"];
const FOR_HTTP: [&str; 4] = ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"];

pub(super) fn choose(uri: &Uri, environment: &Environment) -> Result<Option<Proxy>, HttpError> {
    if uri.host().is_some_and(is_loopback) || is_exempt(uri, environment) {
        return Ok(None);
    }
    let names = if uri.scheme_str() == Some("https") { FOR_HTTPS } else { FOR_HTTP };
    let Some((variable, value)) =
        names.into_iter().find_map(|name| Some((name, environment.get(name)?)))
    else {
        return Ok(None);
    };
    // The value may hold a password, so the message leaves it out.
    Proxy::new(value.to_string_lossy().trim()).map(Some).map_err(|_| HttpError::BadVariable {
        variable,
        cause: "it is not the URL of an HTTP or SOCKS proxy".into(),
    })
}

/// Whether a URL's host is this machine, by its address or by a name that is reserved for it.
pub fn is_loopback(host: &str) -> bool {
    match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => address.to_canonical().is_loopback(),
        Err(_) => (host.trim_end_matches('.').rsplit('.').next())
            .is_some_and(|last| last.eq_ignore_ascii_case("localhost")),
    }
}

fn is_exempt(uri: &Uri, environment: &Environment) -> bool {
    let list = environment.get("no_proxy").or_else(|| environment.get("NO_PROXY"));
    let list = list.unwrap_or_default().to_string_lossy();
    // The matcher's `*` covers names but not IP addresses.
    list.trim() == "*"
        || Matcher::builder().all("any-proxy").no(&*list).build().intercept(uri).is_none()
}

mod stand_ins;

use super::{Environment, Http, HttpError, Redirects, proxy, roots};
use stand_ins::{CERTIFICATES, hanging_up, http_proxy, plain_server, socks5_proxy, tls_server};
use ureq::tls::RootCerts;

type Variables<'a> = &'a [(&'a str, &'a str)];

const TRUSTING: (&str, &str) = (
    "SSL_CERT_FILE",
    concat!(env!("CARGO_MANIFEST_DIR"), "/src/http/tests/certificates/server.pem"),
);

fn environment(variables: Variables) -> Environment {
    Environment(variables.iter().map(|&(name, value)| (name.into(), value.into())).collect())
}

/// The status, and the request as the last server saw it.
fn get(url: &str, redirects: Redirects, variables: Variables) -> Result<(u16, String), HttpError> {
    let http = Http::build(url, redirects, &environment(variables))?;
    let request =
        http.agent.get(url).header("authorization", "Bearer token").header("range", "bytes=1-");
    let (status, body) = http.finish(request.call(), 4096)?;
    Ok((status, String::from_utf8(body).unwrap()))
}

fn status(url: &str, variables: Variables) -> Result<u16, HttpError> {
    get(url, Redirects::Return, variables).map(|reply| reply.0)
}

/// The host of the proxy that would be used. It connects to nothing.
fn route(url: &str, variables: Variables) -> String {
    let proxy = proxy::choose(&url.parse().unwrap(), &environment(variables)).unwrap();
    proxy.map_or("direct".into(), |proxy| proxy.host().into())
}

#[test]
fn a_server_is_trusted_through_a_file_or_a_folder() {
    let (url, empty) = (format!("https://{}/", tls_server()), tempfile::tempdir().unwrap());
    let folders = std::env::join_paths([empty.path(), CERTIFICATES.as_ref()]).unwrap();
    assert_eq!(status(&url, &[TRUSTING]), Ok(200));
    assert_eq!(status(&url, &[("SSL_CERT_DIR", folders.to_str().unwrap())]), Ok(200));
    assert_eq!(
        status(&url, &[TRUSTING, ("SSL_CERT_DIR", empty.path().to_str().unwrap())]),
        Ok(200)
    );
}

#[test]
fn the_bundled_roots_stay_when_nothing_is_set() {
    for variables in [&[][..], &[("SSL_CERT_FILE", ""), ("SSL_CERT_DIR", "")]] {
        assert!(matches!(roots::trusted(&environment(variables)), Ok(RootCerts::WebPki)));
    }
}

#[test]
fn an_untrusted_certificate_is_not_an_absent_server() {
    let server = tls_server();
    let stranger = format!("{CERTIFICATES}/stranger.pem");
    for variables in [&[][..], &[("SSL_CERT_FILE", &*stranger)]] {
        let error = status(&format!("https://{server}/api-key"), variables).unwrap_err();
        assert!(
            matches!(&error, HttpError::Certificate { host, .. } if *host == server.to_string()),
            "{error}"
        );
        assert!(!error.to_string().contains("api-key"));
    }
    let absent = status(&format!("https://{}/", hanging_up()), &[]);
    assert!(matches!(absent, Err(HttpError::Unreachable { .. })));
}

#[test]
fn roots_that_cannot_be_read_are_named_and_stop_only_tls() {
    let (secure, plain) =
        (format!("https://{}/", tls_server()), format!("http://{}/", plain_server()));
    let absent = format!("{CERTIFICATES}/absent");
    let key = format!("{CERTIFICATES}/server.key");
    for setting in [("SSL_CERT_FILE", &*absent), ("SSL_CERT_FILE", &key), ("SSL_CERT_DIR", &absent)]
    {
        let error = status(&secure, &[setting]).unwrap_err();
        assert!(matches!(error, HttpError::BadVariable { variable, .. } if variable == setting.0));
        assert_eq!(status(&plain, &[setting]), Ok(200));
    }
}

#[test]
fn the_schemes_variable_comes_before_all_proxy_and_lower_case_before_upper() {
    for (url, names, other) in [
        (
            "https://node.test",
            ["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"],
            "http_proxy",
        ),
        ("http://node.test", ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"], "https_proxy"),
    ] {
        let mut variables = Vec::from_iter(names.into_iter().zip(["a", "b", "c", "d"]));
        variables.push((other, "other"));
        for (at, expected) in ["a", "b", "c", "d", "direct"].into_iter().enumerate() {
            assert_eq!(route(url, &variables), expected);
            variables[at].1 = "";
        }
    }
}

#[test]
fn no_proxy_covers_subdomains_and_networks() {
    for name in ["no_proxy", "NO_PROXY"] {
        let route =
            |host, list| route(&format!("https://{host}"), &[("ALL_PROXY", "proxy"), (name, list)]);
        let list = "node.test, .inner.test,192.0.2.0/28";
        for host in ["node.test", "a.NODE.test:8545", "a.inner.test", "192.0.2.7"] {
            assert_eq!(route(host, list), "direct", "{host}");
        }
        for host in ["anode.test", "192.0.2.77"] {
            assert_eq!([route(host, list), route(host, "*")], ["proxy", "direct"], "{host}");
        }
    }
}

#[test]
fn loopback_is_never_proxied() {
    let route = |host| route(&format!("http://{host}:8545"), &[("ALL_PROXY", "proxy")]);
    for host in
        ["localhost", "LOCALHOST.", "a.localhost", "127.0.0.2", "[::1]", "[::ffff:127.0.0.1]"]
    {
        assert_eq!(route(host), "direct", "{host}");
    }
    assert_eq!(route("localhost.test"), "proxy");
}

#[test]
fn a_mistyped_proxy_is_an_error_that_hides_its_password() {
    let variables = environment(&[("HTTPS_PROXY", "htp://ann:hunter2@proxy.test")]);
    let error = proxy::choose(&"https://node.test".parse().unwrap(), &variables).unwrap_err();
    assert_eq!(
        error.to_string(),
        "cannot use HTTPS_PROXY: it is not the URL of an HTTP or SOCKS proxy"
    );
}

#[test]
fn tls_goes_through_a_proxy_with_its_password_and_is_still_checked() {
    let (proxy, asked) = http_proxy(tls_server());
    let variables = [TRUSTING, ("HTTPS_PROXY", &format!("http://ann:p%40ss@{proxy}"))];
    assert_eq!(status("https://node.test/", &variables), Ok(200));
    let head = asked.try_recv().unwrap();
    assert!(
        head.starts_with("CONNECT node.test:443 ") && head.contains("Basic YW5uOnBAc3M="),
        "{head}"
    );
    let misnamed = status("https://other.test/", &variables);
    assert!(matches!(misnamed, Err(HttpError::Certificate { .. })), "{misnamed:?}");
}

#[test]
fn a_socks_proxy_is_used() {
    let proxy = format!("socks5h://{}", socks5_proxy(plain_server()));
    assert_eq!(status("http://node.test/", &[("ALL_PROXY", &proxy)]), Ok(200));
}

#[test]
fn a_failing_proxy_is_named_without_its_password() {
    let proxy = hanging_up();
    let variables = [("http_proxy", &*format!("ann:hunter2@{proxy}"))];
    let message = status("http://node.test/", &variables).unwrap_err().to_string();
    assert!(
        message.ends_with(&format!("(through the proxy {proxy})")) && !message.contains("hunter2")
    );
}

#[test]
fn redirects_are_followed_only_on_request_and_not_for_ever() {
    let server = plain_server();
    let follow = |path| get(&format!("http://{server}{path}"), Redirects::Follow, &[]);
    assert_eq!(status(&format!("http://{server}/to?/model"), &[]), Ok(302));
    let (_, seen) = follow("/to?a/../model?part=1").unwrap();
    assert!(seen.starts_with("GET /model?part=1 ") && seen.contains("Bearer token"), "{seen}");
    for path in ["/circle", "/to?ftp://127.0.0.1/model"] {
        assert_eq!(follow(path), Err(HttpError::BadRedirect { host: server.to_string() }));
    }
}

#[test]
fn each_redirect_has_its_own_proxy_and_keeps_credentials_from_other_hosts() {
    let local = plain_server();
    let (proxy, asked) = http_proxy(tls_server());
    let variables = [TRUSTING, ("ALL_PROXY", &proxy.to_string())];
    let url = format!("http://{local}/to?https://node.test/to?http://{local}/model");
    let (_, seen) = get(&url, Redirects::Follow, &variables).unwrap();
    assert!(
        seen.starts_with("GET /model ") && seen.contains("bytes=1-") && !seen.contains("token"),
        "{seen}"
    );
    assert_eq!(asked.try_iter().count(), 1);

    let untrusted = get(&url, Redirects::Follow, &variables[1..]);
    assert!(matches!(untrusted, Err(HttpError::Certificate { host, .. }) if host == "node.test"));
}

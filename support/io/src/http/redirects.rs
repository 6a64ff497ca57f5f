//! Follows redirects with a new client for each, as ureq would keep the first URL's proxy for all.

use super::{Environment, Http, HttpError, Redirects};
use iri_string::types::{UriReferenceStr, UriStr};
use ureq::http::header::{AUTHORIZATION, COOKIE, LOCATION};
use ureq::http::{HeaderValue, Method, Request, Response, Uri};
use ureq::middleware::{Middleware, MiddlewareNext};
use ureq::{Body, Error, SendBody};

const MAX_REDIRECTS: usize = 10;

pub(super) struct FollowRedirects(pub(super) Environment);

impl Middleware for FollowRedirects {
    fn handle(
        &self,
        request: Request<SendBody>,
        next: MiddlewareNext,
    ) -> Result<Response<Body>, Error> {
        if !matches!(*request.method(), Method::GET | Method::HEAD) {
            return next.handle(request);
        }
        let (mut head, body) = request.into_parts();
        let mut reply = next.handle(Request::from_parts(head.clone(), body))?;
        // They may hold the first client's settings, and so its proxy.
        head.extensions.clear();
        for _ in 0..MAX_REDIRECTS {
            let Some(location) = location(&reply) else { return Ok(reply) };
            let target = resolve(&head.uri, location).ok_or(Error::RedirectFailed)?;
            if (target.scheme(), target.authority()) != (head.uri.scheme(), head.uri.authority()) {
                head.headers.remove(AUTHORIZATION);
                head.headers.remove(COOKIE);
            }
            head.uri = target;
            reply = self
                .send(Request::from_parts(head.clone(), ()))
                .map_err(|error| Error::Other(error.into()))?;
        }
        if location(&reply).is_some() { Err(Error::TooManyRedirects) } else { Ok(reply) }
    }
}

impl FollowRedirects {
    fn send(&self, request: Request<()>) -> Result<Response<Body>, HttpError> {
        let http = Http::build(&request.uri().to_string(), Redirects::Return, &self.0)?;
        http.agent.run(request).map_err(|error| http.explain(error))
    }
}

fn location(reply: &Response<Body>) -> Option<&HeaderValue> {
    reply.headers().get(LOCATION).filter(|_| reply.status().is_redirection())
}

fn resolve(base: &Uri, location: &HeaderValue) -> Option<Uri> {
    let location = location.to_str().ok()?;
    // Signed URLs often hold characters that a strict parser refuses, and need no resolving.
    let absolute = location.parse::<Uri>().ok().filter(|uri| uri.scheme().is_some());
    let target = absolute.or_else(|| {
        let base = base.to_string();
        let base = UriStr::new(&base).ok()?.to_absolute();
        UriReferenceStr::new(location).ok()?.resolve_against(base).to_string().parse().ok()
    });
    target.filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")))
}

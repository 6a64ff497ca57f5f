//! The verbs over HTTP. The key chooses the scope, unless it is an administrator's.

use crate::openapi;
use crate::tools::Tools;
use axum::body::{Body, Bytes};
use axum::extract::{MatchedPath, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode, Uri, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get, post};
use axum::{Json, Router};
use serde_json::{Value, json};
use slotwise_calls::check_shape;
use slotwise_corpus::strict_json;
use slotwise_serve::mcp;
use slotwise_serve::off_thread;
use slotwise_serve::{LoggedCode, Refusal, Reply, not_found};
use slotwise_store::{
    Access, AdminCall, Error, KeyInfo, MAX_REQUEST_BYTES, MAX_TEXT_BYTES, Scope, Store, Verb,
};
use std::sync::LazyLock;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use tokio::sync::{Semaphore, SemaphorePermit};

const BODY_TIMEOUT: Duration = Duration::from_secs(60);

pub(crate) fn router(store: Store) -> Router {
    let routes = Verb::open_to(Access::Program).fold(Router::new(), |routes, spec| {
        let handler = async |State(store): State<Store>, request: Request| {
            call(store, spec.verb, request).await
        };
        routes.route(&format!("/v1/memory/{}", spec.name), post(handler))
    });
    let routes = AdminCall::all().iter().fold(routes, |routes, call| {
        let handler = async |State(store): State<Store>, request: Request| {
            administer(store, call, request).await
        };
        routes.route(&format!("/v1/admin/{}", call.name), post(handler))
    });
    routes
        .route("/mcp", any(speak_mcp))
        .route("/openapi.json", get(async || Json(openapi::description())))
        .route("/healthz", get(health))
        .fallback(async || not_found("route"))
        .method_not_allowed_fallback(async || {
            Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "WRONG_METHOD", "a verb takes POST")
        })
        .layer(middleware::from_fn(log))
        .with_state(store)
}

/// Where a route notes who called, for the log.
type LoggedAgent = Arc<OnceLock<String>>;

/// It gives the route and not the path, which is the caller's text.
async fn log(mut request: Request, next: Next) -> Response {
    let started = Instant::now();
    let route = request.extensions().get::<MatchedPath>().cloned();
    let agent = LoggedAgent::default();
    request.extensions_mut().insert(agent.clone());
    let response = next.run(request).await;
    tracing::info!(
        route = route.as_ref().map(MatchedPath::as_str),
        agent = agent.get().map(String::as_str),
        status = response.status().as_u16(),
        code = response.extensions().get().map(|LoggedCode(code)| *code),
        took_ms = started.elapsed().as_millis() as u64,
    );
    response
}

fn bad(cause: impl ToString) -> Refusal {
    Refusal::new(StatusCode::BAD_REQUEST, "INVALID", cause)
}

fn refusal(error: Error) -> Refusal {
    match error {
        Error::Invalid(_) | Error::Data(_) | Error::OtherModel(..) | Error::NoLlm => bad(error),
        Error::TooLarge(..) => Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, "TOO_LARGE", error),
        Error::NotFound(..) => Refusal::new(StatusCode::NOT_FOUND, "NOT_FOUND", error),
        Error::Forbidden(..) | Error::Denied(_) | Error::Unconfirmed(_) => {
            Refusal::new(StatusCode::FORBIDDEN, "FORBIDDEN", error)
        }
        Error::Busy | Error::Replaced | Error::Uncertain(_) | Error::Llm(_) => {
            Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "UNAVAILABLE", error)
        }
        _ => {
            // It may name the operator's files.
            tracing::warn!("{error}");
            Refusal::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "UNAVAILABLE",
                "the store is full or cannot be used; the server's log says why",
            )
        }
    }
}

async fn work<T: Send + 'static>(
    job: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Reply<T> {
    let fault = |_| {
        Refusal::new(
            StatusCode::INTERNAL_SERVER_ERROR,
            "INTERNAL",
            "a fault in Slotwise ended the call",
        )
    };
    off_thread(job).await.map_err(fault)?.map_err(refusal)
}

/// Calls take turns in the order that they came, since threads that all run at once leave some far
/// behind. One goes on without a turn after a while, so that slow calls hold up no other for long.
async fn turn() -> Option<SemaphorePermit<'static>> {
    static TURNS: LazyLock<Semaphore> = LazyLock::new(|| {
        Semaphore::new(4 * std::thread::available_parallelism().map_or(1, usize::from))
    });
    tokio::time::timeout(Duration::from_millis(60), TURNS.acquire()).await.ok()?.ok()
}

async fn key_of(store: Store, head: &Parts) -> Reply<KeyInfo> {
    let given = head
        .headers
        .get(header::AUTHORIZATION)
        .and_then(|value| value.to_str().ok()?.split_once(' '));
    let key = given
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map(|given| given.1.trim().to_owned());
    let refused = |why| Refusal::new(StatusCode::UNAUTHORIZED, "BAD_KEY", why);
    let key = key.ok_or_else(|| refused("give a key, as `Authorization: Bearer KEY`"))?;
    let key = work(move || store.look_up_key(&key)).await?;
    let key = key.ok_or_else(|| refused("the key is unknown or revoked"))?;
    if let Some(logged) = head.extensions.get::<LoggedAgent>() {
        _ = logged.set(key.id.clone());
    }
    Ok(key)
}

async fn authorize(store: Store, head: &Parts) -> Reply<Scope> {
    let key = key_of(store.clone(), head).await?;
    let mut named =
        head.headers.get_all("x-slotwise-scope").iter().map(|it| str::from_utf8(it.as_bytes()));
    match (named.next().transpose(), named.next()) {
        (Ok(name), None) => store.scope_for(&key, name).map_err(refusal),
        _ => Err(bad("give `X-Slotwise-Scope` once, in UTF-8")),
    }
}

async fn administer(store: Store, call: &'static AdminCall, request: Request) -> Reply<Response> {
    let (head, body) = request.into_parts();
    if !key_of(store.clone(), &head).await?.admin {
        return Err(refusal(Error::Denied("this needs an administrator's key".into())));
    }
    let body = read_body(body, MAX_TEXT_BYTES).await?;
    work(move || Ok(Json(call.run(&store, parse(body)?)?).into_response())).await
}

async fn health(State(store): State<Store>) -> Reply<Json<Value>> {
    work(move || store.check_health()).await.map(|()| Json(json!({"ok": true})))
}

/// A body that is within the limits, and so safe to parse.
async fn read_body(body: Body, string_bytes: usize) -> Reply<Bytes> {
    let bytes =
        tokio::time::timeout(BODY_TIMEOUT, axum::body::to_bytes(body, MAX_REQUEST_BYTES)).await;
    let bytes = bytes.map_err(|_| {
        Refusal::new(StatusCode::REQUEST_TIMEOUT, "TIMEOUT", "the body took too long")
    })?;
    let bytes = bytes.map_err(|_| {
        refusal(Error::TooLarge(
            "the body is cut off, or".into(),
            format!("{MAX_REQUEST_BYTES} bytes"),
        ))
    })?;
    let checked = work(move || Ok(check_shape(&bytes, string_bytes).map(|()| bytes))).await?;
    checked.map_err(|cause| Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, "TOO_LARGE", cause))
}

fn parse(body: Bytes) -> Result<Value, Error> {
    match str::from_utf8(&body) {
        Ok("") => Ok(json!({})),
        Ok(text) => Ok(strict_json(text)?),
        Err(_) => Err(Error::Invalid("the body is not UTF-8".into())),
    }
}

async fn call(store: Store, verb: Verb, request: Request) -> Reply<Response> {
    let (head, body) = request.into_parts();
    let scope = authorize(store, &head).await?;
    let string_bytes = if verb == Verb::Import { MAX_REQUEST_BYTES } else { MAX_TEXT_BYTES };
    let body = read_body(body, string_bytes).await?;
    // These wait for a language model, and not for the processor.
    let _turn =
        if verb.spec().pace == slotwise_store::Pace::AsksModel { None } else { turn().await };
    work(move || Ok(Json(scope.call(verb, parse(body)?)?).into_response())).await
}

/// A page on another site.
fn is_foreign(origin: &HeaderValue) -> bool {
    let is_local =
        |origin: Uri| origin.scheme().and(origin.host()).is_some_and(slotwise_io::is_loopback);
    !slotwise_serve::origin::is_desktop(origin)
        && !Uri::try_from(origin.as_bytes()).is_ok_and(is_local)
}

async fn speak_mcp(State(store): State<Store>, request: Request) -> Reply<Response> {
    let (head, body) = request.into_parts();
    if head.headers.get_all(header::ORIGIN).iter().any(is_foreign) {
        let cause = "a request from a page on another site is refused";
        return Err(Refusal::new(StatusCode::FORBIDDEN, "FOREIGN_ORIGIN", cause));
    }
    let scope = authorize(store, &head).await?;
    let request = Request::from_parts(head, read_body(body, MAX_TEXT_BYTES).await?.into());
    Ok(mcp::answer(Tools::Open(scope), request, MAX_REQUEST_BYTES).await)
}

//! The verbs over HTTP. The key alone chooses the scope.

use crate::openapi;
use crate::tools::Tools;
use axum::extract::{MatchedPath, Request, State};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::Response;
use axum::routing::{any, get, post};
use axum::{Json, Router};
use serde_json::{Value, json};
use slotwise_corpus::strict_json;
use slotwise_serve::mcp;
use slotwise_serve::off_thread;
use slotwise_serve::{LoggedCode, Refusal, Reply, not_found};
use slotwise_store::{Access, Error, MAX_REQUEST_BYTES, Scope, Store, Verb};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

const BODY_TIMEOUT: Duration = Duration::from_secs(60);

pub(crate) fn router(store: Store) -> Router {
    let routes = Verb::open_to(Access::Program).fold(Router::new(), |routes, spec| {
        let handler = async |State(store): State<Store>, request: Request| {
            call(store, spec.verb, request).await
        };
        routes.route(&format!("/v1/memory/{}", spec.name), post(handler))
    });
    routes
        .route("/mcp", any(speak_mcp))
        .route("/openapi.json", get(async || Json(openapi::description())))
        .route("/healthz", get(async || Json(json!({"ok": true}))))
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
        Error::Invalid(_) | Error::Data(_) | Error::OtherModel(..) => bad(error),
        Error::TooLarge(..) => Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, "TOO_LARGE", error),
        Error::NotFound(..) => Refusal::new(StatusCode::NOT_FOUND, "NOT_FOUND", error),
        Error::Forbidden(..) => Refusal::new(StatusCode::FORBIDDEN, "FORBIDDEN", error),
        Error::Busy => Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "UNAVAILABLE", error),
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

async fn authorize(store: Store, head: &Parts) -> Reply<Scope> {
    let given = head
        .headers
        .get(header::AUTHORIZATION)
        .and_then(|value| value.to_str().ok()?.split_once(' '));
    let key = given
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map(|given| given.1.trim().to_owned());
    let refused = |why| Refusal::new(StatusCode::UNAUTHORIZED, "BAD_KEY", why);
    let key = key.ok_or_else(|| refused("give a key, as `Authorization: Bearer KEY`"))?;
    let scope = work(move || store.authorize(&key)).await?;
    let scope = scope.ok_or_else(|| refused("the key is unknown or revoked"))?;
    if let Some((logged, agent)) =
        head.extensions.get::<LoggedAgent>().zip(scope.caller().agent.clone())
    {
        _ = logged.set(agent);
    }
    Ok(scope)
}

async fn call(store: Store, verb: Verb, request: Request) -> Reply<Json<Value>> {
    let (head, body) = request.into_parts();
    let scope = authorize(store, &head).await?;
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
    let text = str::from_utf8(&bytes).map_err(|_| bad("the body is not UTF-8"))?;
    let arguments = if text.is_empty() { json!({}) } else { strict_json(text).map_err(bad)? };
    work(move || scope.call(verb, arguments)).await.map(Json)
}

async fn speak_mcp(State(store): State<Store>, request: Request) -> Reply<Response> {
    let (head, body) = request.into_parts();
    let scope = authorize(store, &head).await?;
    let request = Request::from_parts(head, body);
    Ok(mcp::answer(Tools::new(scope), request, MAX_REQUEST_BYTES).await)
}

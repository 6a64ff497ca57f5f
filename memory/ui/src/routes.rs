//! The page's files, which hold no memories and need no token, and its calls, which need it.

use crate::assets;
use crate::calls::Memories;
use crate::guard::{Guard, harden};
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::Value;
use slotwise_serve::{Refusal, Reply, not_found, off_thread};
use slotwise_store::{Error, MAX_REQUEST_BYTES};
use std::sync::Arc;

struct Shared {
    guard: Guard,
    memories: Memories,
}

pub(crate) fn router(guard: Guard, memories: Memories) -> Router {
    let shared = Arc::new(Shared { guard, memories });
    let files = assets::all().fold(Router::new(), |routes, asset| {
        let reply = ([(header::CONTENT_TYPE, asset.media_type)], asset.text);
        routes.route(asset.path, get(reply))
    });
    files
        .route("/call", post(call))
        .fallback(async || not_found("route"))
        .layer(middleware::from_fn_with_state(shared.clone(), screen))
        .with_state(shared)
}

async fn screen(State(shared): State<Arc<Shared>>, request: Request, next: Next) -> Response {
    let mut response = match shared.guard.check_sender(request.headers()) {
        Ok(()) => next.run(request).await,
        Err(refusal) => refusal.into_response(),
    };
    harden(response.headers_mut());
    response
}

async fn call(State(shared): State<Arc<Shared>>, request: Request) -> Reply<Json<Value>> {
    shared.guard.check_token(request.headers())?;
    let body =
        axum::body::to_bytes(request.into_body(), MAX_REQUEST_BYTES).await.map_err(|_| {
            let limit = format!("{MAX_REQUEST_BYTES} bytes");
            refusal(Error::TooLarge("the body is cut off, or".into(), limit))
        })?;
    let reply = off_thread(move || shared.memories.answer(&body)).await.map_err(|_| {
        let why = "a fault in Slotwise ended the call";
        Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, "INTERNAL", why)
    })?;
    reply.map(Json).map_err(refusal)
}

/// The caller started this server, and so may be told any cause.
fn refusal(error: Error) -> Refusal {
    let (status, code) = match error {
        Error::Invalid(_) | Error::Data(_) | Error::OtherModel(..) | Error::NoLlm => {
            (StatusCode::BAD_REQUEST, "INVALID")
        }
        Error::TooLarge(..) => (StatusCode::PAYLOAD_TOO_LARGE, "TOO_LARGE"),
        Error::NotFound(..) => (StatusCode::NOT_FOUND, "NOT_FOUND"),
        Error::Forbidden(..) | Error::Denied(_) | Error::Unconfirmed(_) => {
            (StatusCode::FORBIDDEN, "FORBIDDEN")
        }
        _ => (StatusCode::SERVICE_UNAVAILABLE, "UNAVAILABLE"),
    };
    Refusal::new(status, code, error)
}

//! The HTTP routes.

use crate::app::{App, miner};
use crate::metrics::{Metrics, TEXT_FORMAT};
use crate::readers;
use crate::reading::ReadState;
use crate::refusal::{failed, malformed};
use crate::submit::submit;

use axum::body::Bytes;
use axum::extract::{MatchedPath, Path, Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};
use slotwise_corpus::Probes;
use slotwise_jobs::internal::{Challenge, corpus_root};
use slotwise_ledger::Ledger;
use slotwise_merkle::hex;
use slotwise_serve::{LoggedCode, Refusal, Reply, not_found};

use slotwise_shards::Address;
use slotwise_state::StateRoot;
use std::sync::Arc;

use std::time::{Duration, Instant};

/// Longer than the ledger waits for another writer.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(15);
const JSON_LINES: [(header::HeaderName, &str); 1] =
    [(header::CONTENT_TYPE, "application/x-ndjson")];

impl App {
    async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&mut Ledger) -> Reply<T> + Send + 'static,
    ) -> Reply<T> {
        self.reads.read(|held| read(&mut held.ledger)).await
    }

    async fn download<F>(&self, read: F) -> Reply<Response>
    where
        F: FnOnce(&mut ReadState) -> Reply<Bytes> + Send + 'static,
    {
        let size = |lines: &Reply<Bytes>| lines.as_ref().map_or(0, Bytes::len);
        Ok((JSON_LINES, self.downloads.pass(self.reads.read(read), size).await?).into_response())
    }

    pub(crate) fn router(self) -> Router {
        let app = Arc::new(self);
        let routes = Router::new()
            .route("/challenge", get(challenge))
            .route("/state", get(state))
            .route("/substrate/{root}", get(substrate))
            .route("/corpus/{root}", get(corpus))
            .route("/probes/{root}", get(probes))
            .route("/forgotten", get(forgotten))
            .route("/epoch/{number}", get(epoch))
            .route_layer(middleware::from_fn_with_state(app.clone(), readers::admit))
            .route("/submit", post(submit));
        Router::new()
            .route("/healthz", get(async || Json(json!({"ok": true}))))
            .route("/metrics", get(metrics))
            .nest("/v1/cortex", routes.clone())
            .nest("/v1/coretex", routes)
            .fallback(async || not_found("route"))
            .method_not_allowed_fallback(async || {
                Refusal::new(
                    StatusCode::METHOD_NOT_ALLOWED,
                    "WRONG_METHOD",
                    "submit takes POST, and the rest GET",
                )
            })
            .layer(middleware::from_fn_with_state(app.metrics.clone(), time_and_log))
            .with_state(app)
    }
}

async fn time_and_log(
    State(metrics): State<Arc<Metrics>>,
    request: Request,
    next: Next,
) -> Response {
    let matched = request.extensions().get::<MatchedPath>().cloned();
    let started = Instant::now();
    let method = request.method().clone();
    let miner = miner(request.headers()).ok();
    let path: String = request.uri().path().chars().take(200).collect();
    let response =
        tokio::time::timeout(REQUEST_TIMEOUT, next.run(request)).await.unwrap_or_else(|_| {
            Refusal::new(StatusCode::REQUEST_TIMEOUT, "TIMEOUT", "the request took too long")
                .into_response()
        });
    let code = response.extensions().get().map(|LoggedCode(code)| *code);
    let route = matched
        .as_ref()
        .and_then(|path| path.as_str().rsplit('/').find(|part| !part.starts_with('{')));
    metrics.count(route.unwrap_or("other"), response.status().as_str(), code, started.elapsed());
    tracing::info!(
        method = method.as_str(),
        path,
        miner = miner.map(|miner| miner.to_string()),
        status = response.status().as_u16(),
        code,
        took_ms = started.elapsed().as_millis() as u64,
    );
    response
}

fn root(text: &str) -> Reply<[u8; 32]> {
    hex::decode_array(text).map_err(malformed)
}

async fn metrics(State(app): State<Arc<App>>) -> Reply<impl IntoResponse> {
    let metrics = app.metrics.clone();
    let text = app.read(move |ledger| {
        let live = ledger.snapshot().map_err(failed)?;
        metrics
            .to_text(&live.status(), live.entries())
            .map_err(|error| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, "INTERNAL", error))
    });
    Ok(([(header::CONTENT_TYPE, TEXT_FORMAT)], app.statuses.pass(text, |_| 0).await?))
}

async fn challenge(State(app): State<Arc<App>>, headers: HeaderMap) -> Reply<Json<Challenge>> {
    let miner = miner(&headers)?;
    let id = app.ledger_id;
    let admission = app.gate.admission(miner);
    app.read(move |ledger| {
        Ok(Json(
            ledger
                .challenge(miner, |live, shard| Challenge::new(live, miner, shard, id, admission))
                .map_err(failed)?,
        ))
    })
    .await
}

/// The miner that a read names, if any. In a contest it is shown its own candidate.
fn reader(headers: &HeaderMap) -> Reply<Option<Address>> {
    headers.contains_key("x-miner").then(|| miner(headers)).transpose()
}

async fn state(State(app): State<Arc<App>>, headers: HeaderMap) -> Reply<Json<Value>> {
    let reader = reader(&headers)?;
    app.read(move |ledger| {
        let live = ledger.snapshot().map_err(failed)?;
        let root = reader.map_or(live.state().root(), |miner| live.root_for(miner));
        Ok(Json(json!({
            "epoch": live.opening().epoch, "parentStateRoot": root,
            "experienceCorpusRoot": corpus_root(live), "secretRevealed": live.is_sealed(),
        })))
    })
    .await
}

async fn substrate(
    State(app): State<Arc<App>>,
    Path(text): Path<String>,
    headers: HeaderMap,
) -> Reply<Vec<u8>> {
    let root = StateRoot::new(root(&text)?);
    let reader = reader(&headers)?;
    app.read(move |ledger| {
        let live = ledger.snapshot().map_err(failed)?;
        let words = live.words_at(root).or_else(|| live.candidate(root, reader));
        Ok(words.ok_or_else(|| not_found("state in this epoch"))?.pack())
    })
    .await
}

async fn corpus(State(app): State<Arc<App>>, Path(text): Path<String>) -> Reply<Response> {
    let root = root(&text)?;
    app.download(move |ReadState { ledger, corpus }| {
        let live = ledger.snapshot().map_err(failed)?;
        let content_root = live.opening().content_root;
        // Only the corpus's own roots are looked up: the hidden probes are stored beside it.
        if ![corpus_root(live).as_bytes(), content_root.as_bytes()].contains(&&root) {
            return Err(not_found("corpus in this epoch"));
        }
        let version = (content_root, live.forgotten().len());
        let kept = corpus.take().filter(|kept| kept.0 == version).map(|kept| kept.1);
        let lines =
            kept.map_or_else(|| ledger.corpus_lines().map(Bytes::from), Ok).map_err(failed)?;
        // The next epoch may have opened in between.
        if ledger.snapshot().map_err(failed)?.opening().content_root != content_root {
            return Err(not_found("corpus in this epoch"));
        }
        Ok(corpus.insert((version, lines)).1.clone())
    })
    .await
}

async fn probes(State(app): State<Arc<App>>, Path(text): Path<String>) -> Reply<Response> {
    let root = root(&text)?;
    app.download(move |held| {
        let live = held.ledger.snapshot().map_err(failed)?;
        let opening = live.opening();
        let named = opening.visible_probe_root.is_some_and(|visible| *visible.as_bytes() == root);
        let lines = opening.visible_probes().filter(|_| named);
        let lines = lines.ok_or_else(|| not_found("visible probes in this epoch"))?;
        if live.forgotten().is_empty() {
            return Ok(lines.to_owned().into());
        }
        let probes = Probes::parse(lines).map_err(|error| failed(error.into()))?;
        Ok(probes.to_lines_withholding(&|id| live.forgotten().contains_key(id)).into())
    })
    .await
}

async fn forgotten(State(app): State<Arc<App>>) -> Reply<Json<Value>> {
    app.read(|ledger| {
        Ok(Json(
            json!({"ids": Vec::from_iter(ledger.snapshot().map_err(failed)?.forgotten().keys())}),
        ))
    })
    .await
}

async fn epoch(State(app): State<Arc<App>>, Path(text): Path<String>) -> Reply<impl IntoResponse> {
    let number = text.parse().map_err(|_| malformed("an epoch is a whole number"))?;
    let status = app.read(move |ledger| {
        ledger.status_of(number).map_err(failed)?.ok_or_else(|| not_found("epoch"))
    });
    app.statuses
        .pass(async { status.await.map(|status| Json(status).into_response()) }, |_| 0)
        .await
}

//! The HTTP routes.

use crate::refusal::{LoggedCode, Refusal, Reply, malformed, not_found};
use crate::submit::submit;
use crate::worker::Job;
use axum::extract::{Path, Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};
use slotwise_api::internal::{Challenge, corpus_root};
use slotwise_ledger::{EntryHash, Ledger};
use slotwise_merkle::hex;
use slotwise_shards::Address;
use slotwise_state::StateRoot;
use std::time::{Duration, Instant, SystemTime};
use tokio::sync::{mpsc, oneshot};

/// Longer than the ledger waits for another writer.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(15);
const JSON_LINES: [(header::HeaderName, &str); 1] =
    [(header::CONTENT_TYPE, "application/x-ndjson")];

#[derive(Clone)]
pub(crate) struct App {
    pub(crate) worker: mpsc::Sender<Job>,
    pub(crate) ledger_id: EntryHash,
    pub(crate) require_signatures: bool,
}

impl App {
    pub(crate) async fn ask<T>(
        &self,
        job: impl FnOnce(oneshot::Sender<Reply<T>>) -> Job,
    ) -> Reply<T> {
        let busy = || {
            Refusal::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "UNAVAILABLE",
                "the server is busy; try again",
            )
        };
        let (sender, receiver) = oneshot::channel();
        self.worker.try_send(job(sender)).map_err(|_| busy())?;
        receiver.await.map_err(|_| busy())?
    }

    async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&mut Ledger) -> Reply<T> + Send + 'static,
    ) -> Reply<T> {
        self.ask(|reply| Job::Read(Box::new(move |ledger| _ = reply.send(read(ledger))))).await
    }

    pub(crate) fn router(self) -> Router {
        let routes = Router::new()
            .route("/challenge", get(challenge))
            .route("/submit", post(submit))
            .route("/state", get(state))
            .route("/substrate/{root}", get(substrate))
            .route("/corpus/{root}", get(corpus))
            .route("/probes/{root}", get(probes))
            .route("/forgotten", get(forgotten))
            .route("/epoch/{number}", get(epoch));
        Router::new()
            .route("/healthz", get(async || Json(json!({"ok": true}))))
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
            .layer(middleware::from_fn(time_and_log))
            .with_state(self)
    }
}

async fn time_and_log(request: Request, next: Next) -> Response {
    let (started, method, miner) =
        (Instant::now(), request.method().clone(), miner(request.headers()).ok());
    let path: String = request.uri().path().chars().take(200).collect();
    let response =
        tokio::time::timeout(REQUEST_TIMEOUT, next.run(request)).await.unwrap_or_else(|_| {
            Refusal::new(StatusCode::REQUEST_TIMEOUT, "TIMEOUT", "the request took too long")
                .into_response()
        });
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    tracing::info!(
        time_ms = now.as_millis() as u64,
        method = method.as_str(),
        path,
        miner = miner.map(|miner| miner.to_string()),
        status = response.status().as_u16(),
        code = response.extensions().get().map(|LoggedCode(code)| *code),
        took_ms = started.elapsed().as_millis() as u64,
    );
    response
}

pub(crate) fn miner(headers: &HeaderMap) -> Reply<Address> {
    let header = headers.get("x-miner").and_then(|value| value.to_str().ok());
    let text = header.ok_or_else(|| malformed("give the miner's address in the x-miner header"))?;
    text.parse().map_err(|error| malformed(format!("x-miner: {error}")))
}

fn root(text: &str) -> Reply<[u8; 32]> {
    hex::decode_array(text).map_err(malformed)
}

async fn challenge(State(app): State<App>, headers: HeaderMap) -> Reply<Json<Challenge>> {
    let (miner, id, signed) = (miner(&headers)?, app.ledger_id, app.require_signatures);
    app.read(move |ledger| {
        Ok(Json(
            ledger
                .challenge(miner, |live, shard| Challenge::new(live, miner, shard, id, signed))?,
        ))
    })
    .await
}

async fn state(State(app): State<App>) -> Reply<Json<Value>> {
    app.read(|ledger| {
        let live = ledger.snapshot()?;
        Ok(Json(json!({
            "epoch": live.opening().epoch, "parentStateRoot": live.state().root(),
            "experienceCorpusRoot": corpus_root(live), "secretRevealed": live.is_sealed(),
        })))
    })
    .await
}

async fn substrate(State(app): State<App>, Path(text): Path<String>) -> Reply<Vec<u8>> {
    let root = StateRoot::new(root(&text)?);
    app.read(move |ledger| {
        Ok(ledger
            .snapshot()?
            .words_at(root)
            .ok_or_else(|| not_found("state in this epoch"))?
            .pack())
    })
    .await
}

async fn corpus(State(app): State<App>, Path(text): Path<String>) -> Reply<impl IntoResponse> {
    let root = root(&text)?;
    let lines = app.read(move |ledger| {
        let live = ledger.snapshot()?;
        // Only the corpus's own roots are looked up: the hidden probes are stored beside it.
        let named =
            [corpus_root(live).as_bytes(), live.opening().content_root.as_bytes()].contains(&&root);
        let opening = named
            .then(|| live.opening().clone())
            .ok_or_else(|| not_found("corpus in this epoch"))?;
        Ok(ledger.corpus_lines(opening.content_root)?)
    });
    Ok((JSON_LINES, lines.await?))
}

async fn probes(State(app): State<App>, Path(text): Path<String>) -> Reply<impl IntoResponse> {
    let root = root(&text)?;
    let lines = app.read(move |ledger| {
        let opening = ledger.snapshot()?.opening();
        let named = opening.visible_probe_root.is_some_and(|visible| *visible.as_bytes() == root);
        opening
            .visible_probes()
            .filter(|_| named)
            .map(str::to_owned)
            .ok_or_else(|| not_found("visible probes in this epoch"))
    });
    Ok((JSON_LINES, lines.await?))
}

async fn forgotten(State(app): State<App>) -> Reply<Json<Value>> {
    app.read(|ledger| {
        Ok(Json(json!({"ids": Vec::from_iter(ledger.snapshot()?.forgotten().keys())})))
    })
    .await
}

async fn epoch(State(app): State<App>, Path(text): Path<String>) -> Reply<impl IntoResponse> {
    let number = text.parse().map_err(|_| malformed("an epoch is a whole number"))?;
    app.read(move |ledger| ledger.status_of(number)?.map(Json).ok_or_else(|| not_found("epoch")))
        .await
}

//! The HTTP routes.

use crate::worker::{Job, Offer, Refusal, Reply};
use axum::body::Body;
use axum::extract::{Path, Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};
use slotwise_api::internal::{Challenge, MAX_BODY_BYTES, corpus_root};
use slotwise_corpus::{CorpusRoot, strict_json};
use slotwise_ledger::{Answer, EntryHash, Event, Ledger, Signature};
use slotwise_merkle::{hex, keccak_joined};
use slotwise_shards::Address;
use slotwise_state::{Code, Patch, PatchJson, StateRoot};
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

/// Marks a response with its code, for the log.
#[derive(Clone)]
struct LoggedCode(&'static str);

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let Self { status, code, message, details: mut body } = self;
        body["error"] =
            status.canonical_reason().unwrap_or_default().to_lowercase().replace(' ', "_").into();
        (body["code"], body["message"]) = (code.into(), message.into());
        let mut response = (status, axum::Extension(LoggedCode(code)), Json(body)).into_response();
        if status == StatusCode::TOO_MANY_REQUESTS {
            response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from_static("1"));
        }
        response
    }
}

fn malformed(message: impl ToString) -> Refusal {
    Refusal::new(StatusCode::BAD_REQUEST, Code::Malformed.as_str(), message)
}

fn not_found(what: &str) -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, "NOT_FOUND", format!("no such {what}"))
}

impl App {
    async fn ask<T>(&self, job: impl FnOnce(oneshot::Sender<Reply<T>>) -> Job) -> Reply<T> {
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

fn miner(headers: &HeaderMap) -> Reply<Address> {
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

async fn submit(State(app): State<App>, headers: HeaderMap, body: Body) -> Reply<Json<Value>> {
    let too_large = |_| {
        Refusal::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            "TOO_LARGE",
            "the body is cut off, or over the limit of 64 KiB",
        )
    };
    let bytes = axum::body::to_bytes(body, MAX_BODY_BYTES).await.map_err(too_large)?;
    let miner = miner(&headers)?;
    let body = strict_json(std::str::from_utf8(&bytes).map_err(malformed)?).map_err(malformed)?;
    let patch = PatchJson::deserialize(&body).map_err(malformed)?.to_patch();
    let patch = patch
        .map_err(|error| Refusal::new(StatusCode::BAD_REQUEST, error.code().as_str(), error))?;
    let written = headers
        .get("x-signature")
        .map(|value| value.to_str().unwrap_or_default())
        .or(body["signature"].as_str());
    let signature = written.map(|text| text.parse().map(Signature::normalized)).transpose();
    let signature = signature
        .map_err(|error| Refusal::new(StatusCode::UNAUTHORIZED, "BAD_SIGNATURE", error))?;
    let offer = Offer { miner, patch: patch.clone(), signature };
    let (answer, corpus_root) = app.ask(|reply| Job::Submit(offer, reply)).await?;
    describe(&patch, answer, corpus_root).map(Json)
}

fn describe(patch: &Patch, answer: Answer, corpus_root: CorpusRoot) -> Reply<Value> {
    let receipt = &answer.receipt;
    let mut body = json!({"receipt": receipt, "signature": receipt.signature, "entryHash": receipt.hash, "repeated": answer.repeated});
    if let Some(code) = answer.code {
        let status = if code == Code::WrongParent {
            StatusCode::CONFLICT
        } else {
            StatusCode::UNPROCESSABLE_ENTITY
        };
        return Err(Refusal { details: body, ..Refusal::new(status, code.as_str(), code.cause()) });
    }
    if let Event::Submit(submission) = &receipt.event {
        body["newStateRoot"] = json!(submission.root);
    }
    body["ok"] = true.into();
    body["worldSeed"] = json!(answer.shard_id);
    body["docHash"] = json!(patch.parent());
    body["questionsHash"] = json!(corpus_root);
    body["constraintsHash"] =
        hex::encode(&keccak_joined(&[answer.shard_id.as_bytes(), patch.parent().as_bytes()]))
            .into();
    body["answersHash"] = json!(patch.hash());
    body["rulesVersion"] = "0xC0".into();
    Ok(body)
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

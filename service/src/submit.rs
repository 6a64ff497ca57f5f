//! The route that takes a patch.

use crate::refusal::{Refusal, Reply, malformed};
use crate::routes::{App, miner};
use crate::worker::{Job, Offer};
use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};
use slotwise_api::internal::MAX_BODY_BYTES;
use slotwise_corpus::{CorpusRoot, strict_json};
use slotwise_ledger::{Answer, Event, Signature};
use slotwise_merkle::{hex, keccak_joined};
use slotwise_state::{Code, Patch, PatchJson};

pub(crate) async fn submit(
    State(app): State<App>,
    headers: HeaderMap,
    body: Body,
) -> Reply<Json<Value>> {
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

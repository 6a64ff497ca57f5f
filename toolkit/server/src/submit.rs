//! The route that takes a patch.

use crate::app::{App, miner};
use crate::refusal::{failed, malformed};
use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};
use slotwise_corpus::{CorpusRoot, strict_json};
use slotwise_jobs::internal::MAX_BODY_BYTES;
use slotwise_ledger::{Answer, Event, Offer, Signature, submission_message};
use slotwise_merkle::{hex, keccak_joined};
use slotwise_serve::{Refusal, Reply};
use slotwise_shards::Address;
use slotwise_state::{Code, Patch, PatchJson};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

pub(crate) async fn submit(
    State(app): State<Arc<App>>,
    headers: HeaderMap,
    body: Body,
) -> Reply<Json<Value>> {
    match take(&app, &headers, body).await {
        // These cost their sender nothing, so a flood of them is answered slowly.
        Err(refusal) if matches!(refusal.status.as_u16(), 400 | 401 | 403 | 429) => {
            app.junk.pass(async { Err(refusal) }, |_| 0).await
        }
        reply => reply.map(Json),
    }
}

/// The offer with its signature. One for the epoch before passes too, to be told that it is late.
async fn authenticate(
    app: &App,
    miner: Address,
    patch: &Patch,
    signature: Option<Signature>,
) -> Reply<Offer> {
    let offer = Offer::new(miner, patch.clone());
    let offer = if app.gate.is_open() { offer.from_anyone() } else { offer };
    let known = app.epoch.load(Relaxed);
    if signature.is_none() && !app.gate.require_signatures {
        return Ok(offer);
    }
    let signed_for = |epoch| offer.signed(app.ledger_id, epoch, signature?);
    if let Some(signed) = signed_for(known) {
        return Ok(signed);
    }
    let live =
        app.reads.read(|held| Ok(held.ledger.snapshot().map_err(failed)?.opening().epoch)).await?;
    app.epoch.fetch_max(live, Relaxed);
    [live, live - 1]
        .into_iter()
        .filter(|epoch| ![0, known].contains(epoch))
        .find_map(signed_for)
        .ok_or_else(|| {
            let message = submission_message(app.ledger_id, live, patch.hash());
            let hint = format!("x-signature must be {miner}'s EIP-191 signature of {message:?}");
            Refusal::new(StatusCode::UNAUTHORIZED, "BAD_SIGNATURE", hint)
        })
}

async fn take(app: &App, headers: &HeaderMap, body: Body) -> Reply<Value> {
    let too_large = |_| {
        Refusal::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            "TOO_LARGE",
            "the body is cut off, or over the limit of 64 KiB",
        )
    };
    let bytes = axum::body::to_bytes(body, MAX_BODY_BYTES).await.map_err(too_large)?;
    let miner = miner(headers)?;
    app.gate.check_list(miner)?;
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
    // The signature comes first, so that no one can use up another miner's rate.
    let offer = authenticate(app, miner, &patch, signature).await?;
    app.gate.check_rate(miner)?;
    let (answer, corpus_root) = app.worker.submit(offer).await?;
    describe(&patch, answer, corpus_root)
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
        let mut message = code.cause().to_owned();
        if let Some(objection) = answer.objection {
            body["word"] = json!(objection.word);
            body["rule"] = objection.rule.into();
            message = objection.to_string();
        }
        return Err(Refusal { details: body, ..Refusal::new(status, code.as_str(), message) });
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

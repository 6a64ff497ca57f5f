//! Who may read from a contest. Where submissions are signed, so are reads: a candidate is its
//! miner's own, and a list of miners covers the memories too.

use crate::app::{App, miner};
use crate::refusal::failed;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::Response;
use serde_json::json;
use slotwise_ledger::{Signature, reading_message};
use slotwise_serve::{Refusal, Reply};
use std::sync::Arc;

fn check(app: &App, headers: &HeaderMap, epoch: u64) -> Reply<()> {
    let message = reading_message(app.ledger_id, epoch);
    let written = headers.get("x-signature").and_then(|value| value.to_str().ok());
    let signature = written.and_then(|text| text.parse().map(Signature::normalized).ok());
    let signer = signature.and_then(|signature| signature.signer(message.as_bytes()));
    match signer.filter(|&signer| miner(headers).is_ok_and(|named| named == signer)) {
        Some(reader) => app.gate.check_list(reader),
        None => {
            let hint = format!(
                "x-signature must be the EIP-191 signature of {message:?} by the address in x-miner"
            );
            let details = json!({"ledgerId": app.ledger_id, "epoch": epoch});
            Err(Refusal {
                details,
                ..Refusal::new(StatusCode::UNAUTHORIZED, "BAD_SIGNATURE", hint)
            })
        }
    }
}

pub(crate) async fn admit(
    State(app): State<Arc<App>>,
    request: Request,
    next: Next,
) -> Reply<Response> {
    if app.gate.require_signatures {
        let contest = app.reads.read(|held| {
            let live = held.ledger.snapshot().map_err(failed)?;
            Ok(live.is_contest().then_some(live.opening().epoch))
        });
        if let Some(Err(refusal)) =
            contest.await?.map(|epoch| check(&app, request.headers(), epoch))
        {
            return app.junk.pass(async { Err(refusal) }, |_| 0).await;
        }
    }
    Ok(next.run(request).await)
}

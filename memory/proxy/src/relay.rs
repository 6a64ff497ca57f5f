//! One request: compiled, sent on, and its reply passed back as it arrives.

use crate::guard::{self, Failure};
use crate::header_text;
use crate::upstream::Upstream;
use crate::writes::{Heard, WriteQueue};
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::Response;
use slotwise_context::{Ending, Receipt, ReplyReader, Request, Said};
use slotwise_serve::off_thread;
use std::io::{self, Read};
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::sync::{mpsc, oneshot};
use tokio_stream::wrappers::ReceiverStream;

const MAX_BODY_BYTES: usize = 512 << 20;
const BODY_TIMEOUT: Duration = Duration::from_secs(300);
/// Breaking a connection drops what it has not sent yet.
const PAUSE_BEFORE_BREAKING: Duration = Duration::from_millis(100);

pub(crate) struct Relay {
    pub(crate) upstream: Upstream,
    pub(crate) writes: WriteQueue,
    pub(crate) budget: usize,
    pub(crate) shadow: bool,
}

/// A chat request that was understood.
struct Turn {
    body: Option<String>,
    receipt: Receipt,
    history: Vec<Said>,
}

/// Reads a reply on its way by. However it ends, the queue hears of it once.
struct Listening<'a> {
    writes: &'a WriteQueue,
    heard: Option<Heard>,
    reader: ReplyReader,
    /// The bytes still to come, if the upstream said.
    left: Option<usize>,
}

impl Listening<'_> {
    fn end(&mut self, ending: Ending) {
        if let Some(heard) = self.heard.take() {
            self.writes.finish(heard, ending);
        }
    }

    /// No bytes are the end.
    fn hear(&mut self, bytes: &[u8]) {
        if self.heard.is_some() {
            self.left = self.left.map(|left| left.saturating_sub(bytes.len()));
            let is_last = bytes.is_empty() || self.left == Some(0);
            let ending = self
                .reader
                .push(bytes)
                .or_else(|| is_last.then(|| std::mem::take(&mut self.reader).finish()));
            if let Some(ending) = ending {
                self.end(ending);
            }
        }
    }
}

impl Drop for Listening<'_> {
    fn drop(&mut self) {
        self.end(Ending::CutOff);
    }
}

pub(crate) async fn answer(
    State(relay): State<Arc<Relay>>,
    request: axum::extract::Request,
) -> Result<Response, Failure> {
    let (head, body) = request.into_parts();
    guard::check(&head)?;
    let too_large = || {
        Failure(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("the body is cut off, or over {} MiB", MAX_BODY_BYTES >> 20),
        )
    };
    if axum::body::HttpBody::size_hint(&body).lower() > MAX_BODY_BYTES as u64 {
        return Err(too_large());
    }
    let body = tokio::time::timeout(BODY_TIMEOUT, axum::body::to_bytes(body, MAX_BODY_BYTES)).await;
    let body = body
        .map_err(|_| Failure(StatusCode::REQUEST_TIMEOUT, "the body took too long".into()))?
        .map_err(|_| too_large())?;
    let (reply, replied) = oneshot::channel();
    off_thread(move || relay.forward(head, &body, reply));
    replied.await.map_err(|_| {
        Failure(StatusCode::INTERNAL_SERVER_ERROR, "a fault in Slotwise ended the request".into())
    })?
}

impl Relay {
    /// What we cannot read is the upstream's to refuse.
    fn compile(&self, body: &[u8]) -> Option<Turn> {
        let request = Request::parse(str::from_utf8(body).ok()?).ok()?;
        let (body, receipt) = match self.writes.caught_up() {
            Ok(scope) => scope.compile_parsed(&request, self.budget),
            Err(error) => {
                tracing::warn!("a request goes as it came: {error}");
                (None, request.passthrough(error.to_string()))
            }
        };
        Some(Turn { body: body.filter(|_| !self.shadow), receipt, history: request.into_said() })
    }

    fn forward(
        &self,
        mut head: Parts,
        body: &[u8],
        reply: oneshot::Sender<Result<Response, Failure>>,
    ) {
        let started = Instant::now();
        let route = guard::chat_route(&head);
        let turn = route.and_then(|_| self.compile(body));
        if turn.is_some() {
            head.headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        }
        let compiled = turn.as_ref().and_then(|turn| turn.body.as_deref());
        let (upstream, stream) =
            match self.upstream.send(head, compiled.map_or(body, str::as_bytes)) {
                Ok(upstream) => upstream.into_parts(),
                Err(failure) => return drop(reply.send(Err(failure))),
            };
        let status = upstream.status;
        let receipt = turn.as_ref().map(|turn| &turn.receipt);
        // Neither the path nor a header: either may hold a key.
        tracing::info!(
            route,
            status = status.as_u16(),
            original_tokens = receipt.map(|receipt| receipt.original_tokens as u64),
            forwarded_tokens = receipt.map(|receipt| receipt.forwarded_tokens as u64),
            took_ms = started.elapsed().as_millis() as u64,
        );
        let heard = turn
            .filter(|_| status.is_success())
            .map(|turn| self.writes.begin(turn.history, turn.receipt));
        let text = |name| header_text(&upstream.headers, name);
        let listening = Listening {
            writes: &self.writes,
            heard,
            reader: ReplyReader::new(text(header::CONTENT_TYPE).starts_with("text/event-stream")),
            left: text(header::CONTENT_LENGTH).parse().ok(),
        };
        let (client, pieces) = mpsc::channel(1);
        if reply
            .send(Ok(Response::from_parts(
                upstream,
                Body::from_stream(ReceiverStream::new(pieces)),
            )))
            .is_ok()
        {
            pass_on(stream, &client, listening);
        }
    }
}

/// The queue hears of the end before the client does, so the client's next request waits for it.
fn pass_on(
    mut stream: impl Read,
    client: &mpsc::Sender<io::Result<Bytes>>,
    mut listening: Listening,
) {
    let mut buffer = [0; 16 << 10];
    loop {
        let piece = match stream.read(&mut buffer) {
            Ok(length) => &buffer[..length],
            Err(error) => {
                drop(listening);
                tracing::warn!("the upstream broke off: {error}");
                std::thread::sleep(PAUSE_BEFORE_BREAKING);
                return drop(client.blocking_send(Err(error)));
            }
        };
        let Some(room) = tokio::runtime::Handle::current().block_on(client.reserve()).ok() else {
            return;
        };
        listening.hear(piece);
        if piece.is_empty() {
            return;
        }
        room.send(Ok(Bytes::copy_from_slice(piece)));
    }
}

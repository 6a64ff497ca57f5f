//! `compile`: what the store has on a request to a chat model.

use super::bearing::Recollection;
use crate::change::{hex, random};
use crate::error::invalid;
use crate::{Receipt, Result, Scope, limits};
use serde::Serialize;
use serde_json::value::RawValue;
use slotwise_context::{Plan, Record, Request, Terms};

/// A request as it should be sent.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Compiled {
    request: Box<RawValue>,
    pub receipt: Receipt,
}

impl Compiled {
    /// The request as it is, for a caller whose store cannot be opened.
    pub fn passthrough(request: &str, why: impl Into<String>) -> Result<Self> {
        Self::new(request.to_owned(), Request::parse(request).map_err(invalid)?.passthrough(why))
    }

    fn new(request: String, receipt: Receipt) -> Result<Self> {
        Ok(Self { request: RawValue::from_string(request).map_err(invalid)?, receipt })
    }

    /// The body, as JSON.
    pub fn request(&self) -> &str {
        self.request.get()
    }
}

impl Scope {
    /// Puts evidence in the place of a request's older exchanges, and keeps the receipt. `budget` is
    /// in tokens. It remembers nothing, and if the store fails the request comes back as it was.
    pub fn compile(&self, request: &str, budget: usize) -> Result<Compiled> {
        let parsed = Request::parse(request).map_err(invalid)?;
        let Plan { body, receipt, .. } =
            self.plan(&parsed, budget, None, &[]).unwrap_or_else(|error| {
                tracing::warn!("a request goes as it came: {error}");
                Plan { body: None, receipt: parsed.passthrough(error.to_string()), heard: None }
            });
        if let Err(error) = self.keep_receipt(&receipt, false) {
            tracing::warn!("the receipt was not kept: {error}");
        }
        Compiled::new(body.unwrap_or_else(|| request.to_owned()), receipt)
    }

    /// What a request through the proxy becomes. `pending` are the records that wait to be overheard.
    pub fn plan_in_thread(
        &self,
        request: &Request,
        budget: usize,
        pending: &[Record],
    ) -> Result<Plan> {
        self.plan(request, budget, Some(&hex(&random::<8>()?)), pending)
    }

    fn plan(
        &self,
        request: &Request,
        budget: usize,
        name: Option<&str>,
        pending: &[Record],
    ) -> Result<Plan> {
        let mut query = request.question().filter(|_| request.needs_evidence()).unwrap_or_default();
        query.truncate(query.floor_char_boundary(limits::SHORT_TEXT_BYTES));
        let vector = if query.is_empty() { None } else { self.query_vector(&query)? };
        let terms = Terms { budget, name, text_bytes: limits::TEXT_BYTES, pending };
        self.read_rows(|view, database| {
            let text_bytes = &|place| database.text_bytes(&self.name, place).ok();
            let memories =
                Recollection { view, query: &query, vector: vector.as_ref(), text_bytes };
            Ok(request.plan(&memories, terms))
        })
    }
}

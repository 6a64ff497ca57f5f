//! All that the page can ask of the store. `page/api.js` has the same list.

use serde::Deserialize;
use serde_json::{Value, json};
use slotwise_store::{
    Confirm, Correct, Error, Moment, Profile, Recall, Resolve, Result, Scope, Share, Store,
};

/// Such as `{"scope": "ann", "call": {"details": {"id": "m1-5c0ffee5"}}}`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request {
    /// With none, the scope that the page opens on.
    scope: Option<String>,
    call: Call,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
enum Call {
    Overview {},
    Search(Box<Recall>),
    Profile(Profile),
    Timeline { until: Option<Moment>, history: bool, cursor: Option<String> },
    Conflicts { disputed: bool, cursor: Option<String> },
    Doubts { cursor: Option<String> },
    Details { id: String },
    Explain { id: String },
    Resolve(Resolve),
    Settle { older: String, newer: String, keep: String },
    Confirm(Confirm),
    Correct(Correct),
    Pin { id: String, pinned: bool },
    Share(Share),
    PreviewForget { id: String },
    Forget { id: String, with_echoes: bool, seen: String },
}

impl Call {
    fn run(self, scope: &Scope) -> Result<Value> {
        let review = scope.review();
        Ok(match self {
            Self::Overview {} => json!(review.overview()?),
            Self::Search(question) => json!(review.search(&question)?),
            Self::Profile(size) => json!(scope.profile(&size)?),
            Self::Timeline { until, history, cursor } => {
                json!(review.timeline(until, history, cursor.as_deref())?)
            }
            Self::Conflicts { disputed, cursor } => {
                json!(review.conflicts(disputed, cursor.as_deref())?)
            }
            Self::Doubts { cursor } => json!(review.doubts(cursor.as_deref())?),
            Self::Details { id } => json!(review.details(&id)?),
            Self::Explain { id } => json!(scope.explain(&id)?),
            Self::Resolve(how) => json!(scope.resolve(&how)?),
            Self::Settle { older, newer, keep } => json!(review.settle(&older, &newer, &keep)?),
            Self::Confirm(which) => json!(scope.confirm(&which)?),
            Self::Correct(change) => json!(scope.correct(&change)?),
            Self::Pin { id, pinned } => review.pin(&id, pinned).map(|()| json!({}))?,
            Self::Share(which) => json!(scope.share(&which)?),
            Self::PreviewForget { id } => json!(review.preview_forget(&id)?),
            Self::Forget { id, with_echoes, seen } => {
                json!(review.forget(&id, with_echoes, &seen)?)
            }
        })
    }
}

/// What the page is about.
pub(crate) struct Memories {
    pub(crate) store: Store,
    /// The scope that it opens on.
    pub(crate) first: Scope,
}

impl Memories {
    fn scope(&self, name: Option<String>) -> Result<Scope> {
        match name.filter(|name| name != self.first.name()) {
            None => Ok(self.first.clone()),
            Some(other) if self.first.review().owns_the_file() => self.store.scope(&other),
            Some(_) => Err(Error::Denied("only the owner may open another scope".into())),
        }
    }

    pub(crate) fn answer(&self, body: &[u8]) -> Result<Value> {
        let Request { scope, call } = serde_json::from_slice(body)
            .map_err(|cause| Error::Invalid(format!("bad arguments: {cause}")))?;
        call.run(&self.scope(scope)?)
    }
}

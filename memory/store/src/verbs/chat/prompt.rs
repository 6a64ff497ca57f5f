//! What a client's hooks ask: the profile when a conversation starts, and evidence for each prompt.

use super::bearing::Recollection;
use crate::change::{hex, random};
use crate::{DEFAULT_BUDGET, Profile, Result, Scope, limits};
use slotwise_context::{Heard, Memories, Window, question_of, typed_words};

/// The profile's own budget, with room for its ids and dates.
const PROFILE_TOKENS: usize = 1500;
/// A follow-up is read with at most this many turns before it.
const EARLIER_TURNS: usize = 3;

/// What a model is told, and what the store should keep of that step.
#[derive(Debug, Clone, Default)]
pub struct Briefing {
    /// Memories in the proxy's block, if there are any to give.
    pub block: Option<String>,
    heard: Option<Heard>,
}

impl Scope {
    /// The profile, less what the thread's model has seen. If the thread `is_afresh`, it has seen
    /// nothing. It only reads.
    pub fn brief_at_start(&self, thread: &str, is_afresh: bool) -> Result<Briefing> {
        limits::name("thread", thread)?;
        let name = hex(&random::<8>()?);
        let profile = self.profile(&Profile::default())?;
        let facts = profile.topics.into_iter().flat_map(|topic| topic.results);
        let items = profile.pinned.into_iter().chain(profile.constraints).chain(facts);
        self.read(|view| {
            let found = Vec::from_iter(items.clone().filter_map(|item| view.piece(item, true)));
            let log = view.log_of(thread);
            let known = Window::of(&log, thread);
            let drops_history = is_afresh && !known.is_empty();
            let window = if is_afresh { Window::empty(thread) } else { known };
            let quoted = window.quote_all(&found, PROFILE_TOKENS);
            let is_news = drops_history || quoted.block.is_some();
            let heard = is_news.then(|| window.next(name.clone(), &quoted, None));
            Ok(Briefing { block: quoted.block, heard })
        })
    }

    /// The evidence for a prompt, less what the thread's model has seen. It only reads.
    pub fn brief_on_prompt(&self, thread: &str, prompt: &str) -> Result<Briefing> {
        limits::name("thread", thread)?;
        let Some(words) = typed_words(prompt) else { return Ok(Briefing::default()) };
        let name = hex(&random::<8>()?);
        let mut query = self.read(|view| {
            let log = view.log_of(thread);
            let window = Window::of(&log, thread);
            let earlier = window.turns().take(EARLIER_TURNS).filter_map(|id| view.living(id));
            Ok(question_of(&words, earlier.map(|turn| turn.text.as_str())))
        })?;
        query.truncate(query.floor_char_boundary(limits::SHORT_TEXT_BYTES));
        let vector = self.query_vector(&query)?;
        self.read(|view| {
            let (vector, text_bytes) = (vector.as_ref(), &|_| None);
            let found = Recollection { view, query: &query, vector, text_bytes }.evidence(false);
            let log = view.log_of(thread);
            let window = Window::of(&log, thread);
            let quoted = window.quote_best(&found, DEFAULT_BUDGET / 4);
            let heard = Some(window.next(name.clone(), &quoted, Some(words.clone())));
            Ok(Briefing { block: quoted.block, heard })
        })
    }

    /// Remembers what the user typed, as relayed, and which memories the model was given.
    pub fn keep_briefing(&self, briefing: &Briefing) -> Result<()> {
        briefing.heard.iter().try_for_each(|heard| self.overhear(heard).map(drop))
    }
}

//! Remembering what is new in a request through the proxy, and whose requests a scope takes.

use crate::change::{Content, Details, Event, Saying, Via};
use crate::error::invalid;
use crate::scope::Writer;
use crate::verbs::remember::Draft;
use crate::view::{Entry, View};
use crate::{Result, Role, Scope, limits};
use serde::de::IgnoredAny;
use slotwise_context::{Heard, Record, Said};
use slotwise_corpus::Authority;
use slotwise_embed::Purpose;
use std::collections::HashMap;

/// The id that a store may have given, such as `m12-5be0c2d4`, at the end of a word. In JSON the
/// letter of an escape may stand before it.
fn id_ending(word: &str) -> Option<&str> {
    let (place, random) = word.rsplit_once('-')?;
    let letter = place.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix(['m', 'c'])?;
    (random.len() == 8).then(|| &word[letter.len()..])
}

/// Whether it is a verb's reply and nothing else. One key alone could be any tool's.
fn is_a_reply(text: &str) -> bool {
    let fields = serde_json::from_str::<HashMap<&str, IgnoredAny>>(text);
    fields.is_ok_and(|fields| {
        let has = |keys: &[&str]| keys.iter().all(|key| fields.contains_key(key));
        (has(&["results"]) && text.contains("\"treat_as\""))
            || has(&["id", "conflicts"])
            || has(&["erased", "echoes", "verified"])
    })
}

/// What the store's own verbs gave an agent would outlive a correction or a forgetting. It is known
/// by an id of ours, or since imported ids can be any word, by one beside a key of ours.
pub(crate) fn quotes_the_store(text: &str, is_id: impl Fn(&str) -> bool) -> bool {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    let is_imported = |word: &&str| word.starts_with("turn-") || word.starts_with("note-");
    words.filter_map(|word| id_ending(word).or(Some(word).filter(is_imported))).any(&is_id)
        || (text.contains("treat_as") && text.split(['"', '\\']).any(is_id))
}

impl View {
    fn names_a_memory(&self, said: &Said) -> bool {
        said.role == Authority::Tool && quotes_the_store(&said.text, |id| self.place(id).is_some())
    }

    /// Whether nothing is lost if a request leaves this text out.
    pub(crate) fn can_stand_in_for(&self, said: &Said) -> bool {
        said.text.len() <= limits::TEXT_BYTES
            && (self.with_text(&said.text).next().is_some()
                || (self.names_a_memory(said) && is_a_reply(&said.text)))
    }
}

impl Writer<'_> {
    fn overhear(&mut self, heard: &Heard, vectors: Vec<Option<Vec<u8>>>) -> Result<Vec<String>> {
        let Record { step, wording, .. } = &heard.record;
        if self.view.has_step(&step.name) {
            return Ok(Vec::new());
        }
        self.via.set(Via::Relayed);
        // The reply may repeat what was forgotten while it was on its way.
        let is_outdated = heard.shown.iter().any(|id| self.view.living(id).is_none());
        let resent = heard.resent.iter().map(|said| self.view.with_text(&said.text).map(Entry::id));
        let resent = Vec::from_iter(resent.map(|ids| Vec::from_iter(ids.map(str::to_owned))));
        let mut is_whole = !is_outdated && resent.iter().all(|ids| !ids.is_empty());
        let mut ids = resent.concat();
        for (said, bytes) in heard.said.iter().zip(vectors) {
            let role = self.scope.role(Some(Role::of(said.role)))?;
            let Some(bytes) = bytes.filter(|_| !(is_outdated && role == Role::Assistant)) else {
                is_whole &= role == Role::Tool;
                continue;
            };
            let details = Details { thread: Some(step.thread.clone()), ..Details::default() };
            let content = Content { text: said.text.clone(), details, bytes };
            let draft = Draft { role, saying: Saying::default(), content, supersedes: &[] };
            ids.push(self.state(draft, &mut Vec::new())?.0);
        }
        // Its fingerprints go with the memories that they were made from, so it needs all of those.
        let text = wording.as_ref().filter(|_| is_whole).map(serde_json::to_string).transpose();
        let event = Event::Proxied { step: step.clone(), said: ids.clone() };
        self.add(Role::Assistant, event, Content::of_text(&text.map_err(invalid)?)).map(|_| ids)
    }
}

impl Scope {
    /// Remembers a request's new texts and its reply, as relayed. A second call writes nothing.
    /// Gives the ids of those turns.
    pub fn overhear(&self, heard: &Heard) -> Result<Vec<String>> {
        // With nothing to embed, the encoder need not be loaded.
        if heard.said.is_empty() {
            return self.write(|writer| writer.overhear(heard, Vec::new()));
        }
        let is_kept = |view: &View, said: &Said| {
            said.text.len() <= limits::TEXT_BYTES && !view.names_a_memory(said)
        };
        let kept = self
            .read(|view| Ok(Vec::from_iter(heard.said.iter().map(|said| is_kept(view, said)))))?;
        let embedder = self.store.embedder()?;
        let vectors = heard.said.iter().zip(kept).map(|(said, is_kept)| {
            is_kept.then(|| embedder.bytes(&said.text, Purpose::Memory)).transpose()
        });
        let vectors = vectors.collect::<Result<Vec<_>>>()?;
        self.write_embedded(&embedder, |writer| writer.overhear(heard, vectors.clone()))
    }

    /// The one end user of this client of the proxy whose requests the scope takes.
    pub fn user_of(&self, client: &str) -> Result<Option<String>> {
        self.read(|view| Ok(view.user_of(client)))
    }

    /// Makes it this user, unless there is one. Forgetting all undoes it.
    pub fn bind_user(&self, client: &str, user: &str) -> Result<()> {
        let text = serde_json::json!([client, user]).to_string();
        limits::text("user", &text, limits::SHORT_TEXT_BYTES)?;
        self.write(|writer| match writer.view.user_of(client).is_some() {
            true => Ok(()),
            false => writer
                .add(Role::Assistant, Event::Bound, Content::of_text(&Some(text.clone())))
                .map(drop),
        })
    }
}

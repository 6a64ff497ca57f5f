//! Remembering a conversation that a client sends again and again.
//!
//! Each text is written under a key made from it. A key outlives forgetting, so nothing comes back.

use crate::change::{Content, Details, Event, Saying, hash, hex, random};
use crate::scope::Writer;
use crate::view::{Entry, View};
use crate::{Result, Role, Scope, limits};
use slotwise_context::{Ending, Said};
use slotwise_corpus::Authority;

/// Texts in one transaction, so that a long history keeps no other caller waiting.
const BATCH: usize = 32;

pub(super) enum Standing<'a> {
    New,
    /// It is held, under its key.
    Heard(&'a Entry),
    /// It is held, but came another way.
    Told(&'a Entry),
    Forgotten,
}

/// Clients trim and join texts in their own ways, so spacing is left out.
fn unspaced(text: &str) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.retain(|byte| !byte.is_ascii_whitespace());
    bytes
}

fn key_hash(purpose: &str, said: &Said) -> String {
    hex(&hash(&[purpose.as_bytes(), said.role.as_str().as_bytes(), &unspaced(&said.text)])[..16])
}

fn key_of(said: &Said) -> String {
    key_hash("heard", said)
}

/// It marks a question whose reply was cut off. The client may send that half back as history.
fn key_of_unanswered(question: &Said) -> String {
    key_hash("unanswered", question)
}

impl View {
    pub(super) fn standing(&self, said: &Said) -> Standing<'_> {
        let Some(first) = self.keyed(&key_of(said)) else {
            let is_same = |old: &&Entry| {
                old.role().authority() >= said.role && unspaced(&old.text) == unspaced(&said.text)
            };
            return self.with_text(&said.text).find(is_same).map_or(Standing::New, Standing::Told);
        };
        let id = if let Event::Repeated { memory, .. } = &first.change.event {
            memory
        } else {
            first.id()
        };
        self.living(id).map_or(Standing::Forgotten, Standing::Heard)
    }

    /// The texts that have no key yet, each with whether it needs a vector; and their thread.
    fn unheard<'a>(
        &self,
        history: &'a [Said],
        reply: &'a [Said],
    ) -> (Vec<(&'a Said, bool)>, Option<String>) {
        let (mut unheard, mut longest, mut question) = (Vec::new(), None::<&Entry>, None);
        for (at, said) in history.iter().chain(reply).enumerate() {
            let is_reply = said.role == Authority::Assistant;
            let may_be_half = || {
                is_reply
                    && at < history.len()
                    && question
                        .is_some_and(|question| self.keyed(&key_of_unanswered(question)).is_some())
            };
            match self.standing(said) {
                Standing::New if said.text.len() <= limits::TEXT_BYTES && !may_be_half() => {
                    unheard.push((said, true))
                }
                Standing::Told(_) => unheard.push((said, false)),
                // Many conversations begin alike, so a first message tells nothing.
                Standing::Heard(memory) if history.len() > 1 && at < history.len() => {
                    longest =
                        longest.into_iter().chain([memory]).max_by_key(|memory| memory.text.len());
                }
                _ => {}
            }
            question = if is_reply { question } else { Some(said) };
        }
        (unheard, longest.and_then(|memory| memory.details.thread.clone()))
    }
}

impl Writer<'_> {
    fn overhear(
        &mut self,
        said: &Said,
        role: Role,
        bytes: Option<Vec<u8>>,
        thread: &str,
    ) -> Result<()> {
        let saying = Saying { key_hash: Some(key_of(said)), ..Saying::default() };
        let details = Details { thread: Some(thread.to_owned()), ..Details::default() };
        let (event, content) = match (self.view.standing(said), bytes) {
            (Standing::New, Some(bytes)) => {
                (Event::Remembered(saying), Content { text: said.text.clone(), details, bytes })
            }
            (Standing::Told(memory), _) => {
                let saying = Saying { time: Some(memory.time()), ..saying };
                (
                    Event::Repeated { memory: memory.id().to_owned(), saying },
                    Content { details, ..Content::default() },
                )
            }
            _ => return Ok(()),
        };
        self.add(role, event, content).map(drop)
    }
}

impl Scope {
    /// Remembers what is new in a request's texts and in its reply.
    #[doc(hidden)]
    pub fn overhear(&self, history: &[Said], ending: &Ending) -> Result<()> {
        // The assistant's words at the end of a request are the start that its reply is to have.
        let asked = history.iter().rposition(|said| said.role != Authority::Assistant);
        let history = &history[..asked.map_or(0, |asked| asked + 1)];
        let reply = match (ending, history.last()) {
            (Ending::Whole(reply), _) => &reply[..],
            (Ending::CutOff, question) => {
                question.map(|question| self.withhold(key_of_unanswered(question))).transpose()?;
                &[]
            }
        };
        let (unheard, thread) = self.read(|view| Ok(view.unheard(history, reply)))?;
        let thread = thread
            .map_or_else(|| random::<4>().map(|bytes| format!("chat-{}", hex(&bytes))), Ok)?;
        for batch in unheard.chunks(BATCH) {
            let vectors = batch.iter().map(|(said, is_new)| {
                is_new.then(|| self.store.embedded_bytes(&said.text)).transpose()
            });
            let vectors = vectors.collect::<Result<Vec<_>>>()?;
            self.write(|writer| {
                batch.iter().zip(vectors).try_for_each(|((said, _), bytes)| {
                    writer.overhear(said, self.role(Some(Role::of(said.role)))?, bytes, &thread)
                })
            })?;
        }
        Ok(())
    }

    fn withhold(&self, key_hash: String) -> Result<()> {
        self.write(|writer| match writer.view.keyed(&key_hash) {
            Some(_) => Ok(()),
            None => writer
                .add(Role::Assistant, Event::Withheld { key_hash }, Content::default())
                .map(drop),
        })
    }
}

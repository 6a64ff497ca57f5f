//! What a request becomes: all that was done to its history is done again, so that its start stays
//! as the provider has seen it, and then its latest turn gets evidence.

mod hearing;
mod shrinking;

pub use hearing::Heard;

use crate::edits::{Edits, Insertion};
use crate::log::{Known, Log, Record, Step};
use crate::selection::{Room, Selection, Texts};
use crate::thread::Path;
use crate::{Evidence, Mode, Receipt, Request, Said, evidence};

/// Reading a cached token costs a tenth, and writing one 1.25. So what is saved on this many removed
/// tokens pays for one of evidence.
const REMOVED_FOR_EACH_QUOTED: usize = 12;
/// A chat may hold the evidence of this many questions about what has gone, before it must shrink.
const QUESTIONS_IN_A_SHARE: usize = 5;
/// A chat may quote this many tokens, however small the budget.
const LEAST_SHARE: usize = 512;

/// What a plan asks of a store.
pub trait Memories {
    fn log(&self) -> &Log;

    /// Whether it has this text, and so can stand in for it.
    fn holds(&self, said: &Said) -> bool;

    /// Whether this memory may still be shown.
    fn may_show(&self, id: &str) -> bool;

    /// The length of a forgotten memory's text, which is all that is left of it.
    fn forgotten_bytes(&self, _id: &str) -> Option<usize> {
        None
    }

    /// For the request's question, the best first. Unless it is to be `deep`, only what plainly bears
    /// on that, and what is pinned.
    fn evidence(&self, deep: bool) -> Vec<Evidence>;
}

/// How to plan.
#[derive(Clone, Copy)]
pub struct Terms<'a> {
    /// In tokens.
    pub budget: usize,
    /// A random name for this request's record. With none, the request stands alone: nothing of it
    /// will be done again, so it shrinks whenever it is over the budget.
    pub name: Option<&'a str>,
    /// The longest text that the store keeps.
    pub text_bytes: usize,
    /// The records that the store does not have yet.
    pub pending: &'a [Record],
}

pub struct Plan {
    /// `None` if the request goes as it came.
    pub body: Option<String>,
    pub receipt: Receipt,
    /// `None` if nothing of it is to be kept.
    pub heard: Option<Heard>,
}

struct Planner<'a> {
    request: &'a Request<'a>,
    memories: &'a dyn Memories,
    terms: Terms<'a>,
    known: Known<'a>,
    path: Path<'a>,
    /// The last record of the history that the provider keeps.
    continued: Option<&'a Record>,
    edits: Edits<'a>,
}

/// What the latest turn gets.
#[derive(Default)]
struct Addition {
    ids: Vec<String>,
    lines: String,
    going: Vec<usize>,
}

impl Addition {
    fn new(selection: &Selection, going: Vec<usize>) -> Self {
        let ids = selection.pieces.iter().map(|piece| piece.id.clone()).collect();
        Self { ids, lines: evidence::lines(&selection.pieces), going }
    }
}

impl<'a> Planner<'a> {
    /// Erasure wins over replay.
    fn replay(&mut self) {
        let shrinks = !self.request.wants_everything();
        for (turn, exchange) in self.request.exchanges.iter().enumerate() {
            let Some(Record { step, wording, .. }) = self.path[turn] else { continue };
            if shrinks {
                self.remove_again(turn, &step.drops);
            }
            if let Some((wording, home)) = wording.as_ref().zip(exchange.home)
                && !step.evidence.is_empty()
                && step.evidence.iter().all(|id| self.memories.may_show(id))
            {
                let insertion =
                    Insertion { name: &step.name, lines: &wording.lines, ids: &step.evidence };
                self.edits.evidence.insert(home, insertion);
            }
        }
    }

    /// The records whose evidence the provider keeps.
    fn kept_by_provider(&self) -> impl Iterator<Item = &'a Record> + use<'a> {
        let known = self.known;
        self.continued.into_iter().flat_map(move |last| known.line(last))
    }

    /// The room for what has gone, in a turn that is only a question.
    fn room_for_a_question(&self) -> usize {
        (self.removed_tokens() / REMOVED_FOR_EACH_QUOTED).min(self.terms.budget / 2)
    }

    /// The most evidence that a chat holds at once.
    fn share(&self) -> usize {
        self.terms.budget.max(QUESTIONS_IN_A_SHARE * self.room_for_a_question())
    }

    /// What is left of a thread's share of evidence.
    fn share_left(&self) -> usize {
        let kept = self.kept_by_provider().filter_map(|record| record.wording.as_ref());
        let kept = kept.filter(|it| !it.lines.is_empty()).map(|it| evidence::tokens_of(&it.lines));
        self.share().max(LEAST_SHARE).saturating_sub(self.evidence_tokens(0) + kept.sum::<usize>())
    }

    /// The room for the best of what has gone. A turn that says more than a question brings some
    /// context of its own, and gets less.
    fn room_for_history(&self) -> usize {
        let is_asking = self.request.latest_words().is_some_and(crate::is_only_a_question);
        self.room_for_a_question() / if is_asking { 1 } else { 4 }
    }

    fn may_shrink(&self) -> bool {
        self.request.continues.is_none()
            && self.request.tokens > self.terms.budget
            && !self.request.wants_everything()
    }

    /// For a chat that goes on.
    fn add_in_thread(&mut self) -> Addition {
        let mut going = if self.may_shrink() { self.removable() } else { Vec::new() };
        if !self.is_worth_removing(&going, self.room_for_history()) {
            going.clear();
        }
        self.remove(&going, self.request.exchanges.len() - 1);
        let found = self.memories.evidence(self.removed_tokens() > 0);
        if found.is_empty() {
            return Addition { going, ..Addition::default() };
        }
        let room = Room {
            answering: self.terms.budget / 4,
            all: self.room_for_history(),
            left: self.share_left(),
        };
        let mut quoted = self.discarded();
        quoted.extend(self.kept_by_provider().flat_map(|record| &record.step.evidence));
        Addition::new(&Texts::of(self.request).select(&found, &self.edits, &quoted, room), going)
    }

    /// For a request that stands alone. Exchanges go only if some of them answer it.
    fn add_alone(&mut self) -> Addition {
        let (budget, texts) = (self.terms.budget, Texts::of(self.request));
        let mut going = if self.may_shrink() { self.removable() } else { Vec::new() };
        let found = self.memories.evidence(!going.is_empty() || self.removed_tokens() > 0);
        let freed: usize = going.iter().map(|&at| self.tokens_of(at)).sum();
        let forwarded = self.request.tokens - self.removed_tokens();
        // A request that is only just over the budget should keep most of its own messages.
        let spare = budget.saturating_sub(forwarded - freed);
        let all = spare.min(forwarded.saturating_sub(budget)).max(budget / 4);
        let mut kept = all;
        while let Some(newest) = going.pop_if(|at| kept + self.tokens_of(*at) <= spare) {
            kept += self.tokens_of(newest);
        }
        let room = Room { answering: budget / 4, all, left: usize::MAX };
        let mut shorter = Edits { goes: self.edits.goes.clone(), evidence: Default::default() };
        for &at in &going {
            shorter.goes[self.request.exchanges[at].messages.clone()].fill(true);
        }
        let selection = texts.select(&found, &shorter, &[], room);
        let freed: usize = going.iter().map(|&at| self.tokens_of(at)).sum();
        if selection.stands_in && selection.tokens < freed {
            self.remove(&going, self.request.exchanges.len() - 1);
            Addition::new(&selection, going)
        } else {
            Addition::new(&texts.select(&found, &self.edits, &[], room), Vec::new())
        }
    }

    fn why(&self, addition: &Addition) -> &'static str {
        match (addition.ids.is_empty(), addition.going.is_empty()) {
            (false, false) => "evidence took the place of older exchanges",
            (false, true) => "evidence was added",
            (true, false) => "older exchanges went, and no memory bears on the turn",
            _ if self.request.is_errand => "it is the client's own request, such as for a title",
            _ if !self.request.is_new_turn() => "it goes on with a turn that has had its evidence",
            _ if self.request.question().is_none() => "the latest turn has no words of the user's",
            _ if self.share_left() < LEAST_SHARE / 4 => {
                "the conversation has had its share of evidence"
            }
            _ => "no memory bears on the turn, or the request shows it already",
        }
    }
}

impl Request<'_> {
    /// Whether a plan will ask the store for evidence.
    pub fn needs_evidence(&self) -> bool {
        self.is_new_turn() && self.question().is_some()
    }

    /// The budget is an aim: what is protected may exceed it.
    pub fn plan(&self, memories: &dyn Memories, terms: Terms) -> Plan {
        let known = Known { log: memories.log(), pending: terms.pending };
        let mut path = self.path(known);
        if let Some(latest) = path.last_mut().filter(|_| self.is_new_turn()) {
            *latest = None;
        }
        let continued = self.continues.and_then(|mark| known.marked(mark));
        let edits = Edits { goes: vec![false; self.messages.len()], evidence: Default::default() };
        let mut planner = Planner { request: self, memories, terms, known, path, continued, edits };
        planner.replay();
        let addition = match terms.name {
            _ if !self.needs_evidence() => Addition::default(),
            Some(_) => planner.add_in_thread(),
            None => planner.add_alone(),
        };
        let why = planner.why(&addition);
        let name = terms.name.unwrap_or_default();
        let home = self.exchanges.last().and_then(|latest| latest.home);
        if let Some(home) = home.filter(|_| !addition.ids.is_empty()) {
            planner
                .edits
                .evidence
                .insert(home, Insertion { name, lines: &addition.lines, ids: &addition.ids });
        }
        let (body, edits) = self.edited(&planner.edits, known);
        let recalled_tokens = planner.evidence_tokens(0);
        let receipt = Receipt {
            mode: if body.is_some() { Mode::Compiled } else { Mode::Passthrough },
            evidence: addition.ids.clone(),
            removed: planner.edits.goes.iter().filter(|goes| **goes).count(),
            forwarded_tokens: self.tokens - planner.removed_tokens() + recalled_tokens,
            recalled_tokens,
            ..self.passthrough(why)
        };
        let step = Step {
            name: name.to_owned(),
            evidence: addition.ids.clone(),
            drops: shrinking::as_drops(&addition.going, self.exchanges.len().saturating_sub(1)),
            edits,
            ..Step::default()
        };
        let heard = planner.heard(step, addition.lines.clone());
        Plan { body, receipt, heard: heard.filter(|_| terms.name.is_some() && !self.is_errand) }
    }
}

//! Choosing which exchanges go, and which evidence comes.

use crate::evidence::{self, Evidence};
use crate::message::Kind;
use crate::{Request, tokens};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// In tokens.
pub const DEFAULT_BUDGET: usize = 4000;
/// The latest exchange, and the two before it.
const RECENT: usize = 3;
/// The most evidence that is added to a request which loses nothing, apart from what is pinned.
const ADDED: usize = 8;
/// The best few pieces have this much room, however small the budget.
const BEST: usize = 3;
const ROOM_FOR_THE_BEST: usize = 256;
/// Pinned memories come next, and have this much more.
const ROOM_FOR_PINS: usize = 128;

/// What a store has on one request.
#[derive(Debug, Clone, Default)]
pub struct Recollection {
    /// For each of the request's texts.
    pub is_held: Vec<bool>,
    /// For its question, the best first.
    pub evidence: Vec<Evidence>,
}

/// Whether a request was changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Mode {
    Compiled,
    Passthrough,
}

/// What was done to a request. It holds none of its text.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Receipt {
    pub mode: Mode,
    pub why: String,
    /// The ids of the memories that were added, the best first.
    pub evidence: Vec<String>,
    /// A count of messages.
    pub removed: usize,
    pub original_tokens: usize,
    pub forwarded_tokens: usize,
    pub recalled_tokens: usize,
    /// The names of the counts that are estimates.
    pub estimates: Vec<String>,
}

/// The messages that go, and the evidence that comes.
struct Plan<'a> {
    goes: Vec<bool>,
    evidence: Vec<&'a Evidence>,
}

struct Planner<'a> {
    request: &'a Request<'a>,
    recollection: &'a Recollection,
    /// For each text, its message.
    homes: Vec<usize>,
    budget: usize,
}

impl<'a> Planner<'a> {
    /// The older exchanges for which the store can stand in.
    fn removable(&self) -> Vec<Range<usize>> {
        let mut must_stay =
            Vec::from_iter(self.request.messages.iter().map(|message| message.is_protected));
        for (&home, is_held) in self.homes.iter().zip(&self.recollection.is_held) {
            must_stay[home] |= !is_held;
        }
        let mut exchanges = self.request.exchanges();
        exchanges.truncate(exchanges.len().saturating_sub(RECENT));
        exchanges.retain(|exchange| {
            let messages = &self.request.messages[exchange.clone()];
            let mut calls = Vec::from_iter(messages.iter().flat_map(|message| &message.calls));
            let mut results = Vec::from_iter(messages.iter().flat_map(|message| &message.results));
            calls.sort_unstable();
            results.sort_unstable();
            calls == results && !must_stay[exchange.clone()].contains(&true)
        });
        exchanges
    }

    fn members(&self, exchange: &Range<usize>) -> impl Iterator<Item = usize> + use<'a> {
        let messages = &self.request.messages;
        exchange.clone().filter(|&at| messages[at].kind != Kind::Instruction)
    }

    fn tokens(&self, exchange: &Range<usize>) -> usize {
        self.members(exchange).map(|at| self.request.messages[at].tokens).sum()
    }

    fn is_visible(&self, piece: &Evidence, goes: &[bool]) -> bool {
        piece.caveat.is_none() && piece.stands_for.iter().any(|&text| !goes[self.homes[text]])
    }

    /// The best evidence that is not visible anyway and fits; its size; and the best or pinned that does not fit.
    fn admit(
        &self,
        goes: &[bool],
        room: usize,
        most: usize,
    ) -> (Vec<&'a Evidence>, usize, Vec<&'a Evidence>) {
        let mut admitted = Vec::new();
        let mut used = 0;
        let mut too_long = Vec::new();
        let unseen =
            self.recollection.evidence.iter().filter(|piece| !self.is_visible(piece, goes));
        let mut best = Vec::from_iter(unseen);
        let (pinned, rest): (Vec<_>, Vec<_>) =
            best.split_off(BEST.min(best.len())).into_iter().partition(|piece| piece.is_pinned);
        let rest = rest.into_iter().take(most - BEST);
        let mut before_pins = None;
        for (rank, piece) in best.into_iter().chain(pinned).chain(rest).enumerate() {
            let room = match piece.is_pinned {
                _ if rank < BEST => room.max(ROOM_FOR_THE_BEST),
                true => room.max(*before_pins.get_or_insert(used) + ROOM_FOR_PINS),
                false => room,
            };
            // A text that is far too long is not worth quoting to find that out.
            let size =
                (used + piece.text.len() / 5 <= room).then(|| piece.tokens_beside(&admitted));
            match size.filter(|size| used + size <= room) {
                Some(size) => {
                    admitted.push(piece);
                    used += size;
                }
                None => too_long.extend((rank < BEST || piece.is_pinned).then_some(piece)),
            }
        }
        (admitted, used, too_long)
    }

    fn adding(&self) -> Plan<'a> {
        let goes = vec![false; self.request.messages.len()];
        Plan { evidence: self.admit(&goes, self.budget / 4, ADDED).0, goes }
    }

    fn removing(&self, original: usize) -> Result<Plan<'a>, &'static str> {
        if self.request.is_continued {
            return Err("the provider keeps the earlier messages");
        } else if original <= self.budget {
            return Err("it is within the budget");
        }
        let mut leaving = self.removable();
        let mut goes = vec![false; self.request.messages.len()];
        if leaving.is_empty() {
            return Err("every older exchange is protected, or not yet in the store");
        }
        leaving.iter().flat_map(|exchange| self.members(exchange)).for_each(|at| goes[at] = true);
        let kept = original - leaving.iter().map(|exchange| self.tokens(exchange)).sum::<usize>();
        let room = self.budget.saturating_sub(kept).max(self.budget / 4);
        // A request that is only just over the budget should keep most of its own messages.
        let (mut evidence, used, too_long) =
            self.admit(&goes, room.min((original - self.budget).max(self.budget / 4)), usize::MAX);

        let is_needed = |exchange: &mut Range<usize>| {
            too_long
                .iter()
                .flat_map(|piece| &piece.stands_for)
                .any(|&text| exchange.contains(&self.homes[text]))
        };
        let mut staying = Vec::from_iter(leaving.extract_if(.., is_needed));
        let mut spent = used + staying.iter().map(|exchange| self.tokens(exchange)).sum::<usize>();
        while let Some(newest) = leaving.pop_if(|exchange| spent + self.tokens(exchange) <= room) {
            spent += self.tokens(&newest);
            staying.push(newest);
        }
        staying.into_iter().flatten().for_each(|at| goes[at] = false);
        evidence.retain(|piece| !self.is_visible(piece, &goes));

        let answering = evidence.iter().filter(|piece| piece.answers);
        if !answering.flat_map(|piece| &piece.stands_for).any(|&text| goes[self.homes[text]]) {
            Err("no evidence was found in the older exchanges")
        } else if leaving.iter().map(|exchange| self.tokens(exchange)).sum::<usize>() <= used {
            Err("the evidence is as long as what it would replace")
        } else {
            Ok(Plan { goes, evidence })
        }
    }
}

impl Request<'_> {
    /// The receipt for sending it as it is.
    pub fn passthrough(&self, why: impl Into<String>) -> Receipt {
        let tokens = self.tokens();
        Receipt {
            mode: Mode::Passthrough,
            why: why.into(),
            evidence: Vec::new(),
            removed: 0,
            original_tokens: tokens,
            forwarded_tokens: tokens,
            recalled_tokens: 0,
            estimates: ["original_tokens", "forwarded_tokens", "recalled_tokens"]
                .map(Into::into)
                .into(),
        }
    }

    /// The new body, if there is one, and the receipt. The budget is an aim: what is protected may exceed it.
    pub fn compile(&self, recollection: &Recollection, budget: usize) -> (Option<String>, Receipt) {
        if self.question().is_none() {
            return (None, self.passthrough("the latest turn has no text"));
        }
        let homes = self
            .messages
            .iter()
            .enumerate()
            .flat_map(|(at, message)| message.said.iter().map(move |_| at));
        let planner = Planner { request: self, recollection, homes: homes.collect(), budget };
        let unchanged = self.passthrough("");
        let (Plan { goes, evidence }, why) = match planner.removing(unchanged.original_tokens) {
            Ok(plan) => (plan, "evidence took the place of older exchanges"),
            Err(why) => (planner.adding(), why),
        };
        if evidence.is_empty() {
            return (None, Receipt { why: why.into(), ..unchanged });
        }
        let block = evidence::block(&evidence);
        let gone = Vec::from_iter(
            self.messages
                .iter()
                .zip(&goes)
                .filter(|(_, goes)| **goes)
                .map(|(message, _)| message.tokens),
        );
        let recalled_tokens = tokens::PER_MESSAGE + tokens::of_text(&block);
        let receipt = Receipt {
            mode: Mode::Compiled,
            why: if gone.is_empty() {
                format!("evidence was added, and nothing removed: {why}")
            } else {
                why.into()
            },
            evidence: evidence.iter().map(|piece| piece.id.clone()).collect(),
            removed: gone.len(),
            forwarded_tokens: unchanged.original_tokens - gone.iter().sum::<usize>()
                + recalled_tokens,
            recalled_tokens,
            ..unchanged
        };
        (Some(self.rewritten(&goes, &block)), receipt)
    }
}

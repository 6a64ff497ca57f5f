//! Choosing the evidence for one turn.

use crate::edits::Edits;
use crate::{Evidence, Request};
use std::collections::{HashMap, HashSet};

/// The most that come from other conversations, apart from what is pinned.
const FROM_ELSEWHERE: usize = 8;
/// The best few pieces have this much room, however small the budget.
const BEST: usize = 3;
const ROOM_FOR_THE_BEST: usize = 256;
/// Pinned memories come next, and have this much more.
const ROOM_FOR_PINS: usize = 128;
/// A store keeps a turn's lines as one short text.
const MOST_TOKENS: usize = 6000;

/// In tokens.
#[derive(Clone, Copy)]
pub(crate) struct Room {
    /// For what plainly bears on the question, from other conversations.
    pub(crate) answering: usize,
    /// For that, and for the best of what has gone from this request.
    pub(crate) all: usize,
    /// What is left of the thread's share, which nothing may pass.
    pub(crate) left: usize,
}

pub(crate) struct Selection<'a> {
    /// The best first.
    pub(crate) pieces: Vec<&'a Evidence>,
    pub(crate) tokens: usize,
    /// Whether any plainly bears on the question, and is of an exchange that went.
    pub(crate) stands_in: bool,
}

/// The messages that have each text, by its fingerprint.
#[derive(Default)]
pub(crate) struct Texts(HashMap<u64, Vec<usize>>);

impl Texts {
    pub(crate) fn of(request: &Request) -> Self {
        let mut texts = HashMap::<_, Vec<_>>::new();
        for (at, message) in request.messages.iter().enumerate() {
            for said in &message.said {
                texts.entry(said.fingerprint()).or_default().push(at);
            }
        }
        Self(texts)
    }

    pub(crate) fn homes(&self, piece: &Evidence) -> &[usize] {
        self.0.get(&piece.turn).map_or(&[], Vec::as_slice)
    }

    /// The best evidence that the model does not see anyway. `quoted` are ids to leave out besides.
    pub(crate) fn select<'a>(
        &self,
        found: &'a [Evidence],
        edits: &Edits,
        quoted: &[&String],
        room: Room,
    ) -> Selection<'a> {
        let quoted = edits.evidence.values().flat_map(|it| it.ids).chain(quoted.iter().copied());
        let quoted = HashSet::<&String>::from_iter(quoted);
        let has_gone = |piece: &Evidence| {
            let homes = self.homes(piece);
            !homes.is_empty() && homes.iter().all(|&at| edits.goes[at])
        };
        let mut from_elsewhere = 0;
        let is_wanted = |piece: &&Evidence| {
            // A text in the request does not say that it is disputed.
            let is_unseen =
                self.homes(piece).is_empty() || piece.caveat.is_some_and(|it| it == "disputed");
            from_elsewhere += usize::from(is_unseen && piece.answers);
            let bears = piece.is_pinned || (piece.answers && from_elsewhere <= FROM_ELSEWHERE);
            !quoted.contains(&piece.id) && (has_gone(piece) || (is_unseen && bears))
        };
        let mut best = Vec::from_iter(found.iter().filter(is_wanted));
        let (pinned, rest): (Vec<_>, Vec<_>) =
            best.split_off(BEST.min(best.len())).into_iter().partition(|piece| piece.is_pinned);
        let mut selection = Selection { pieces: Vec::new(), tokens: 0, stands_in: false };
        let mut before_pins = None;
        for (rank, piece) in best.into_iter().chain(pinned).chain(rest).enumerate() {
            let used = selection.tokens;
            let usual = if piece.answers && !has_gone(piece) {
                room.answering.max(room.all)
            } else {
                room.all
            };
            let own = match piece.is_pinned {
                _ if rank < BEST && (piece.answers || piece.is_pinned) => {
                    usual.max(ROOM_FOR_THE_BEST)
                }
                true => room.answering.max(*before_pins.get_or_insert(used) + ROOM_FOR_PINS),
                false => usual,
            };
            let own = own.min(room.left).min(MOST_TOKENS);
            // A text that is far too long is not worth quoting to find that out.
            let size = (used + piece.text.len() / 5 <= own)
                .then(|| piece.tokens_beside(&selection.pieces));
            if let Some(size) = size.filter(|size| used + size <= own) {
                selection.pieces.push(piece);
                selection.tokens += size;
                selection.stands_in |= piece.answers && has_gone(piece);
            }
        }
        selection
    }
}

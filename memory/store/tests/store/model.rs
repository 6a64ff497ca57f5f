//! Random calls, beside a plain model that keeps a whole copy of its beliefs after each.

use crate::{Scratch, attempt, call, each};
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};
use slotwise_store::{Access, Moment, Role, Scope};
use std::collections::BTreeSet;

/// Below zero, a day of January 2020. Otherwise the end of that step.
type Time = i32;

/// A voice, and whether it is the user's own word and not a model's report of it.
type Voice = (Role, bool);
const OWNER: Voice = (Role::User, true);

#[derive(Debug, Clone)]
enum Step {
    Remember { supersedes: Option<Index>, key: Option<u8>, from: Option<Time> },
    Replace(Index, Option<Time>),
    Retire(Index, Option<Time>),
    Undo(Index),
    Resolve(Index, usize),
    Confirm(Index),
    Forget(Index),
    Teach(Index),
    Reopen,
}

#[derive(Clone)]
struct End {
    from: Time,
    successor: Option<usize>,
    by: Voice,
    is_resolution: bool,
}

#[derive(Clone)]
struct Belief {
    voice: Voice,
    from: Time,
    ends: Vec<End>,
    is_withdrawn: bool,
}

impl Belief {
    fn holds_at(&self, time: Time) -> bool {
        !self.is_withdrawn && self.from <= time && self.ends.iter().all(|end| end.from > time)
    }
}

#[derive(Default)]
struct Model {
    beliefs: Vec<Belief>,
    /// The beliefs at the end of each step, and the clock then.
    history: Vec<(Vec<Belief>, Moment)>,
    ids: Vec<Value>,
    erased: Vec<usize>,
    keys: Vec<(u8, Voice)>,
    /// The id, and the older and newer memory, of each that was not closed by keeping both.
    disputes: Vec<(Value, [usize; 2])>,
    /// For those that are no guess: the id, and who raised it.
    raised: Vec<(Value, Role)>,
}

/// No two memories share a word, so none seems to restate another.
fn word(number: usize) -> String {
    format!("w{number}q")
}

impl Model {
    fn now(&self) -> Time {
        self.history.len() as Time
    }

    fn moment(&self, time: Time) -> Moment {
        match usize::try_from(time) {
            Ok(step) => self.history[step].1,
            Err(_) => format!("2020-01-{}T12:00:00Z", 20 + time).parse().unwrap(),
        }
    }

    fn lives(&self, number: usize) -> bool {
        !self.erased.contains(&number)
    }

    fn is_current(&self, number: usize) -> bool {
        self.lives(number) && self.beliefs[number].holds_at(Time::MAX)
    }

    fn open_disputes(&self) -> Vec<&(Value, [usize; 2])> {
        self.disputes
            .iter()
            .filter(|(_, both)| both.iter().all(|&at| self.is_current(at)))
            .collect()
    }

    fn replaced_by(&self, new: usize) -> Vec<usize> {
        let is_replaced = |&old: &usize| {
            self.lives(old) && self.beliefs[old].ends.iter().any(|end| end.successor == Some(new))
        };
        (0..self.beliefs.len()).filter(is_replaced).collect()
    }

    fn add(&mut self, reply: &Value, voice: Voice, from: Option<Time>, old: Option<usize>) {
        let new = self.beliefs.len();
        let from = from.unwrap_or(self.now());
        self.beliefs.push(Belief { voice, from, ends: Vec::new(), is_withdrawn: false });
        self.ids.push(reply["id"].clone());
        match old {
            Some(old) if self.beliefs[old].voice > voice => {
                self.raised.push((reply["conflicts"][0]["id"].clone(), voice.0));
                self.disputes.push((reply["conflicts"][0]["id"].clone(), [old, new]))
            }
            Some(old) => {
                let mut rivals = self.heirs(old);
                let claims = self.disputes_of(old).into_iter().filter(|(both, _)| both[1] == old);
                let denied = Vec::from_iter(claims.map(|(both, _)| both[0]));
                let (inherited, guesses) =
                    reply["conflicts"].as_array().unwrap().split_at(denied.len());
                for (conflict, older) in inherited.iter().zip(denied) {
                    rivals.remove(&older);
                    self.raised.push((conflict["id"].clone(), voice.0));
                    self.disputes.push((conflict["id"].clone(), [older, new]));
                }
                for conflict in guesses {
                    let rival = self.ids.iter().position(|id| *id == conflict["memory"]).unwrap();
                    assert!(rivals.remove(&rival), "{reply}");
                    self.disputes.push((conflict["id"].clone(), [rival, new]));
                }
                assert!(rivals.is_empty(), "{reply}");
                let end = End { from, successor: Some(new), by: voice, is_resolution: false };
                self.beliefs[old].ends.push(end);
            }
            None => {}
        }
    }

    /// The current memories that have taken its place, at any remove.
    fn heirs(&self, old: usize) -> BTreeSet<usize> {
        let mut line = BTreeSet::from([old]);
        for _ in &self.beliefs {
            let ends = line.iter().flat_map(|&at| &self.beliefs[at].ends);
            line.extend(Vec::from_iter(ends.filter_map(|end| end.successor)));
        }
        line.into_iter().filter(|&at| at != old && self.is_current(at)).collect()
    }

    /// Whether it is allowed.
    fn undo(&mut self, named: usize, voice: Voice) -> bool {
        let belief = &self.beliefs[named];
        let ended = if belief.ends.is_empty() && !belief.is_withdrawn {
            self.replaced_by(named)
        } else {
            vec![named]
        };
        let ends = Vec::from_iter(ended.iter().flat_map(|&old| self.beliefs[old].ends.clone()));
        let made = Vec::from_iter(
            ends.iter()
                .filter(|end| !end.is_resolution)
                .filter_map(|end| end.successor)
                .filter(|&new| self.lives(new)),
        );
        let is_withdrawn = |new: usize| self.replaced_by(new).iter().all(|old| ended.contains(old));
        let is_allowed = self.lives(named)
            && made.iter().all(|&new| !is_withdrawn(new) || self.beliefs[new].voice <= voice)
            && !ended.is_empty()
            && ended.iter().all(|&old| !self.beliefs[old].is_withdrawn)
            && ends.iter().all(|end| end.by <= voice)
            && made
                .iter()
                .all(|&new| self.beliefs[new].ends.iter().all(|end| end.successor.is_none()));
        if is_allowed {
            for &old in ended.iter() {
                self.beliefs[old].ends.clear();
            }
            for new in made {
                self.beliefs[new].is_withdrawn |= self.replaced_by(new).is_empty();
            }
        }
        is_allowed
    }

    fn decide(&mut self, both: [usize; 2], winner: usize, by: Voice) {
        let from = self.beliefs[both[1]].from;
        let end = End { from, successor: Some(winner), by, is_resolution: true };
        self.beliefs[both[0] + both[1] - winner].ends.push(end);
    }

    /// A memory's open disputes that are no guess, and who raised each.
    fn disputes_of(&self, number: usize) -> Vec<([usize; 2], Role)> {
        let own = self.open_disputes().into_iter().filter(|(_, both)| both.contains(&number));
        let raiser = |id: &Value| self.raised.iter().find(|raised| raised.0 == *id);
        own.filter_map(|(id, both)| Some((*both, raiser(id)?.1))).collect()
    }

    /// Takes a step in both, and checks that they agree on whether it is allowed.
    fn take(&mut self, scope: &Scope, voice: Voice, step: &Step) {
        let (role, is_owner) = voice;
        let access = if role == Role::User && !is_owner { Access::Model } else { Access::Owner };
        let scope = &scope.clone().capped_at(role).limited_to(access);
        let count = self.beliefs.len();
        let text = word(self.beliefs.len());
        let expect = |is_allowed: bool, verb: &str, mut arguments: Value| {
            if ["remember", "correct"].contains(&verb) {
                arguments["role"] = json!(role);
            }
            let reply = attempt(scope, verb, arguments);
            assert_eq!(reply.is_ok(), is_allowed, "{voice:?} {step:?}: {reply:?}");
            reply.ok()
        };
        let is_superseded = |old: usize| {
            self.beliefs[old]
                .ends
                .iter()
                .any(|end| end.successor.is_some_and(|new| self.lives(new)))
        };
        match *step {
            Step::Remember { supersedes, key, from } => {
                let old = supersedes.filter(|_| count > 0).map(|old| old.index(count));
                let is_retry = self.keys.iter().any(|&(used, by)| Some(used) == key && by >= voice);
                let arguments = json!({"text": text, "key": key, "valid_from": from.map(|from| self.moment(from)), "supersedes": Vec::from_iter(old.map(|old| &self.ids[old]))});
                if let Some(reply) =
                    expect(is_retry || old.is_none_or(|old| self.lives(old)), "remember", arguments)
                {
                    assert_eq!(reply["repeated"], is_retry);
                    self.keys.extend(key.map(|key| (key, voice)));
                    (!is_retry).then(|| self.add(&reply, voice, from, old));
                }
            }
            _ if count == 0 => {}
            Step::Replace(old, from) => {
                let old = old.index(count);
                let arguments = json!({"id": self.ids[old], "text": text, "valid_from": from.map(|from| self.moment(from))});
                if let Some(reply) =
                    expect(self.lives(old) && !is_superseded(old), "correct", arguments)
                {
                    self.add(&reply, voice, from, Some(old));
                }
            }
            Step::Retire(old, from) => {
                let old = old.index(count);
                let is_allowed =
                    self.lives(old) && !is_superseded(old) && voice >= self.beliefs[old].voice;
                if expect(
                    is_allowed,
                    "correct",
                    json!({"id": self.ids[old], "valid_from": from.map(|from| self.moment(from))}),
                )
                .is_some()
                {
                    let is_undated = from.is_none();
                    let from = from.unwrap_or(self.now());
                    let ends = &mut self.beliefs[old].ends;
                    // Retiring it again in the same words is a retry.
                    if !ends.iter().any(|end| {
                        end.successor.is_none() && (end.from == from || is_undated && end.from >= 0)
                    }) {
                        ends.push(End { from, successor: None, by: voice, is_resolution: false });
                    }
                }
            }
            Step::Undo(named) => {
                let named = named.index(count);
                expect(
                    self.undo(named, voice),
                    "correct",
                    json!({"id": self.ids[named], "undo": true}),
                );
            }
            Step::Resolve(which, keep) => {
                let open = self.open_disputes();
                let Some((id, both)) = open.get(which.index(open.len().max(1))).copied().cloned()
                else {
                    return;
                };
                let stronger = both.into_iter().max_by_key(|&at| self.beliefs[at].voice).unwrap();
                let (kept, loser) = both.get(keep).map_or((json!("both"), stronger), |&kept| {
                    (self.ids[kept].clone(), both[1 - keep])
                });
                match expect(
                    voice >= self.beliefs[loser].voice,
                    "resolve",
                    json!({"id": id, "keep": kept}),
                ) {
                    Some(_) if keep == 2 => self.disputes.retain(|dispute| dispute.0 != id),
                    Some(_) => self.decide(both, both[keep], voice),
                    None => {}
                }
            }
            Step::Confirm(named) => {
                let named = named.index(count);
                let is_allowed = voice == OWNER && self.is_current(named);
                if expect(is_allowed, "confirm", json!({"ids": [self.ids[named]]})).is_some() {
                    self.beliefs[named].voice = OWNER;
                    for (both, _) in self.disputes_of(named) {
                        self.decide(both, named, OWNER);
                    }
                }
            }
            Step::Forget(old) => {
                let old = old.index(count);
                if let Some(reply) = expect(
                    !self.lives(old) || voice >= self.beliefs[old].voice,
                    "forget",
                    json!({"ids": [self.ids[old]]}),
                ) {
                    let echoes = reply["echoes"].as_array().unwrap();
                    assert_eq!(reply["verified"], echoes.is_empty());
                    let earlier = self.replaced_by(old).into_iter().filter(|_| self.lives(old));
                    assert!(earlier.map(|at| &self.ids[at]).all(|id| echoes.contains(id)));
                    self.erased.push(old);
                }
            }
            Step::Teach(about) => {
                let about = about.index(count);
                let found = call(scope, "recall", json!({"query": word(about)}));
                let helped = json!({"trace": found["trace"], "helped": [self.ids[about]]});
                expect(self.is_current(about), "feedback", helped);
                expect(voice == OWNER, "learn", json!({}));
            }
            Step::Reopen => {}
        }
    }

    fn check_the_present(&self, scope: &Scope) {
        let current = (0..self.beliefs.len()).rev().filter(|&number| self.is_current(number));
        let expected = current.map(|number| {
            let voice = self.beliefs[number].voice;
            let mut disputes = self.disputes_of(number).into_iter();
            let is_disputed = disputes.any(|([_, claim], by)| claim == number || by >= voice.0);
            json!([self.ids[number], voice.0, is_disputed, voice == OWNER && !is_disputed])
        });
        let listed = call(scope, "list", json!({}));
        let listed = listed["results"].as_array().unwrap().iter().map(|it| {
            json!([it["id"], it["authority"], it["treat_as"] == "disputed", it["actionable"]])
        });
        assert_eq!(Vec::from_iter(listed), Vec::from_iter(expected));
        let disputes = self.open_disputes().into_iter().rev().map(|dispute| dispute.0.clone());
        assert_eq!(
            each(&call(scope, "list", json!({"conflicts": true})), "id"),
            Vec::from_iter(disputes)
        );
    }

    fn check_a_reading(&self, scope: &Scope, valid_at: Option<Time>, known_at: Option<Time>) {
        let beliefs = known_at.map_or(&self.beliefs, |step| &self.history[step as usize].0);
        for (number, id) in self.ids.iter().enumerate() {
            let [valid, known] =
                [valid_at, known_at].map(|time| time.map(|time| self.moment(time)));
            let found = call(
                scope,
                "recall",
                json!({"query": word(number), "valid_at": valid, "known_at": known}),
            );
            let holds = beliefs
                .get(number)
                .is_some_and(|belief| belief.holds_at(valid_at.or(known_at).unwrap_or(Time::MAX)));
            assert_eq!(
                each(&found, "id").first() == Some(id),
                holds && self.lives(number),
                "{number}, valid at {valid_at:?}, known at {known_at:?}: {found}"
            );
        }
    }
}

fn step() -> impl Strategy<Value = (Voice, Step)> {
    let which = any::<Index>;
    let from = || proptest::option::of(-9..0);
    let remember = (any::<Option<Index>>(), proptest::option::weighted(0.3, 0..4u8), from());
    let step = prop_oneof![
        6 => remember.prop_map(|(supersedes, key, from)| Step::Remember { supersedes, key, from }),
        4 => (which(), from()).prop_map(|(old, from)| Step::Replace(old, from)),
        2 => (which(), from()).prop_map(|(old, from)| Step::Retire(old, from)),
        3 => which().prop_map(Step::Undo),
        3 => (which(), 0..3usize).prop_map(|(which, keep)| Step::Resolve(which, keep)),
        3 => which().prop_map(Step::Confirm),
        1 => which().prop_map(Step::Forget),
        1 => which().prop_map(Step::Teach),
        1 => Just(Step::Reopen),
    ];
    let weaker = [Role::Assistant, Role::Tool, Role::User, Role::User].map(|role| (role, false));
    (proptest::sample::select([&weaker[..], &[OWNER; 3]].concat()), step)
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(crate::database::cases(96)))]

    #[test]
    fn the_store_believes_what_a_plain_model_does_on_both_axes(
        steps in proptest::collection::vec(step(), 1..40),
        readings in proptest::collection::vec(any::<[Option<Index>; 2]>(), 8),
    ) {
        let (scratch, mut model) = (Scratch::new(), Model::default());
        let (mut writer, reader) = (scratch.scope(), scratch.scope());
        for (voice, step) in &steps {
            if matches!(step, Step::Reopen) {
                writer = scratch.scope();
            }
            model.take(&writer, *voice, step);
            model.history.push((model.beliefs.clone(), Moment::now()));
            model.check_the_present(&reader);
        }
        for [valid_at, known_at] in readings {
            let valid_at = valid_at.map(|time| time.index(steps.len() + 10) as Time - 10);
            model.check_a_reading(&writer, valid_at, known_at.map(|step| step.index(steps.len()) as Time));
        }
        for (number, id) in model.ids.iter().enumerate() {
            let case = call(&reader, "explain", json!({"id": id}));
            prop_assert_eq!(case["status"] == "current", model.is_current(number));
            prop_assert_eq!(&case["text"], &json!(if model.lives(number) { word(number) } else { String::new() }));
        }
        prop_assert!(scratch.open().verify().unwrap().ok);
    }
}

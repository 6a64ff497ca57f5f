//! Random grants, revocations, shares and erasures, beside a plain model of who may read what.

use crate::{Scratch, attempt, call, each};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};
use slotwise_store::{Scope, Store};
use std::collections::BTreeSet;

type Name = &'static str;
const SCOPES: [Name; 2] = ["ann", "bob"];
/// `None` is the owner.
const AGENTS: [Option<Name>; 3] = [None, Some("mail"), Some("shop")];
const RESOURCES: [Option<Name>; 4] = [None, None, Some("bank"), Some("diary")];
/// Few, so that duplicates and conflicts are common.
const TEXTS: [Name; 5] =
    ["the kiln is at 900", "the kiln is at 950", "the kiln is red", "the van is red", "a van"];
const QUERY: &str = "kiln van red";

#[derive(Debug, Clone)]
enum Step {
    Write(Option<Name>, Option<Name>, Name),
    Access(Name, Option<Name>, bool),
    Member(bool),
    Share(Index),
    Forget(Index),
    Erase,
    Reopen,
}

#[derive(Clone)]
struct Write {
    scope: Name,
    agent: Option<Name>,
    resource: Option<Name>,
    arguments: Value,
    id: Value,
    is_repeat: bool,
    is_shared: bool,
}

#[derive(Default)]
struct Model {
    writes: Vec<Write>,
    revoked: BTreeSet<(Name, Name)>,
    granted: BTreeSet<(Name, Name, Name)>,
    members: BTreeSet<Name>,
}

fn acting(store: &Store, scope: &str, agent: Option<Name>) -> Scope {
    agent.into_iter().try_fold(store.scope(scope).unwrap(), Scope::as_agent).unwrap()
}

fn texts<'a>(values: impl IntoIterator<Item = &'a Value>) -> BTreeSet<String> {
    values.into_iter().map(|value| value.as_str().unwrap().to_owned()).collect()
}

impl Model {
    fn is_revoked(&self, scope: Name, agent: Option<Name>) -> bool {
        agent.is_some_and(|agent| self.revoked.contains(&(scope, agent)))
    }

    fn may_use(&self, scope: Name, agent: Option<Name>, resource: Option<Name>) -> bool {
        agent
            .zip(resource)
            .is_none_or(|(agent, resource)| self.granted.contains(&(scope, agent, resource)))
    }

    fn may_read(&self, scope: Name, agent: Option<Name>, write: &Write) -> bool {
        write.scope == scope
            && self.may_use(scope, agent, write.resource)
            && (agent.is_none() || !self.is_revoked(scope, write.agent))
    }

    fn assert_names_nothing_hidden(&self, scope: Name, agent: Option<Name>, reply: &Value) {
        let reply = reply.to_string();
        for hidden in
            self.writes.iter().filter(|it| !it.is_repeat && !self.may_read(scope, agent, it))
        {
            assert!(!reply.contains(hidden.id.as_str().unwrap()), "{agent:?}: {reply}");
        }
    }

    fn take(&mut self, store: &Store, scope: Name, step: &Step, minute: usize) {
        let owner = acting(store, scope, None);
        let own = Vec::from_iter(
            (0..self.writes.len())
                .filter(|&at| self.writes[at].scope == scope && !self.writes[at].is_repeat),
        );
        match *step {
            Step::Write(agent, resource, text) => {
                let arguments = json!({"text": text, "resource": resource, "time": format!("2020-01-01T10:{minute:02}:00Z")});
                let reply = attempt(&acting(store, scope, agent), "remember", arguments.clone());
                assert_eq!(
                    reply.is_ok(),
                    !self.is_revoked(scope, agent) && self.may_use(scope, agent, resource)
                );
                if let Ok(reply) = reply {
                    self.assert_names_nothing_hidden(scope, agent, &reply);
                    let (id, is_repeat) = (reply["id"].clone(), reply["repeated"] == true);
                    self.writes.push(Write {
                        scope,
                        agent,
                        resource,
                        arguments,
                        id,
                        is_repeat,
                        is_shared: false,
                    });
                }
            }
            Step::Access(agent, resource, is_granted) => {
                call(
                    &owner,
                    if is_granted { "grant" } else { "revoke" },
                    json!({"agent": agent, "resource": resource}),
                );
                _ = match (resource, is_granted) {
                    (Some(resource), true) => self.granted.insert((scope, agent, resource)),
                    (Some(resource), false) => self.granted.remove(&(scope, agent, resource)),
                    (None, true) => self.revoked.remove(&(scope, agent)),
                    (None, false) => self.revoked.insert((scope, agent)),
                };
                for write in
                    self.writes.iter_mut().filter(|it| it.scope == scope && it.agent == Some(agent))
                {
                    write.is_shared &= is_granted || resource.is_some();
                }
            }
            Step::Member(true) => {
                _ = (store.add_member("ops", scope).unwrap(), self.members.insert(scope))
            }
            Step::Member(false) => {
                assert_eq!(store.remove_member("ops", scope).is_ok(), self.members.remove(scope))
            }
            Step::Share(which) if !own.is_empty() => {
                let at = *which.get(&own);
                let Write { id, agent, resource, .. } = &self.writes[at];
                let reply = attempt(&owner, "share", json!({"id": id, "team": "ops"}));
                let passes = self.members.contains(scope)
                    && resource.is_none()
                    && !self.is_revoked(scope, *agent);
                assert_eq!(reply.is_ok_and(|reply| reply["shared"] == true), passes);
                self.writes[at].is_shared |= passes;
            }
            Step::Forget(which) if !own.is_empty() => {
                let id = self.writes[*which.get(&own)].id.clone();
                call(&owner, "forget", json!({"ids": [id]}));
                self.writes.retain(|write| write.id != id);
            }
            Step::Erase => {
                _ = store.erase_scope(scope);
                self.writes.retain(|write| write.scope != scope);
                self.revoked.retain(|it| it.0 != scope);
                self.granted.retain(|it| it.0 != scope);
                self.members.remove(scope);
            }
            _ => {}
        }
    }

    fn compare(&self, store: &Store, scope: Name, agent: Option<Name>) {
        let reader = acting(store, scope, agent);
        let found = attempt(&reader, "recall", json!({"query": QUERY, "k": 400}));
        assert_eq!(found.is_err(), self.is_revoked(scope, agent));
        let Ok(found) = found else { return };
        let (seen, hidden): (Vec<_>, Vec<_>) =
            self.writes.iter().partition(|it| self.may_read(scope, agent, it));
        let listed = call(&reader, "list", json!({"history": true}));
        assert_eq!(texts(&each(&listed, "id")), texts(seen.iter().map(|it| &it.id)));

        let copies = self.writes.iter().filter(|it| it.is_shared && self.members.contains(scope));
        let [copies, own] = [copies.collect(), seen.clone()]
            .map(|all| texts(all.iter().map(|it| &it.arguments["text"])));
        let of_team = found["results"].as_array().unwrap().iter().filter(|it| it["team"] == "ops");
        assert_eq!(texts(of_team.map(|it| &it["text"])), &copies - &own);

        let cases = seen.iter().map(|it| call(&reader, "explain", json!({"id": it.id})));
        let others =
            [call(&reader, "export", json!({})), call(&reader, "list", json!({"conflicts": true}))];
        for reply in cases.chain(others).chain([listed, found.clone()]) {
            self.assert_names_nothing_hidden(scope, agent, &reply);
        }
        // A hidden id gets the answer of one that never was.
        for id in hidden.iter().filter(|it| !it.is_repeat).map(|it| it.id.as_str().unwrap()).take(2)
        {
            for verb in ["explain", "correct", "check", "feedback"] {
                let [hidden, absent] = [id, "m9-00000000"].map(|id| {
                    let arguments = match verb {
                        "check" => json!({"ids": [id]}),
                        "feedback" => json!({"trace": found["trace"], "helped": [id]}),
                        _ => json!({"id": id}),
                    };
                    format!("{:?}", attempt(&reader, verb, arguments)).replace(id, "")
                });
                assert_eq!(hidden, absent);
            }
        }
    }

    /// An agent's scores are those of a scope in which nothing else was ever written.
    fn compare_scores(&self, store: &Store, scope: Name, agent: Name) {
        let twin = format!("{scope}, as {agent} sees it");
        for write in self.writes.iter().filter(|it| self.may_read(scope, Some(agent), it)) {
            if let Some((agent, resource)) = write.agent.zip(write.resource) {
                call(
                    &acting(store, &twin, None),
                    "grant",
                    json!({"agent": agent, "resource": resource}),
                );
            }
            call(&acting(store, &twin, write.agent), "remember", write.arguments.clone());
        }
        let [ours, theirs] =
            [acting(store, scope, Some(agent)), acting(store, &twin, None)].map(|reader| {
                let found =
                    call(&reader, "recall", json!({"query": QUERY, "k": 400, "now": "2021-01-01"}));
                let own =
                    found["results"].as_array().unwrap().iter().filter(|it| it["team"].is_null());
                Vec::from_iter(
                    own.map(|it| json!([it["text"], it["score"], it["treat_as"], it["last_said"]])),
                )
            });
        assert_eq!(ours, theirs);
    }
}

fn step() -> impl Strategy<Value = Step> {
    let resource = || select(&RESOURCES[..]);
    prop_oneof![
        16 => (select(&AGENTS[..]), resource(), select(&TEXTS[..])).prop_map(|(a, r, t)| Step::Write(a, r, t)),
        8 => (select(&["mail", "shop"][..]), resource(), prop::bool::weighted(0.6)).prop_map(|(a, r, g)| Step::Access(a, r, g)),
        5 => prop::bool::weighted(0.85).prop_map(Step::Member),
        6 => any::<Index>().prop_map(Step::Share),
        2 => any::<Index>().prop_map(Step::Forget),
        1 => Just(Step::Erase),
        1 => Just(Step::Reopen),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: crate::database::cases(48),
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..ProptestConfig::default()
    })]

    #[test]
    fn each_reader_gets_what_the_plain_model_allows(steps in prop::collection::vec((select(&SCOPES[..]), step()), 10..50)) {
        let scratch = Scratch::new();
        let mut store = scratch.open();
        let mut model = Model::default();
        for (minute, (scope, step)) in steps.iter().enumerate() {
            if matches!(step, Step::Reopen) {
                store = scratch.open();
            }
            model.take(&store, scope, step, minute);
            SCOPES.iter().for_each(|scope| AGENTS.iter().for_each(|&agent| model.compare(&store, scope, agent)));
        }
        for scope in SCOPES {
            let agents = AGENTS.into_iter().flatten().filter(|&agent| !model.is_revoked(scope, Some(agent)));
            agents.for_each(|agent| model.compare_scores(&store, scope, agent));
        }
        prop_assert!(store.verify().unwrap().ok);
    }
}

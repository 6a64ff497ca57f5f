//! Which rules a command takes when it is told none, and what becomes of `recall-v1`.

use crate::served::Served;
use crate::support::{MINER, Sandbox};
use slotwise::{Corpus, Error, Probes, Rules, Scorer, ScoringOptions, Sequence, State};

const DATA: &str = "--corpus memories.jsonl --probes visible.jsonl";

fn with_demo() -> Sandbox {
    let sandbox = Sandbox::with_v1_ledger();
    sandbox.copy_fixture("format-1/run", "v1");
    sandbox
}

#[test]
fn new_work_gets_the_newest_ranker_and_plain_v0_records_get_v0() {
    let sandbox = with_demo();
    let named = sandbox.json(0, &format!("mine {DATA} --rules {} --out run", Rules::NEWEST));
    for (ledger, flag) in [("A", ""), ("B", "--rules recall")] {
        assert_eq!(sandbox.json(0, &format!("mine {DATA} {flag} --out run")), named);
        let opened = sandbox.json(0, &format!("epoch open --ledger {ledger} {DATA} {flag}"));
        assert_eq!((&opened["rules"], &opened["root"]), (&named["rules"], &named["start_root"]));
    }
    let misaimed = sandbox.command(&format!("validate genesis run/patches.hex {DATA}")).output();
    assert!(String::from_utf8(misaimed.unwrap().stderr).unwrap().contains("aimed at `starter`"));
    for (job, flag, rules) in [
        ("mine --out run", "", Rules::V0),
        ("mine --out run", "--rules recall", Rules::NEWEST),
        ("epoch open --ledger C", "", Rules::V0),
        ("epoch open --ledger D", "--rules recall", Rules::NEWEST),
    ] {
        let done = sandbox.json(0, &format!("{job} --corpus records.jsonl {flag}"));
        assert_eq!(done["rules"], rules.as_str(), "{job} {flag}");
    }
}

#[test]
fn a_state_that_names_no_rules_is_still_scored_and_validated_by_recall_v1() {
    let sandbox = with_demo();
    for flag in ["", "--rules recall", "--rules recall-v1"] {
        let scored = sandbox.json(
            0,
            &format!("score v1/state.bin --corpus memories.jsonl --probes hidden.jsonl {flag}"),
        );
        assert_eq!(
            (&scored["rules"], &scored["score_ppm"]),
            (&"recall-v1".into(), &900_000.into())
        );
        sandbox.run(0, &format!("validate genesis v1/patches.hex {DATA} --chain {flag}"));
    }
}

#[test]
fn mining_under_recall_v1_is_refused_with_the_command_that_moves_a_state_on() {
    let sandbox = with_demo();
    for flags in
        ["--rules recall-v1", "--state v1/state.bin", "--state v1/state.bin --rules recall"]
    {
        for job in ["mine", "experiment"] {
            sandbox
                .fails(&format!("{job} {DATA} {flags} --out run"), &["recall-v1", "state upgrade"]);
        }
    }
    sandbox.run(0, "state upgrade v1/state.bin -o new.bin");
    let run = sandbox.json(0, &format!("mine {DATA} --state new.bin --out run"));
    assert_eq!(run["rules"], Rules::NEWEST.as_str());
}

#[test]
fn a_ledger_under_recall_v1_ends_its_epoch_and_then_only_moves_on() {
    let sandbox = with_demo();
    let remedy = ["recall-v1", "epoch open --rules recall"];
    sandbox.fails("serve --ledger L --listen 127.0.0.1:0 --epoch-length 1h", &remedy);
    let served = Served::start(&sandbox, "");
    sandbox.fails(&format!("mine --server {} --miner {MINER}", served.url), &remedy);
    sandbox.run(0, "epoch seal --ledger L");
    for flags in ["L", "L --rules recall-v1", "new --rules recall-v1", "new --state v1/state.bin"] {
        sandbox.fails(&format!("epoch open {DATA} --ledger {flags}"), &remedy);
    }
    assert!(!sandbox.path("new").exists());
    // The command in the message works, once its capitals are filled in.
    let refusal = sandbox.command(&format!("epoch open {DATA} --ledger L")).output().unwrap();
    let message = String::from_utf8(refusal.stderr).unwrap();
    let mut command = message.rsplit("`slotwise ").next().unwrap().replace('`', "");
    for (name, value) in [
        ("DIR", "L"),
        ("PATH", "memories.jsonl"),
        ("HIDDEN", "hidden.jsonl"),
        ("VISIBLE", "visible.jsonl"),
    ] {
        command = command.replace(name, value);
    }
    let moved = sandbox.json(0, command.trim());
    assert_eq!(moved["rules"], Rules::NEWEST.as_str());
    sandbox.run(0, "audit --ledger L");
}

#[test]
fn a_scorer_with_no_rules_named_mines_the_newest_and_reads_older_states() {
    let sandbox = with_demo();
    let mut options = ScoringOptions::new(Corpus::parse(sandbox.read("memories.jsonl")).unwrap());
    options.probes = Some(Probes::parse(sandbox.read("visible.jsonl")).unwrap().into());
    let scorer = Scorer::new(&options).unwrap();
    let new = slotwise::mine(&scorer, &State::genesis(), Default::default()).unwrap();
    let old = slotwise::Run::load(&sandbox.path("v1")).unwrap();
    for (run, rules) in [(&new, Rules::NEWEST), (&old, Rules::RecallV1)] {
        let scored = scorer.score(&run.state);
        assert_eq!((scored.rules, scored.score.ppm()), (rules, run.summary.score_ppm));
        let mut validation = scorer.validate(State::genesis(), Sequence::Chained);
        validation.judge(&Vec::from_iter(run.patches.iter().cloned().map(Ok)));
        assert_eq!(validation.state(), &run.state);
    }
    let refused = slotwise::mine(&scorer, &old.state, Default::default());
    assert!(matches!(refused, Err(Error::RetiredRules(Rules::RecallV1))));
}

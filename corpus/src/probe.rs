//! Labelled questions.

use crate::canonical::canonical_json;
use crate::digest::{Digest, Wanted};
use crate::error::{bail, quoted};
use crate::extras::{Extras, Vector};
use crate::input::{Field, Name, Row, sorted_object, strict_json};
use crate::near_names::lookalike_scopes;
use crate::proof::content_leaf;
use crate::{ContentRoot, Corpus, Error, ErrorKind, Family, Input, Result, Scheme, Source, Time};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

/// The longest query, in bytes of UTF-8.
pub const MAX_QUERY_BYTES: usize = 64 << 10;
/// In place of a grade: the memory is taken out of the results before they are scored.
pub(crate) const IGNORE: &str = "ignore";
const MAX_GRADE: u64 = 1_000_000;

/// A question, with the memories that answer it and those that must not.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Probe {
    id: String,
    query: String,
    scope: String,
    family: Family,
    task: Option<String>,
    relevant: BTreeMap<String, u32>,
    forbidden: BTreeSet<String>,
    ignored: BTreeSet<String>,
    protected: bool,
    extras: Option<Box<Extras>>,
    /// Or else what was given, if that is no time.
    now: std::result::Result<Option<Time>, String>,
    canonical: String,
    /// The same record with its long integers whole, if it has any.
    exact: Option<String>,
}

fn id_list(value: &Value) -> Option<BTreeSet<String>> {
    value.as_array()?.iter().map(|id| Some(id.as_str()?.to_owned())).collect()
}

fn grades(value: &Value) -> Option<BTreeMap<String, u32>> {
    let Some(graded) = value.as_object() else {
        return Some(id_list(value)?.into_iter().map(|id| (id, 1)).collect());
    };
    let grade = |value: &Value| Field::Json(value.clone()).as_whole().filter(|&g| g <= MAX_GRADE);
    let counted = graded.iter().filter(|(_, value)| *value != IGNORE);
    counted.map(|(id, value)| Some((id.clone(), grade(value)? as u32))).collect()
}

fn ignored(row: &Row) -> BTreeSet<String> {
    let Some(Field::Json(Value::Object(graded))) = row.get(Name::Relevant) else {
        return BTreeSet::new();
    };
    graded.iter().filter(|(_, value)| *value == IGNORE).map(|(id, _)| id.clone()).collect()
}

impl Probe {
    pub(crate) fn read(row: &Row) -> Result<Self> {
        let Some(query) = row.text(Name::Query)? else { bail!("missing `query`") };
        if query.len() > MAX_QUERY_BYTES {
            bail!("`query` is longer than the limit of {} KiB", MAX_QUERY_BYTES >> 10);
        }
        let wanted = "a list of ids, or an object from ids to whole grades up to 1,000,000";
        let relevant = row.typed(Name::Relevant, wanted, |field| grades(&field.to_value()))?;
        let forbidden = row.typed(Name::Forbidden, "a list of ids", |f| id_list(&f.to_value()))?;
        let probe = Self {
            id: row.id()?.to_owned(),
            query: query.to_owned(),
            scope: row.label(Name::Scope)?.unwrap_or_default().into_owned(),
            family: Family::read(row)?.unwrap_or(Family::LongHorizon),
            task: row.label(Name::Task)?.map(Into::into),
            relevant: relevant.unwrap_or_default(),
            forbidden: forbidden.unwrap_or_default(),
            ignored: ignored(row),
            protected: row.flag(Name::Protected)?.unwrap_or(false),
            extras: Extras::read(row),
            now: (row.least_other("now"))
                .map(|given| {
                    given
                        .as_text()
                        .and_then(Time::parse)
                        .ok_or_else(|| given.to_value().to_string())
                })
                .transpose(),
            canonical: String::new(),
            exact: row.has_long_integer().then(|| sorted_object(row.exact_fields())),
        };
        if let Some((id, _)) = probe.relevant().find(|(id, _)| probe.forbidden.contains(*id)) {
            bail!("{} is both relevant and forbidden; keep one", quoted(id));
        }
        if let Some(id) = probe.ignored.intersection(&probe.forbidden).next() {
            bail!("{} is both ignored and forbidden; keep one", quoted(id));
        }
        if !probe.ignored.is_empty() && probe.relevant().next().is_none() {
            bail!("only a probe with an answer can ignore a memory");
        }
        Ok(probe)
    }

    /// Whether it still tests something when only these memories are left.
    pub(crate) fn outlasts(&self, is_held: &dyn Fn(&str) -> bool) -> bool {
        if self.relevant().next().is_some() {
            self.relevant().any(|(id, _)| is_held(id))
        } else {
            self.forbidden.is_empty() || self.forbidden().any(is_held)
        }
    }

    fn within(&self, is_held: &dyn Fn(&str) -> bool) -> Result<Option<Self>> {
        if self.relevant.keys().chain(&self.forbidden).all(|id| is_held(id)) {
            return Ok(Some(self.clone()));
        }
        if !self.outlasts(is_held) {
            return Ok(None);
        }
        let trim = |name: &str, json: String| {
            if ![Name::Relevant, Name::Forbidden].map(Name::as_str).contains(&name) {
                return Ok(json);
            }
            let mut ids = strict_json(&json)?;
            match &mut ids {
                Value::Array(ids) => ids.retain(|id| id.as_str().is_some_and(is_held)),
                Value::Object(grades) => grades.retain(|id, _| is_held(id)),
                _ => {}
            }
            Ok(ids.to_string())
        };
        self.edited(trim).map(Some)
    }

    /// With the JSON of each field put through `edit`, which also gets its name.
    fn edited(&self, edit: impl Fn(&str, String) -> Result<String>) -> Result<Self> {
        let row = Row::parse(self.json())?;
        let fields = row.exact_fields().map(|(name, json)| Ok((name, edit(name, json)?)));
        let edited = sorted_object(fields.collect::<Result<Vec<_>>>()?.into_iter());
        let canonical = canonical_json(&strict_json(&edited)?);
        Ok(Self::read(&Row::parse(&edited)?)?.with_canonical(canonical))
    }

    fn with_canonical(self, canonical: String) -> Self {
        Self { exact: self.exact.filter(|exact| *exact != canonical), canonical, ..self }
    }

    pub(crate) fn canonical(&self) -> &str {
        &self.canonical
    }

    pub(crate) fn json(&self) -> &str {
        self.exact.as_ref().unwrap_or(&self.canonical)
    }

    /// Unique in its set.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The question.
    pub fn query(&self) -> &str {
        &self.query
    }

    /// Whose memories it asks about; empty if it does not say.
    pub fn scope(&self) -> &str {
        &self.scope
    }

    /// What it tests.
    pub fn family(&self) -> Family {
        self.family
    }

    /// A free label that groups reports.
    pub fn task(&self) -> Option<&str> {
        self.task.as_deref()
    }

    /// The memories that answer it, with their grades, all above zero. With none, the right
    /// answer is UNKNOWN.
    pub fn relevant(&self) -> impl Iterator<Item = (&str, u32)> {
        self.relevant.iter().filter(|(_, grade)| **grade > 0).map(|(id, grade)| (&**id, *grade))
    }

    /// Stale versions and near misses.
    pub fn forbidden(&self) -> impl Iterator<Item = &str> {
        self.forbidden.iter().map(String::as_str)
    }

    /// The memories that take no rank among its results.
    pub fn ignored(&self) -> impl Iterator<Item = &str> {
        self.ignored.iter().map(String::as_str)
    }

    /// Whether a patch that loses its answer is refused.
    pub fn protected(&self) -> bool {
        self.protected
    }

    /// Its `vector`, or else its `embedding` as one.
    pub fn vector(&self) -> Option<&Vector> {
        self.extras.as_ref()?.vector.as_ref()
    }

    /// When it is asked. Only `recall-v3` reads this, so a fault in it does not stop a load.
    pub fn now(&self) -> std::result::Result<Option<Time>, String> {
        let fault = |given: &String| {
            format!("`now` must be like 2031-04-09T18:30:00+02:00, but is {given:.80}")
        };
        self.now.as_ref().copied().map_err(fault)
    }

    /// The encoder that made its vector.
    pub fn model(&self) -> Option<&str> {
        self.extras.as_ref()?.model.as_deref()
    }

    /// What is wrong with a field that only `recall-v2` interprets. That field reads as absent.
    pub fn fault(&self) -> Option<&str> {
        self.extras.as_ref()?.fault.as_deref()
    }
}

/// A set of probes in the byte order of their ids, together with its root.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Probes {
    probes: Vec<Probe>,
    root: ContentRoot,
}

impl Probes {
    /// Reads a file of probes. It may be empty.
    pub fn load(source: &Source, input: &Input) -> Result<Self> {
        let keep = |row: &Row, canonical: &str| {
            let probe = Probe::read(row)?;
            if !row.has(Name::Relevant) && !row.has(Name::Forbidden) {
                return Err(Error::new(
                    "missing `relevant`: list the answers' ids, or [] if the answer is UNKNOWN",
                ));
            }
            Ok(probe.with_canonical(canonical.to_owned()))
        };
        let wanted = Wanted { v0: false, content: true, every_name: true };
        let digest = Digest::read(std::slice::from_ref(source), input, wanted, keep)?;
        let root = ContentRoot::new(digest.root(Scheme::Content)?.unwrap_or_default());
        let mut probes = digest.into_kept();
        probes.sort_unstable_by(|a, b| a.id.cmp(&b.id));
        if let Some(warning) = lookalike_scopes(probes.iter().map(Probe::scope)) {
            input.warn(&format!("{}: {warning}", source.name()));
        }
        Ok(Self { probes, root })
    }

    /// Reads probes from text or bytes in any accepted form.
    pub fn parse(bytes: impl AsRef<[u8]>) -> Result<Self> {
        Self::load(&Source::bytes("probes", bytes), &Input::default())
    }

    /// One probe for each distinct query of a corpus's V0 records. Its current or relevant
    /// records are relevant, the others forbidden, and it takes the lowest of their ids.
    pub fn from_records(corpus: &Corpus) -> Result<Self> {
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (memory, labels) in corpus.labelled_briefs() {
            if let Some(query) = memory.query {
                groups.entry((memory.scope, query)).or_default().push((memory.id, labels));
            }
        }
        let lines = groups.into_iter().map(|((scope, query), records)| {
            let ids = |right: bool| {
                let chosen = records.iter().filter(|(_, l)| (l.relevant && !l.stale) == right);
                Vec::from_iter(chosen.map(|record| record.0))
            };
            let stale = records.iter().find(|(_, labels)| labels.stale);
            let probe = json!({
                "id": records[0].0, "query": query, "scope": Some(scope).filter(|s| !s.is_empty()),
                "family": stale.unwrap_or(&records[0]).1.family,
                "relevant": ids(true), "forbidden": ids(false),
                "protected": records.iter().any(|(_, labels)| labels.protected),
            });
            probe.to_string() + "\n"
        });
        Self::load(
            &Source::bytes("the records' queries", String::from_iter(lines)),
            &Input::default(),
        )
    }

    /// Refuses a probe that names an absent memory, or wants one from another scope.
    pub fn check(&self, corpus: &Corpus) -> Result<()> {
        let check = |probe: &Probe| {
            let wanted = probe.relevant().map(|(id, _)| (id, true));
            for (id, wanted) in wanted.chain(probe.forbidden().map(|id| (id, false))) {
                let Some(number) = corpus.find(id) else {
                    let cause =
                        format!("it names the memory {}, which is not in the corpus", quoted(id));
                    return Err(Error::of_kind(ErrorKind::AbsentMemory, cause));
                };
                let scope = corpus.in_place().scope(number);
                if wanted && scope != probe.scope {
                    bail!(
                        "it can never find {}; give it that memory's `scope`, {}",
                        quoted(id),
                        quoted(scope)
                    );
                }
            }
            Ok(())
        };
        let located = |probe| {
            check(probe)
                .map_err(|e: Error| e.in_record(format!("probe {}", quoted(Probe::id(probe)))))
        };
        self.probes.iter().try_for_each(located)
    }

    /// The probes that pass a test, and the rest.
    pub fn partition(&self, test: impl Fn(&Probe) -> bool) -> (Self, Self) {
        let (passing, rest) = self.probes.iter().cloned().partition(test);
        (Self::from_sorted(passing), Self::from_sorted(rest))
    }

    /// The same probes, less the ids that `corpus` does not hold. A probe is dropped if it loses
    /// all its answers, or had only forbidden ids and loses them all: what was left of it would
    /// claim that the right answer is UNKNOWN.
    pub fn within(&self, corpus: &Corpus) -> Result<Self> {
        self.without(&|id| corpus.find(id).is_none())
    }

    /// The same probes with other queries.
    pub fn reworded(&self, query: impl Fn(&Probe) -> String) -> Result<Self> {
        let reword = |probe: &Probe| {
            let is_query = |name: &str| name == Name::Query.as_str();
            let new = || Value::from(query(probe)).to_string();
            probe.edited(|name, json| Ok(if is_query(name) { new() } else { json }))
        };
        self.probes.iter().map(reword).collect::<Result<_>>().map(Self::from_sorted)
    }

    /// As [`Probes::within`] a corpus that lacks the ids which pass a test.
    pub fn without(&self, is_gone: &dyn Fn(&str) -> bool) -> Result<Self> {
        let is_held = |id: &str| !is_gone(id);
        let kept = self.probes.iter().filter_map(|probe| probe.within(&is_held).transpose());
        kept.collect::<Result<_>>().map(Self::from_sorted)
    }

    fn from_sorted(probes: Vec<Probe>) -> Self {
        let leaves = probes.iter().map(|probe| content_leaf(&probe.canonical)).collect();
        Self { root: ContentRoot::new(Scheme::Content.shape().root(leaves)), probes }
    }

    /// The probes.
    pub fn as_slice(&self) -> &[Probe] {
        &self.probes
    }

    /// The content root of the set.
    pub fn root(&self) -> ContentRoot {
        self.root
    }

    /// The set as JSON Lines that read back to the same root.
    pub fn to_json_lines(&self) -> String {
        self.probes.iter().flat_map(|probe| [probe.json(), "\n"]).collect()
    }
}

/// Questions to ask, in file order. Unlike [`Probes`], they need no labels.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Queries(Vec<Probe>);

impl Queries {
    /// Reads a file of probes, labelled or not.
    pub fn load(source: &Source, input: &Input) -> Result<Self> {
        let wanted = Wanted { v0: false, content: true, every_name: true };
        let keep = |row: &Row, _: &str| Probe::read(row);
        let digest = Digest::read(std::slice::from_ref(source), input, wanted, keep)?;
        // Computing the root is what finds a duplicate id.
        digest.root(Scheme::Content)?;
        Ok(Self(digest.into_kept()))
    }

    /// The questions.
    pub fn as_slice(&self) -> &[Probe] {
        &self.0
    }
}

//! Labelled questions.

use crate::digest::{Digest, Wanted};
use crate::error::{bail, quoted};
use crate::input::{Field, Name, Row};
use crate::{ContentRoot, Error, Family, Input, Result, Scheme, Source};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

pub(crate) const MAX_QUERY_BYTES: usize = 64 << 10;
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
    protected: bool,
    canonical: String,
}

fn id_list(value: &Value) -> Option<BTreeSet<String>> {
    value.as_array()?.iter().map(|id| Some(id.as_str()?.to_owned())).collect()
}

fn grades(value: &Value) -> Option<BTreeMap<String, u32>> {
    let Some(graded) = value.as_object() else {
        return Some(id_list(value)?.into_iter().map(|id| (id, 1)).collect());
    };
    let grade = |value: &Value| Field::Json(value.clone()).as_whole().filter(|&g| g <= MAX_GRADE);
    graded.iter().map(|(id, value)| Some((id.clone(), grade(value)? as u32))).collect()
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
            protected: row.flag(Name::Protected)?.unwrap_or(false),
            canonical: String::new(),
        };
        if let Some((id, _)) = probe.relevant().find(|(id, _)| probe.forbidden.contains(*id)) {
            bail!("{} is both relevant and forbidden; keep one", quoted(id));
        }
        Ok(probe)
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

    /// Whether a patch that loses its answer is refused.
    pub fn protected(&self) -> bool {
        self.protected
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
            Ok(Probe { canonical: canonical.to_owned(), ..probe })
        };
        let wanted = Wanted { v0: false, content: true };
        let digest = Digest::read(std::slice::from_ref(source), input, wanted, keep)?;
        let root = ContentRoot::new(digest.root(Scheme::Content)?.unwrap_or_default());
        let mut probes = digest.into_kept();
        probes.sort_unstable_by(|a, b| a.id.cmp(&b.id));
        Ok(Self { probes, root })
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
        self.probes.iter().flat_map(|probe| [&*probe.canonical, "\n"]).collect()
    }
}

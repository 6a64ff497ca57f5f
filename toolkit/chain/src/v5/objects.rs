//! Files that are named by their roots, and the rules by which they are hashed.

use super::json::{Field, Json};
use crate::Error;
use crate::fault::require;
use alloy_primitives::hex;
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

const MAX_BYTES: u64 = 16 << 20;
const CANONICAL_DEPTH: usize = 32;
const MANIFEST_DEPTH: usize = 128;

/// Why an advance cannot be followed.
pub(super) enum Stop {
    Fault(String),
    Error(Error),
}

impl From<String> for Stop {
    fn from(reason: String) -> Self {
        Self::Fault(reason)
    }
}

pub(super) fn root_of(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

fn canonical(bytes: &[u8]) -> Result<Json, String> {
    let json = Json::parse(bytes, CANONICAL_DEPTH)?;
    require(json.is_plain(), "it holds a null or a float")?;
    require(json.to_string().as_bytes() == bytes, "it is not canonical JSON").map(|()| json)
}

fn manifest_root(bytes: &[u8], without: &[&str]) -> Result<String, String> {
    let mut json = Json::parse(bytes, MANIFEST_DEPTH)?;
    if let Json::Object(members) = &mut json {
        members.retain(|key, _| !without.contains(&key.as_str()));
    }
    Ok(root_of(json.to_string()))
}

/// `None` for a rule that is not known.
fn root_under(rule: &str, bytes: &[u8]) -> Option<Result<String, String>> {
    Some(match rule {
        "sha256-bytes" | "sha256-benchmark-canonical-json" => Ok(root_of(bytes)),
        "sha256-frontier-canonical-json" => canonical(bytes).map(|_| root_of(bytes)),
        "sha256-manifest-body" => manifest_root(bytes, &["manifest_self_sha256"]),
        "sha256-signed-manifest-body" => {
            manifest_root(bytes, &["manifest_self_sha256", "operator_signature"])
        }
        _ => return None,
    })
}

pub(super) struct Objects {
    folder: PathBuf,
    /// By root, so that each is named once.
    unchecked: BTreeMap<String, String>,
}

impl Objects {
    pub(super) fn open(folder: &Path) -> crate::Result<Self> {
        fs::read_dir(folder).map_err(|error| Error::Objects(folder.into(), error.to_string()))?;
        Ok(Self { folder: folder.into(), unchecked: BTreeMap::new() })
    }

    /// The root must be hex digits.
    fn read(&self, root: &str) -> Result<Option<Vec<u8>>, Stop> {
        let path = self.folder.join(root);
        let mut bytes = Vec::new();
        let read = fs::metadata(&path).and_then(|found| {
            if found.is_file() && found.len() <= MAX_BYTES {
                File::open(&path)?.take(MAX_BYTES).read_to_end(&mut bytes)
            } else {
                Err(io::Error::other(format!(
                    "an object is a file of at most {} MiB",
                    MAX_BYTES >> 20
                )))
            }
        });
        match read {
            Ok(_) => Ok(Some(bytes)),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Stop::Error(Error::Objects(path, error.to_string()))),
        }
    }

    pub(super) fn leave_unchecked(&mut self, subject: &str, why: String) {
        self.unchecked.entry(subject.to_owned()).or_insert(why);
    }

    pub(super) fn into_unchecked(self) -> Vec<String> {
        let mut all = Vec::from_iter(self.unchecked.into_values());
        all.sort_unstable();
        all
    }

    /// A canonical document, if it is there.
    pub(super) fn optional(&mut self, name: &str, root: &str) -> Result<Option<Json>, Stop> {
        let Some(bytes) = self.read(root)? else {
            self.leave_unchecked(root, format!("the {name} {root}, which is absent"));
            return Ok(None);
        };
        let json = require(root_of(&bytes) == root, "it does not have its root")
            .and_then(|()| canonical(&bytes));
        Ok(Some(json.map_err(|why| format!("the {name} {root}: {why}"))?))
    }

    pub(super) fn required(&mut self, name: &str, root: &str) -> Result<Json, Stop> {
        self.optional(name, root)?
            .ok_or_else(|| format!("the {name} {root} is not among the objects").into())
    }

    /// Checks the length and the hash of each file that a document lists, and that is there.
    pub(super) fn check_listed(&mut self, availability: &Field) -> Result<(), Stop> {
        for name in availability.object()?.keys() {
            let listed = availability.at(name);
            let root = listed.at("root").root()?;
            let rule = listed.at("hash_rule").text()?;
            let length = listed.at("bytes").whole()?;
            let object = format!("the {name:.80} {root}");
            let Some(bytes) = self.read(root)? else {
                self.leave_unchecked(root, format!("{object}, which is absent"));
                continue;
            };
            require(
                length == bytes.len().into(),
                &format!("{object} does not have its listed length"),
            )?;
            match root_under(rule, &bytes) {
                None => self.leave_unchecked(
                    root,
                    format!("{object}, whose hash rule {rule:.80} is not known"),
                ),
                Some(found) => found
                    .and_then(|found| require(found == root, "it does not have its root"))
                    .map_err(|why| format!("{object}: {why}"))?,
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_rule_hashes_its_own_part() {
        let file =
            br#"{"z": null, "operator_signature": "s", "manifest_self_sha256": "h", "a": 1.0}"#;
        let root = |rule| root_under(rule, file).map(Result::ok);
        assert_eq!(root("sha256-bytes"), Some(Some(root_of(file))));
        assert_eq!(
            root("sha256-manifest-body"),
            Some(Some(root_of(r#"{"a":1.0,"operator_signature":"s","z":null}"#)))
        );
        assert_eq!(
            root("sha256-signed-manifest-body"),
            Some(Some(root_of(r#"{"a":1.0,"z":null}"#)))
        );
        assert_eq!([root("sha256-frontier-canonical-json"), root("md5")], [Some(None), None]);
    }
}

//! The model cache, laid out as Hugging Face's own clients do, so that each uses what the others
//! fetched.

use crate::files::Files;
use crate::hub::{Hub, is_commit, variable};
use crate::{Error, Result};
use slotwise_io::{Draft, Readers, folder_of};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// The folder with a hub model's files, which are fetched unless they are all there.
pub(crate) fn folder_for(model: &str, progress: &dyn Fn(u64, u64)) -> Result<PathBuf> {
    let cached = CachedModel::of(model)?;
    let commit = cached.commit();
    if let Some(commit) = commit.as_deref().filter(|commit| cached.is_complete(commit)) {
        return Ok(cached.snapshot(commit));
    }
    match (cached.fetch(progress), commit.map(|commit| cached.snapshot(&commit))) {
        // Another client leaves no record of the files that a model does not have.
        (Err(Error::Offline(_) | Error::Hub { .. }), Some(snapshot))
            if Files::in_folder(model, &snapshot).is_ok() =>
        {
            tracing::warn!(
                "the hub cannot be asked whether {model:?} has files that the cache lacks, so the \
                 cached ones are used"
            );
            Ok(snapshot)
        }
        (fetched, _) => fetched,
    }
}

fn root() -> Option<PathBuf> {
    let path = |name| {
        let path = PathBuf::from(std::env::var_os(name).filter(|path| !path.is_empty())?);
        let in_home = path.strip_prefix("~").ok().zip(std::env::home_dir());
        Some(in_home.map(|(rest, home)| home.join(rest)).unwrap_or(path))
    };
    let caches = || path("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let home = || path("HF_HOME").or_else(|| Some(caches()?.join("huggingface")));
    path("HF_HUB_CACHE").or_else(|| Some(home()?.join("hub")))
}

/// The hub's own rule, under which a name is safe in both a path and a URL.
fn is_hub_name(name: &str) -> bool {
    let is_sound = |part: &str| {
        (1..=96).contains(&part.len())
            && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
            && !part.starts_with(['.', '-'])
            && !part.ends_with(['.', '-'])
            && !part.contains("..")
            && !part.contains("--")
    };
    name.split_once('/').is_some_and(|(owner, model)| is_sound(owner) && is_sound(model))
}

struct CachedModel<'a> {
    name: &'a str,
    folder: PathBuf,
}

impl<'a> CachedModel<'a> {
    fn of(name: &'a str) -> Result<Self> {
        if !is_hub_name(name) {
            return Err(Error::BadName(name.to_owned()));
        }
        let folder = format!("models--{}", name.replace('/', "--"));
        Ok(Self { name, folder: root().ok_or(Error::NoCache)?.join(folder) })
    }

    fn main_branch(&self) -> PathBuf {
        self.folder.join("refs/main")
    }

    fn snapshot(&self, commit: &str) -> PathBuf {
        self.folder.join("snapshots").join(commit)
    }

    /// An empty file here says that the model has none of that name.
    fn absences(&self, commit: &str) -> PathBuf {
        self.folder.join(".no_exist").join(commit)
    }

    fn commit(&self) -> Option<String> {
        let text = fs::read_to_string(self.main_branch()).ok()?;
        is_commit(text.trim()).then(|| text.trim().to_owned())
    }

    fn is_complete(&self, commit: &str) -> bool {
        let snapshot = self.snapshot(commit);
        let absences = self.absences(commit);
        Files::choose(self.name, |file| !absences.join(file).exists())
            .is_ok_and(|files| files.used.iter().all(|file| snapshot.join(file).is_file()))
    }

    fn fetch(&self, progress: &dyn Fn(u64, u64)) -> Result<PathBuf> {
        let offline = variable("HF_HUB_OFFLINE").unwrap_or_default().to_ascii_lowercase();
        if ["1", "on", "yes", "true"].contains(&&*offline) {
            return Err(Error::Offline(self.name.to_owned()));
        }
        let hub = Hub::new(self.name)?;
        let revision = hub.latest()?;
        let files = Files::choose(self.name, |file| revision.has(file))?;
        let commit = revision.commit();
        let snapshot = self.snapshot(revision.commit());
        for file in files.used.iter().filter(|file| !snapshot.join(file).is_file()) {
            let mut download = hub.download(commit, file, progress)?;
            let stored = store(&snapshot.join(file), |out| io::copy(&mut download, out).map(drop));
            download.finish().and(stored)?;
        }
        // These only spare the next load a request, and a shared cache may be read-only.
        for file in files.absent {
            _ = store(&self.absences(commit).join(file), |_| Ok(()));
        }
        _ = store(&self.main_branch(), |out| out.write_all(commit.as_bytes()));
        Ok(snapshot)
    }
}

/// The file appears whole or not at all.
fn store(path: &Path, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    fs::create_dir_all(folder_of(path))
        .and_then(|()| Draft::publish(vec![Draft::new(path, Readers::Usual, contents)?]))
        .map_err(|cause| Error::CannotWrite(path.to_owned(), cause))
}

#[cfg(test)]
mod tests {
    use super::is_hub_name;

    #[test]
    fn a_name_can_leave_neither_its_folder_nor_its_url() {
        assert!(is_hub_name(crate::DEFAULT_MODEL) && is_hub_name("a_b/c-v1.5"));
        let paths = ["", "a", "a/", "/a", "../a", "a/..", "./a", "a/b/c", "a/b\\c", "c:/a"];
        for name in paths.into_iter().chain(["a--b/c", "a-/b", "a/b?c", "a/%2e", "a/b c", "a/é"]) {
            assert!(!is_hub_name(name), "{name}");
        }
    }
}

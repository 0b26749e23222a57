//! The user's cache folder. Entries are named by their content and appear whole, so parallel builds can share it.

use crate::process::variable;
use anyhow::{Context, Result};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::{env, fs, hash::Hash, io, io::Write};
use xxhash_rust::xxh3::Xxh3Default;

pub fn folder() -> Result<PathBuf> {
    let chosen = variable("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let folder = chosen.or_else(|| Some(env::home_dir()?.join(".cache")));
    Ok(folder.context("there is no home folder to keep the plugin in: set XDG_CACHE_HOME")?.join("lathe"))
}

pub fn key(content: impl Hash) -> String {
    let mut hasher = Xxh3Default::new();
    content.hash(&mut hasher);
    format!("{:016x}", hasher.digest())
}

/// Changes when the file is replaced.
pub fn file_key(file: &Path) -> Result<String> {
    let found = fs::metadata(file).with_context(|| format!("cannot read {}", file.display()))?;
    Ok(key((file, found.len(), found.modified()?)))
}

pub fn store(path: &Path, content: &[u8]) -> Result<()> {
    create(path, |folder| {
        let mut draft = draft_in(folder)?;
        draft.write_all(content)?;
        Ok(draft.persist_noclobber(path).map(drop)?)
    })
}

pub fn link(path: &Path, target: &Path) -> Result<()> {
    create(path, |_| symlink(target, path))
}

/// A temporary file with the permissions of an ordinary one.
pub fn draft_in(folder: &Path) -> io::Result<tempfile::NamedTempFile> {
    tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o666)).tempfile_in(folder)
}

fn create(path: &Path, make: impl FnOnce(&Path) -> io::Result<()>) -> Result<()> {
    let Some(parent) = path.parent().filter(|_| !path.exists()) else { return Ok(()) };
    let made = fs::create_dir_all(parent).and_then(|()| make(parent));
    // Another compiler may have made it first.
    made.or_else(|error| if path.exists() { Ok(()) } else { Err(error) }).with_context(|| {
        let is_ours = folder().is_ok_and(|folder| path.starts_with(folder));
        let advice = if is_ours { " (XDG_CACHE_HOME chooses another cache folder)" } else { "" };
        format!("cannot write in {}{advice}", parent.display())
    })
}

//! Reading and writing at paths that may hold a link, a pipe or a device.

use crate::cache;
use anyhow::{Result, ensure};
use std::{fs, io::Write, path::Path};

/// Opening a pipe would wait for its other end, and a device may have no end.
pub fn refuse_special(path: &Path) -> Result<()> {
    ensure!(fs::metadata(path).map_or(true, |found| found.is_file()), "this is not a regular file");
    Ok(())
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    refuse_special(path)?;
    Ok(fs::read(path)?)
}

/// Writes through links, pipes and devices. A regular file is replaced whole or not at all, and keeps its permissions.
pub fn write(path: &Path, text: &str) -> Result<()> {
    let (target, permissions) = match fs::metadata(path) {
        Ok(found) if found.is_file() => (path.canonicalize()?, Some(found.permissions())),
        Err(_) if !path.is_symlink() => (std::path::absolute(path)?, None),
        _ => return Ok(fs::write(path, text)?),
    };
    let folder = target.with_file_name("");
    fs::create_dir_all(&folder)?;
    let mut draft = cache::draft_in(&folder)?;
    draft.write_all(text.as_bytes())?;
    permissions.map_or(Ok(()), |permissions| draft.as_file().set_permissions(permissions))?;
    Ok(draft.persist(target).map(drop)?)
}

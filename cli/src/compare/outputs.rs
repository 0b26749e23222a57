//! Whether the two builds' runs give the same results.

use super::builds::Side;
use anyhow::{Context, Result};
use itertools::Itertools;
use std::path::{Path, PathBuf};
use std::{fs, io, process::ExitStatus};
use xxhash_rust::xxh3::Xxh3Default;

/// What each run left: its status, its standard output and the files that the user named.
pub struct Outputs {
    names: Vec<String>,
    runs: Vec<(Side, Vec<Option<u128>>)>,
}

pub enum Agreement {
    Same,
    /// These vary even without Lathe, and the others agree.
    Unsteady(String),
    Different(String),
}

impl Outputs {
    pub fn new(files: &[PathBuf]) -> Self {
        let names = ["the exit status", "the standard output"].map(String::from).into_iter();
        Self { names: names.chain(files.iter().map(|file| file.display().to_string())).collect(), runs: Vec::new() }
    }

    pub fn add(&mut self, side: Side, status: ExitStatus, printed: &Path, files: &[PathBuf]) -> Result<()> {
        let mut digests = vec![status.code().map(|code| code as u128), Some(digest(printed)?)];
        for file in files {
            digests.push(match digest(file) {
                Err(_) if side == Side::With => None,
                found => Some(found.with_context(|| format!("cannot read the output {}", file.display()))?),
            });
        }
        self.runs.push((side, digests));
        Ok(())
    }

    pub fn agreement(&self) -> Agreement {
        let is_steady = |index: usize, sides: &[Side]| {
            self.runs.iter().filter(|(side, _)| sides.contains(side)).map(|(_, digests)| digests[index]).all_equal()
        };
        let varying = (0..self.names.len()).filter(|&index| !is_steady(index, &[Side::Without, Side::With]));
        let (different, unsteady): (Vec<_>, Vec<_>) = varying.partition(|&index| is_steady(index, &[Side::Without]));
        let names = |indices: &[usize]| indices.iter().map(|&index| &self.names[index]).join(" and ");
        match (&different[..], &unsteady[..]) {
            ([], []) => Agreement::Same,
            ([], _) => Agreement::Unsteady(names(&unsteady)),
            _ => Agreement::Different(names(&different)),
        }
    }
}

fn digest(file: &Path) -> Result<u128> {
    crate::report::files::refuse_special(file)?;
    let mut hasher = Xxh3Default::new();
    io::copy(&mut fs::File::open(file)?, &mut hasher)?;
    Ok(hasher.digest128())
}

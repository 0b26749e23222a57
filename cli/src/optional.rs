//! Optional use: a compiler that cannot load the plugin gives one warning and an ordinary build.

use crate::cache;
use crate::process::variable;
use anyhow::Result;
use std::{fs, iter::successors, os::unix::process::parent_id};

pub const VARIABLE: &str = "LATHE_OPTIONAL";
const BUILD_TOOLS: [&str; 4] = ["cargo", "gmake", "make", "ninja"];

/// What to do about a program that cannot load the plugin.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Required,
    Optional,
}

impl Need {
    pub fn from_environment() -> Result<Self> {
        let value = variable(VARIABLE).unwrap_or_default();
        match value.to_string_lossy().trim().to_lowercase().as_str() {
            "" | "0" | "off" | "false" | "no" => Ok(Self::Required),
            "1" | "on" | "true" | "yes" => Ok(Self::Optional),
            other => anyhow::bail!("{VARIABLE} must be 1 or 0, not '{other}'"),
        }
    }

    /// The thing found, or none after a warning if the build can do without.
    pub fn settle<T>(self, found: Result<T>) -> Result<Option<T>> {
        match found {
            Err(refusal) if self == Self::Optional => {
                warn_once(&format!("building without Lathe: {refusal:#}"));
                Ok(None)
            }
            found => found.map(Some),
        }
    }
}

/// Prints a warning, unless another step of the same build has.
pub fn warn_once(message: &str) {
    let claim = || {
        let folder = cache::folder().ok()?.join("warned");
        fs::create_dir_all(&folder).ok()?;
        let mark = folder.join(cache::key((build()?, message)));
        Some(fs::File::create_new(&mark).is_ok() || !mark.exists())
    };
    if claim().unwrap_or(true) {
        eprintln!("lathe: warning: {message}");
    }
}

/// Names the running build: the outermost build tool above this process, or else its parent.
fn build() -> Option<(u32, String)> {
    let ancestors: Vec<_> = successors(Process::read(parent_id()), |child| Process::read(child.parent)).collect();
    let tool = ancestors.iter().rfind(|process| BUILD_TOOLS.contains(&process.name.as_str()));
    tool.or(ancestors.first()).map(|process| (process.id, process.start_time.clone()))
}

struct Process {
    id: u32,
    name: String,
    parent: u32,
    start_time: String,
}

impl Process {
    fn read(id: u32) -> Option<Self> {
        let status = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
        let (name, fields) = status.split_once(" (")?.1.rsplit_once(") ")?;
        // proc_pid_stat(5) counts from the id: the parent is the 4th field, and the start the 22nd.
        let field = |number: usize| fields.split(' ').nth(number - 3);
        Some(Self { id, name: name.to_owned(), parent: field(4)?.parse().ok()?, start_time: field(22)?.to_owned() })
    }
}

//! Reads the records that the plugin's `src/report.rs` writes: one JSON file for each pass and function.

use super::symbol::original;
use anyhow::{Context, Result, anyhow, ensure};
use itertools::Itertools;
use serde::Deserialize;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::{fmt, fs, iter::successors, num::ParseIntError, time::SystemTime};

const FORMAT_VERSION: u64 = 1;
/// `collect` reaches its loop through fewer calls than this.
const MAX_CALLERS: usize = 4;

#[derive(Deserialize)]
pub struct Record {
    pub pass: String,
    pub module: String,
    pub function: String,
    pub symbol: String,
    /// The only call of the function, and the calls that lead to that one.
    #[serde(default)]
    pub callers: Vec<Location>,
    pub loops: Vec<Decision>,
    #[serde(default)]
    calls: Vec<Call>,
    #[serde(skip)]
    pub written: Option<SystemTime>,
}

/// The one place in a module that calls a function of Rust's library.
#[derive(Deserialize)]
struct Call {
    callee: String,
    caller: String,
    locations: Vec<Location>,
}

#[derive(Deserialize)]
pub struct Decision {
    pub id: LoopId,
    pub outcome: Outcome,
    pub message: String,
    pub advice: Option<String>,
    /// Where the loop is written, and then each call that it was inlined through.
    pub locations: Vec<Location>,
    pub plan: Option<String>,
    #[serde(default)]
    pub extent: Extent,
    pub counts: Option<Counts>,
}

/// Where the loop's instructions come from, those of inner loops apart.
#[derive(Default, Deserialize)]
pub struct Extent {
    pub depth: u32,
    /// The starts of paths of lines and columns, from the function inwards through inlined calls.
    pub body: HashSet<Vec<[u32; 2]>>,
    /// The first place in each file.
    pub files: Vec<Location>,
}

#[derive(Deserialize)]
pub struct Counts {
    pub iterations: u64,
    pub instructions: u64,
}

/// In the order in which they speak for a loop that was compiled several times.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Failed,
    Transformed,
    Missed,
}

#[derive(Clone, Deserialize)]
pub struct Location {
    directory: PathBuf,
    pub file: PathBuf,
    pub line: u32,
    pub column: u32,
}

impl Location {
    pub fn path(&self) -> PathBuf {
        self.directory.join(&self.file).components().collect()
    }
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}:{}", self.file.display(), self.line, self.column)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct LoopId(u64);

impl TryFrom<String> for LoopId {
    type Error = ParseIntError;

    fn try_from(text: String) -> Result<Self, ParseIntError> {
        u64::from_str_radix(text.trim_start_matches("0x"), 16).map(Self)
    }
}

impl fmt::Display for LoopId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:#018x}", self.0)
    }
}

pub struct Contents {
    pub records: Vec<Record>,
    pub damaged: Vec<anyhow::Error>,
}

pub fn read(folder: &Path) -> Result<Contents> {
    let files = fs::read_dir(folder).and_then(|entries| entries.map_ok(|entry| entry.path()).try_collect());
    let mut files: Vec<_> = files.with_context(|| format!("cannot read the report folder {}", folder.display()))?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "json"));
    files.sort();
    let read = |file: &PathBuf| read_one(file).with_context(|| file.display().to_string());
    let (records, damaged) = files.iter().map(read).partition_result();
    Ok(Contents { records: with_callers_in_other_modules(records), damaged })
}

/// Uses up the records of calls. Where several modules call a function, the one that was compiled last counts.
fn with_callers_in_other_modules(records: Vec<Record>) -> Vec<Record> {
    let (mut records, modules): (Vec<_>, Vec<_>) = records.into_iter().partition(|record| record.calls.is_empty());
    let calls = modules.iter().sorted_by_key(|module| module.written).flat_map(|module| &module.calls);
    // A function also calls the versions of its own loops.
    let calls = calls.filter(|call| original(&call.callee) != original(&call.caller));
    let calls: HashMap<_, _> = calls.map(|call| (original(&call.callee), call)).collect();
    for record in &mut records {
        let chain = successors(calls.get(original(&record.symbol)), |call| calls.get(original(&call.caller)));
        let callers = chain.take(MAX_CALLERS).flat_map(|call| call.locations.clone()).collect_vec();
        if callers.len() > record.callers.len() {
            record.callers = callers;
        }
    }
    records
}

fn read_one(file: &Path) -> Result<Record> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    let explain = |error: serde_json::Error| {
        let problem = if error.is_eof() { "the record is cut short" } else { "this is not a Lathe record" };
        anyhow!("{problem} ({error}). Delete the report folder and rebuild")
    };
    let text = super::files::read(file)?;
    let Versioned { version } = serde_json::from_slice(&text).map_err(explain)?;
    ensure!(
        version == FORMAT_VERSION,
        "the record has format {version}, but this command reads format {FORMAT_VERSION}. Use the lathe command that \
         came with the plugin"
    );
    Ok(Record { written: fs::metadata(file)?.modified().ok(), ..serde_json::from_slice(&text).map_err(explain)? })
}

//! What a pass decided about each loop, and the records that `report=DIR` keeps of it.

use crate::ir::{Loop, Value};
use itertools::Itertools;
use serde::Serialize;
use std::{collections::BTreeSet, hash::Hasher, io, io::Write, path::Path};

/// Fields may be added without changing it.
pub const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Transformed,
    Missed,
    /// Lathe itself went wrong before changing anything.
    Failed,
}

/// One decision. It becomes a remark, or a warning if it is a failure.
#[derive(Clone, Debug)]
pub struct Decision {
    pub target: Loop,
    /// The instruction to point at, in place of the loop's start.
    pub place: Option<Value>,
    pub outcome: Outcome,
    pub message: String,
    /// A change to the source that would help.
    pub advice: Option<String>,
    /// The plan for Graphviz, when a report was asked for.
    pub plan: Option<String>,
}

impl Decision {
    pub fn new(target: Loop, outcome: Outcome, message: impl Into<String>) -> Self {
        Self { target, place: None, outcome, message: message.into(), advice: None, plan: None }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct SourceLocation {
    pub directory: String,
    pub file: String,
    pub line: u32,
    pub column: u32,
}

/// Where a loop's instructions come from, those of inner loops apart.
#[derive(Serialize)]
pub struct Extent {
    /// 1 for an outermost loop.
    depth: u32,
    /// Lines and columns, from the function inwards through inlined calls, until they part from the loop's start.
    /// An instruction is the loop's if its own path starts with one of these.
    body: BTreeSet<Vec<[u32; 2]>>,
    /// The first place in each file. A library's loop may have the user's closure in it.
    files: Vec<SourceLocation>,
}

impl Extent {
    /// `start` and each of `places` are a location and the calls that it was inlined through.
    pub fn new(depth: u32, start: &[SourceLocation], places: impl Iterator<Item = Vec<SourceLocation>>) -> Self {
        let path = |place: &[SourceLocation]| place.iter().rev().map(|at| [at.line, at.column]).collect_vec();
        let (start, places) = (path(start), places.collect_vec());
        let body = places.iter().map(|place| {
            let mut path = path(place);
            path.truncate(1 + path.iter().zip(&start).take_while(|(a, b)| a == b).count());
            path
        });
        let files = places.iter().flatten().filter(|at| at.line != 0).unique_by(|at| (&at.directory, &at.file));
        Self { depth, body: body.collect(), files: files.cloned().collect() }
    }
}

/// What the profile of a profile-guided build says about a loop.
#[derive(Serialize)]
pub struct Counts {
    pub iterations: u64,
    /// Those that it ran outside inner loops and calls, before vectorization.
    pub instructions: u64,
}

#[derive(Serialize)]
pub struct LoopRecord<'a> {
    /// In hexadecimal, since many JSON readers round 64-bit numbers.
    pub id: String,
    pub outcome: Outcome,
    pub message: &'a str,
    pub advice: Option<&'a str>,
    /// Where the loop is written, and then each call that it was inlined through.
    pub locations: Vec<SourceLocation>,
    pub plan: Option<&'a str>,
    pub extent: Extent,
    pub counts: Option<Counts>,
}

/// The one place in a module that calls a function.
#[derive(Serialize)]
pub struct Call {
    pub callee: String,
    pub caller: String,
    pub locations: Vec<SourceLocation>,
}

/// One pass's decisions in one function, or the `calls` of a module.
#[derive(Default, Serialize)]
pub struct Record<'a> {
    pub version: u32,
    pub pass: &'a str,
    pub module: &'a str,
    pub function: String,
    pub symbol: &'a str,
    /// The only call of the function in its module, and the calls that lead to that one, while each is the only one.
    pub callers: Vec<SourceLocation>,
    pub loops: Vec<LoopRecord<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<Call>,
}

impl Record<'_> {
    /// Writes the record whole or not at all. A rebuild replaces it.
    pub fn save(&self, folder: &Path) -> io::Result<()> {
        // A module's name is often relative, and recursive builds have a `util.c` in many folders.
        let outermost = self.loops.iter().find_map(|record| record.locations.last());
        let directory = outermost.map_or("", |location| &location.directory);
        let mut hasher = fnv::FnvHasher::default();
        hasher.write([directory, self.module, self.symbol].join("\0").as_bytes());
        std::fs::create_dir_all(folder)?;
        let mut draft = tempfile::Builder::new();
        let mut file = draft.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666)).tempfile_in(folder)?;
        file.write_all(&serde_json::to_vec(self)?)?;
        file.persist(folder.join(format!("{}-{:016x}.json", self.pass, hasher.finish())))?;
        Ok(())
    }
}

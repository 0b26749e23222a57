//! What a pass decided about each loop, and the records that `report=DIR` keeps of it.

use crate::ir::{Loop, Value};
use serde::Serialize;
use std::{hash::Hasher, io, io::Write, path::Path};

const FORMAT_VERSION: u32 = 1;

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
}

/// One pass's decisions in one function.
#[derive(Serialize)]
pub struct Record<'a> {
    version: u32,
    pass: &'a str,
    module: &'a str,
    function: String,
    symbol: &'a str,
    loops: Vec<LoopRecord<'a>>,
}

impl<'a> Record<'a> {
    pub fn new(
        pass: &'a str,
        module: &'a str,
        analyses: &'a crate::analysis::Analyses,
        loops: Vec<LoopRecord<'a>>,
    ) -> Self {
        let (function, symbol) = (analyses.demangled_name(), &analyses.function.name);
        Self { version: FORMAT_VERSION, pass, module, function, symbol, loops }
    }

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

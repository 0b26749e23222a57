//! From sampled instructions to source lines, through a program's debug information.

use super::files;
use super::perf::{PAGE_BYTES, Place};
use crate::process::cannot_run;
use crate::versions;
use anyhow::{Context, Result, ensure};
use object::{Object, ObjectSymbol};
use serde::Deserialize;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::{collections::HashMap, process::Command};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Frame {
    pub file_name: PathBuf,
    pub line: u32,
    pub column: u32,
}

#[derive(Deserialize)]
struct Answer {
    #[serde(rename = "Symbol", default)]
    frames: Vec<Frame>,
}

/// For each place, its line and the calls that it was inlined through. Empty where the program does not say.
pub fn frames(program: &Path, places: &[&Place]) -> Result<Vec<Vec<Frame>>> {
    let bytes = files::read(program)?;
    let file = object::File::parse(&*bytes)?;
    let starts: HashMap<_, _> = (file.symbols().chain(file.dynamic_symbols()))
        .filter_map(|symbol| Some(((symbol.name().ok()?, symbol.address() % PAGE_BYTES), symbol.address())))
        .collect();
    let address = |place: &Place| Some(starts.get(&(place.symbol.as_deref()?, place.start_in_page))? + place.offset);
    // No code is at the last address, so a symbol that has gone gets an empty answer.
    let lines: String = places.iter().map(|place| format!("{:#x}\n", address(place).unwrap_or(u64::MAX))).collect();
    let mut questions = tempfile::tempfile()?;
    questions.write_all(lines.as_bytes())?;
    questions.rewind()?;

    let symbolizer =
        versions::all().find_map(|version| which::which(format!("llvm-symbolizer-{}", version.major)).ok());
    let mut command = Command::new(symbolizer.unwrap_or("llvm-symbolizer".into()));
    command.args(["--output-style=JSON", "--inlines", "--no-debuginfod", "--obj"]).arg(program);
    let run = command.stdin(questions).output().with_context(|| cannot_run(&command))?;
    let answers = serde_json::Deserializer::from_slice(&run.stdout).into_iter();
    let answers: Vec<Answer> = answers.collect::<Result<_, _>>()?;
    ensure!(answers.len() == places.len(), "llvm-symbolizer failed: {}", String::from_utf8_lossy(&run.stderr).trim());
    // Without debug information it still names the file of a local symbol.
    let has_lines = answers.iter().flat_map(|answer| &answer.frames).any(|frame| frame.line != 0);
    let is_known = |frames: &Vec<Frame>| has_lines && frames.iter().any(|frame| frame.file_name != Path::new(""));
    Ok(answers.into_iter().map(|answer| Some(answer.frames).filter(is_known).unwrap_or_default()).collect())
}

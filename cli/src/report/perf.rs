//! Reads what `perf record` wrote.

use crate::process::cannot_run;
use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// An instruction that was sampled.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub program: PathBuf,
    /// `None` where the program has no symbols.
    pub symbol: Option<String>,
    pub offset: u64,
    /// Where the symbol starts in its page. That tells apart local functions of one name, wherever they were loaded.
    pub start_in_page: u64,
}

pub const PAGE_BYTES: u64 = 4096;

impl Place {
    /// For code that has no symbol, the file that it is in.
    pub fn function(&self) -> String {
        match &self.symbol {
            Some(symbol) => super::symbol::original(symbol).to_owned(),
            None => format!("unnamed code in {}", self.program.file_name().unwrap_or_default().display()),
        }
    }
}

/// The events that each place stands for: cycles, or nanoseconds.
pub fn read(file: &Path) -> Result<BTreeMap<Place, u64>> {
    let mut complaints = tempfile::tempfile()?;
    let mut command = Command::new("perf");
    command.args(["script", "--no-demangle", "--hide-call-graph", "--fields=period,ip,sym,symoff,dso", "--input"]);
    command.arg(std::path::absolute(file)?).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(complaints.try_clone()?);
    let mut perf = command.spawn().with_context(|| cannot_run(&command))?;
    let mut samples = BTreeMap::new();
    for line in BufReader::new(perf.stdout.take().expect("the output is piped")).split(b'\n') {
        if let Some((place, events)) = parse(&String::from_utf8_lossy(&line?)) {
            *samples.entry(place).or_default() += events;
        }
    }
    let (status, mut complaint) = (perf.wait()?, String::new());
    complaints.rewind()?;
    complaints.read_to_string(&mut complaint)?;
    ensure!(status.success(), "perf failed ({status}): {}", complaint.trim());
    Ok(samples)
}

/// `events address symbol+0xoffset (program)`
fn parse(line: &str) -> Option<(Place, u64)> {
    let (events, rest) = line.trim_start().split_once(' ')?;
    let (address, rest) = rest.trim_start().split_once(' ')?;
    let (code, program) = rest.strip_suffix(')')?.split_once(" (")?;
    let (symbol, offset) = code.rsplit_once("+0x").map_or((None, "0"), |(name, offset)| (Some(name.into()), offset));
    let (address, offset) = (u64::from_str_radix(address, 16).ok()?, u64::from_str_radix(offset, 16).ok()?);
    let start_in_page = address.wrapping_sub(offset) % PAGE_BYTES;
    Some((Place { program: program.into(), symbol, offset, start_in_page }, events.parse().ok()?))
}

//! Where the time goes: shares a profile out among the recorded loops.

use super::lines::{self, Frame};
use super::perf::{self, Place};
use super::records::{Decision, Outcome, Record};
use super::{files, symbol};
use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use std::collections::{BTreeMap, HashMap};
use std::{ffi::OsStr, fs, io::Read, path::Path};

/// What has less of the profile is not ranked.
pub const LEAST_SHARE: f64 = 0.005;

#[derive(Default)]
pub struct Heat {
    /// What the shares are of.
    pub measure: &'static str,
    /// By the address of the decision, since one id can stand for several passes' views of a loop.
    loops: HashMap<*const Decision, f64>,
    /// By symbol, the shares of functions for which nothing says how their loops divide them.
    pub undivided: BTreeMap<String, f64>,
    /// By symbol, the shares outside every recorded loop.
    pub outside: BTreeMap<String, f64>,
    /// Why the picture is coarser than it could be.
    pub notes: Vec<String>,
}

impl Heat {
    pub fn of_loop(&self, decision: &Decision) -> f64 {
        self.loops.get(&std::ptr::from_ref(decision)).copied().unwrap_or_default()
    }

    pub fn from_file(file: &Path, records: &[Record]) -> Result<Self> {
        files::refuse_special(file)?;
        let mut magic = Vec::new();
        fs::File::open(file)?.take(8).read_to_end(&mut magic)?;
        match (&magic[..], Self::from_counts(records)) {
            (b"PERFILE2", _) => Self::from_perf(file, records),
            (b"\xfflprofi\x81", Some(heat)) => Ok(heat),
            (b"\xfflprofi\x81", None) => bail!(
                "only the compiler can tell which loop a count is for, and these records have no counts. Rebuild \
                 with -fprofile-use={0} or -Cprofile-use={0}",
                file.display()
            ),
            _ => bail!("it is neither the output of `perf record` nor that of `llvm-profdata merge`"),
        }
    }

    /// The counts that a profile-guided build has put in its records.
    pub fn from_counts(records: &[Record]) -> Option<Self> {
        // The other passes record only what they change, and the vectorizer sees that again.
        let loops = newest(records).filter(|record| record.pass == "lathe-vectorize").flat_map(|record| &record.loops);
        let counts = loops.filter_map(|decision| Some((decision, decision.counts.as_ref()?.instructions as f64)));
        let counts = counts.collect_vec();
        let total = Some(counts.iter().map(|(_, count)| count).sum::<f64>()).filter(|&total| total > 0.0)?;
        let loops = counts.into_iter().map(|(decision, count)| (std::ptr::from_ref(decision), count / total)).collect();
        Some(Self { measure: "the instructions run in loops, by the build's profile", loops, ..Self::default() })
    }

    fn from_perf(file: &Path, records: &[Record]) -> Result<Self> {
        let samples = perf::read(file)?;
        let total = samples.values().sum::<u64>() as f64;
        ensure!(total > 0.0, "it has no samples");
        let by_symbol = newest(records).into_group_map_by(|record| symbol::original(&record.symbol));
        let mut heat = Self { measure: "the sampled time", ..Self::default() };
        let (known, unknown): (Vec<_>, Vec<_>) = samples.keys().partition(|at| by_symbol.contains_key(&*at.function()));
        for place in unknown {
            *heat.outside.entry(place.function()).or_default() += samples[place] as f64 / total;
        }
        if known.is_empty() {
            heat.notes.push(
                "no sample is in a function with a recorded loop. Is the program stripped, or another one?".into(),
            );
        }
        for places in known.chunk_by(|a, b| a.program == b.program) {
            let frames = current_frames(places, file).unwrap_or_else(|error| {
                heat.notes.push(format!("time in {} is given by function: {error:#}", places[0].program.display()));
                places.iter().map(|_| Vec::new()).collect()
            });
            let sampled = places.iter().copied().zip(frames).collect_vec();
            for function in sampled.chunk_by(|(a, _), (b, _)| a.symbol == b.symbol) {
                let name = function[0].0.function();
                heat.divide(&name, &by_symbol[&*name], function, |place| samples[place] as f64 / total);
            }
        }
        Ok(heat)
    }

    /// `samples` are those of one function, by address.
    fn divide(
        &mut self,
        name: &str,
        records: &[&Record],
        samples: &[(&Place, Vec<Frame>)],
        share: impl Fn(&Place) -> f64,
    ) {
        let has_extents = records.iter().flat_map(|record| &record.loops).any(|found| !found.extent.body.is_empty());
        let mut previous = None;
        for (place, frames) in samples {
            if frames.is_empty() || !has_extents {
                *self.undivided.entry(name.to_owned()).or_default() += share(place);
                continue;
            }
            // Code that the compiler has merged or made up has no line, and most likely belongs with its neighbour.
            let has_line = frames.iter().all(|frame| frame.line != 0);
            previous = loop_at(records, frames).or(previous.filter(|_| !has_line));
            *match previous {
                Some(decision) => self.loops.entry(std::ptr::from_ref(decision)).or_default(),
                None => self.outside.entry(name.to_owned()).or_default(),
            } += share(place);
        }
    }
}

fn current_frames(places: &[&Place], profile: &Path) -> Result<Vec<Vec<Frame>>> {
    let program = &places[0].program;
    let is_current = fs::metadata(program)?.modified()? <= fs::metadata(profile)?.modified()?;
    ensure!(is_current, "it has been rebuilt since it was profiled");
    let frames = lines::frames(program, places)?;
    ensure!(
        frames.iter().any(|frames| !frames.is_empty()),
        "it has no line tables. Build it with -g, or with CARGO_PROFILE_RELEASE_DEBUG=line-tables-only"
    );
    Ok(frames)
}

/// An inline function is recorded for each module that has a copy, and a Rust function may move between modules.
fn newest(records: &[Record]) -> impl Iterator<Item = &Record> {
    let by_age = records.iter().sorted_by_key(|record| record.written).rev();
    by_age.unique_by(|record| (&record.pass, &record.symbol, outermost_file(record)))
}

fn outermost_file(record: &Record) -> Option<&OsStr> {
    record.loops.iter().find_map(|decision| decision.locations.last())?.file.file_name()
}

/// The loop whose extent says most about the instruction, and of those the innermost.
fn loop_at<'a>(records: &[&'a Record], frames: &[Frame]) -> Option<&'a Decision> {
    let path = frames.iter().rev().map(|frame| [frame.line, frame.column]).collect_vec();
    let file = frames.last()?.file_name.file_name();
    let has_namesakes = !records.iter().map(|record| outermost_file(record)).all_equal();
    let own = records.iter().filter(|record| !has_namesakes || outermost_file(record) == file);
    let fits = own.flat_map(|record| &record.loops).filter_map(|decision| {
        let length = (1..=path.len()).rfind(|&length| decision.extent.body.contains(&path[..length]))?;
        let outcome = (decision.plan.is_some(), decision.outcome == Outcome::Transformed);
        Some(((length, decision.extent.depth, outcome), decision))
    });
    fits.max_by_key(|(fit, _)| *fit).map(|(_, decision)| decision)
}

//! Groups decisions by the source line that a user would look for them at.

use super::records::{Decision, Location, Outcome, Record};
use super::{heat::Heat, heat::LEAST_SHARE, symbol};
use itertools::Itertools;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{env, fs};

/// Whose code a file is, nearest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Own,
    Dependency,
    System,
}

impl Origin {
    fn of(file: &Path) -> Self {
        let text = file.to_string_lossy();
        let has = |parts: &[&str]| parts.iter().any(|part| text.contains(part));
        let is_system = ["/rustc", "/rust/deps", "/usr/include", "/usr/lib", "/usr/local/include"];
        if is_system.iter().any(|root| file.starts_with(root))
            || has(&["/lib/rustlib/", "/include/c++/", "/lib/clang/"])
        {
            Self::System
        } else if has(&["/registry/src/", "/git/checkouts/", "/_deps/"]) {
            Self::Dependency
        } else {
            Self::Own
        }
    }
}

/// The innermost place that is the user's. A loop in `Iterator::position` is shown where that was called. So is one
/// in a generic function that was not inlined, as in `collect`; failing that, at the user's code that it runs.
pub fn users_location<'a>(record: &'a Record, decision: &'a Decision) -> Option<&'a Location> {
    let origin = |location: &Location| Origin::of(&location.path());
    let is_library = origin(decision.locations.last()?) == Origin::System;
    let callers = record.callers.iter().filter(|_| is_library).take_while_inclusive(|at| origin(at) == Origin::System);
    let places = decision.locations.iter().chain(callers).chain(&decision.extent.files);
    places.min_by_key(|location| (origin(location), location.line == 0))
}

/// One file is often reached by several paths, such as `build/../include/a.h`.
fn real_path(location: &Location) -> PathBuf {
    location.path().canonicalize().unwrap_or_else(|_| location.path())
}

pub struct Report<'a> {
    pub files: Vec<File<'a>>,
    /// The outcomes of the loops that are too far from the user's code to be listed.
    pub elsewhere: Vec<Outcome>,
    pub heat: Option<&'a Heat>,
}

pub struct File<'a> {
    pub name: String,
    pub lines: Vec<String>,
    /// Why the lines are missing or may be wrong.
    pub caveat: Option<&'static str>,
    pub sites: Vec<Site<'a>>,
}

/// One loop in the source. Inlining and generics can compile it many times.
pub struct Site<'a> {
    pub location: Option<&'a Location>,
    /// Each different result, the hottest or else the most telling first.
    pub results: Vec<Finding<'a>>,
    /// Of the functions that it was compiled into.
    pub symbols: BTreeSet<&'a str>,
    /// Of the profile, in all its copies.
    pub share: f64,
    /// That, and the share of its functions where the profile does not tell their loops apart.
    pub greatest_share: f64,
}

pub struct Finding<'a> {
    pub record: &'a Record,
    pub decision: &'a Decision,
    pub copies: usize,
    share: f64,
}

type Entry<'a> = (&'a Record, &'a Decision);

impl<'a> Report<'a> {
    pub fn new(records: &'a [Record], heat: Option<&'a Heat>, farthest: Origin) -> Self {
        let mut by_file: BTreeMap<_, Vec<Entry>> = BTreeMap::new();
        for record in records {
            for decision in &record.loops {
                let path = users_location(record, decision).map_or_else(|| PathBuf::from(&record.module), real_path);
                by_file.entry(path).or_default().push((record, decision));
            }
        }
        let mut report = Self { files: Vec::new(), elsewhere: Vec::new(), heat };
        for (path, entries) in by_file.into_iter().sorted_by_key(|(path, _)| Origin::of(path)) {
            let mut file = File::new(&path, entries, heat);
            if Origin::of(&path) > farthest {
                let cold = file.sites.extract_if(.., |site| site.greatest_share < LEAST_SHARE);
                report.elsewhere.extend(cold.map(|site| site.outcome()));
            }
            file.sites.sort_by(|a, b| b.greatest_share.total_cmp(&a.greatest_share));
            report.files.extend((!file.sites.is_empty()).then_some(file));
        }
        report.files.sort_by(|a, b| b.sites[0].greatest_share.total_cmp(&a.sites[0].greatest_share));
        report
    }

    pub fn sites(&self) -> impl Iterator<Item = &Site<'a>> {
        self.files.iter().flat_map(|file| &file.sites)
    }
}

impl<'a> File<'a> {
    fn new(path: &Path, mut entries: Vec<Entry<'a>>, heat: Option<&Heat>) -> Self {
        let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file);
        let text = metadata.as_ref().and_then(|_| fs::read(path).ok());
        let edited = metadata.and_then(|metadata| metadata.modified().ok());
        let is_current = |(record, _): &Entry| record.written >= edited;
        let caveat = if entries.iter().all(|(_, decision)| decision.locations.is_empty()) {
            Some("no source lines were recorded; build through the lathe command, or with -g")
        } else if text.is_none() {
            Some("the source file cannot be read")
        } else if entries.iter().any(is_current) {
            // The older records are of functions that have since been renamed or removed.
            entries.retain(is_current);
            None
        } else {
            Some("changed since it was compiled, so lines may have moved")
        };

        let mut by_place: BTreeMap<_, Vec<Entry>> = BTreeMap::new();
        for (record, decision) in entries {
            let place = users_location(record, decision).map(|location| (location.line, location.column));
            by_place.entry(place.ok_or((&record.function, decision.id))).or_default().push((record, decision));
        }
        let here = env::current_dir().unwrap_or_default();
        let text = String::from_utf8_lossy(text.as_deref().unwrap_or_default());
        Self {
            name: path.strip_prefix(here).unwrap_or(path).display().to_string(),
            lines: text.trim_start_matches('\u{feff}').lines().map(String::from).collect(),
            caveat,
            sites: by_place.into_values().map(|entries| Site::new(entries, heat)).collect(),
        }
    }

    /// In the `file:line:column` form that editors and terminals link.
    pub fn place(&self, site: &Site) -> String {
        site.location.map_or(self.name.clone(), |at| format!("{}:{}:{}", self.name, at.line, at.column))
    }

    pub fn line(&self, number: u32) -> Option<&str> {
        self.lines.get((number as usize).checked_sub(1)?).map(String::as_str)
    }
}

impl<'a> Site<'a> {
    fn new(mut entries: Vec<Entry<'a>>, heat: Option<&Heat>) -> Self {
        let share = |(_, decision): &Entry| heat.map_or(0.0, |heat| heat.of_loop(decision));
        entries.sort_by_key(|(_, decision)| (decision.outcome, decision.plan.is_none(), &decision.message));
        let results = entries.chunk_by(|(_, a), (_, b)| a.message == b.message).map(|copies| {
            let &(record, decision) = copies.iter().rev().max_by(|a, b| share(a).total_cmp(&share(b))).expect("a copy");
            Finding { record, decision, copies: copies.len(), share: copies.iter().map(share).sum() }
        });
        let results = results.sorted_by(|a, b| b.share.total_cmp(&a.share)).collect_vec();
        let symbols: BTreeSet<_> = entries.iter().map(|(record, _)| symbol::original(&record.symbol)).collect();
        let undivided: f64 = symbols.iter().filter_map(|&name| heat?.undivided.get(name)).sum();
        let share = results.iter().map(|finding| finding.share).sum();
        let location = users_location(entries[0].0, entries[0].1);
        Self { location, results, symbols, share, greatest_share: share + undivided }
    }

    pub fn outcome(&self) -> Outcome {
        self.results[0].decision.outcome
    }
}

impl Finding<'_> {
    pub fn label(&self) -> &'static str {
        match self.decision.outcome {
            Outcome::Transformed if self.record.pass == "lathe-simplify" => "simplified",
            Outcome::Transformed if self.record.pass == "lathe-nest" => "restructured",
            Outcome::Transformed => "vectorized",
            Outcome::Missed => "left alone",
            Outcome::Failed => "internal error",
        }
    }

    /// Where the loop is written, if that is not where it is shown.
    pub fn written_at(&self) -> Option<String> {
        let (written, shown) = (self.decision.locations.first()?, users_location(self.record, self.decision)?);
        let path = written.path();
        let short: PathBuf = path.components().tail(3).collect();
        (path != shown.path()).then(|| format!("{}:{}", short.display(), written.line))
    }
}

/// Such as "2 vectorized, 1 left alone".
pub fn tally<'a>(sites: impl Iterator<Item = &'a Site<'a>>) -> String {
    let leading = sites.map(|site| (site.outcome(), site.results[0].label())).sorted();
    leading.dedup_with_count().map(|(count, (_, label))| format!("{count} {label}")).join(", ")
}

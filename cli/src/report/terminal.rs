//! The report as text.

use super::heat::Heat;
use super::ranking::{percent, spots};
use super::records::Outcome;
use super::sites::{File, Report, Site, tally};
use crate::process::counted;
use itertools::Itertools;
use std::fmt;

pub struct Summary<'a>(pub &'a Report<'a>);

impl fmt::Display for Summary<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let report = self.0;
        let lines = report.heat.map_or_else(|| by_file(report), |heat| by_heat(report, heat));
        lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line)))?;
        write!(out, "{}", totals(report))?;
        elsewhere(report).iter().try_for_each(|text| write!(out, "\n{text}"))
    }
}

/// Source text must not be able to drive the terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn by_file(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    for file in &report.files {
        lines.extend(file.caveat.map(|caveat| format!("{}: {caveat}", file.name)));
        lines.extend(file.sites.iter().flat_map(|site| describe(file, site)));
        lines.push(String::new());
    }
    lines
}

/// Only the hot loops, since the others would push them off the screen.
fn by_heat(report: &Report, heat: &Heat) -> Vec<String> {
    let mut lines = vec![format!("Shares of {}:", heat.measure)];
    let mut caveats = Vec::new();
    for spot in spots(report) {
        caveats.extend(spot.sites.iter().filter_map(|(file, _)| Some(format!("{}: {}", file.name, file.caveat?))));
        let text = spot.caption.into_iter().chain(spot.sites.iter().flat_map(|(file, site)| describe(file, site)));
        let margin = [percent(spot.share)].into_iter().chain(std::iter::repeat(String::new()));
        lines.extend(margin.zip(text).map(|(margin, text)| format!("{margin:>6}  {text}")));
    }
    lines.push(String::new());
    lines.extend(caveats.into_iter().unique().chain(heat.notes.iter().map(|note| format!("Note: {note}"))));
    lines
}

fn describe(file: &File, site: &Site) -> Vec<String> {
    let first = &site.results[0];
    let mut lines = vec![format!("{}: {}, in {}", file.place(site), first.label(), first.record.function)];
    lines.extend(site.location.and_then(|at| file.line(at.line)).map(|source| format!("    | {:.160}", source.trim())));
    for finding in &site.results {
        let copies = if finding.copies > 1 { format!(" ({} copies)", finding.copies) } else { String::new() };
        lines.push(format!("    {}{copies}", finding.decision.message));
        lines.extend(finding.decision.advice.iter().map(|advice| format!("    help: {advice}")));
    }
    lines
}

pub fn totals(report: &Report) -> String {
    match report.sites().count() {
        0 => "No loops in your own files.".to_owned(),
        loops => {
            format!("{} in {}: {}.", counted(loops, "loop"), counted(report.files.len(), "file"), tally(report.sites()))
        }
    }
}

pub fn elsewhere(report: &Report) -> Option<String> {
    let changed = report.elsewhere.iter().filter(|&&outcome| outcome == Outcome::Transformed).count();
    let loops = counted(report.elsewhere.len(), "more loop");
    (!report.elsewhere.is_empty()).then(|| {
        format!("Dependencies and system libraries have {loops}, {changed} of them changed; --all lists them.")
    })
}

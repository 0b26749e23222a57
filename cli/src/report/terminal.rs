//! The report as text, in the `file:line:column:` form that editors and terminals link.

use super::records::Outcome;
use super::sites::{Report, tally};
use crate::process::counted;
use std::fmt;

pub struct Summary<'a>(pub &'a Report<'a>);

impl fmt::Display for Summary<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let report = self.0;
        // Source text must not be able to drive the terminal.
        let mut say = |text: String| writeln!(out, "{}", text.replace(char::is_control, " "));
        for file in &report.files {
            if let Some(caveat) = file.caveat {
                say(format!("{}: {caveat}", file.name))?;
            }
            for site in &file.sites {
                let (place, first) = (site.location.map(|at| format!(":{}:{}", at.line, at.column)), &site.results[0]);
                say(format!(
                    "{}{}: {}, in {}",
                    file.name,
                    place.unwrap_or_default(),
                    first.label(),
                    first.record.function
                ))?;
                if let Some(source) = site.location.and_then(|at| file.line(at.line)) {
                    say(format!("    | {:.160}", source.trim()))?;
                }
                for finding in &site.results {
                    let copies =
                        if finding.copies > 1 { format!(" ({} copies)", finding.copies) } else { String::new() };
                    say(format!("    {}{copies}", finding.decision.message))?;
                    if let Some(advice) = &finding.decision.advice {
                        say(format!("    help: {advice}"))?;
                    }
                }
            }
            say(String::new())?;
        }
        write!(out, "{}", totals(report))?;
        elsewhere(report).iter().try_for_each(|text| write!(out, "\n{text}"))
    }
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

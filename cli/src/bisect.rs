//! `lathe bisect`: narrows the option `loops` until one loop is left that makes a command fail.

use crate::options::{self, Options};
use crate::process::{cannot_run, counted, print};
use crate::report::{records, records::LoopId, records::Outcome, records::Record, sites};
use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use std::process::{Command, ExitCode, Stdio};
use std::{ffi::OsString, fs, io::Read, io::Seek, ops::RangeInclusive};

#[derive(clap::Args)]
pub struct Request {
    /// A command that rebuilds the program and tests it, such as `lathe cargo test --release` or `make -B check`
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

struct Trial {
    has_failed: bool,
    records: Vec<Record>,
    /// The end of what the command printed.
    tail: String,
}

pub fn run(request: &Request) -> Result<ExitCode> {
    let options = Options::from_environment()?;
    let mut runs = 0;
    let mut attempt = |label: &str, selection: &str| {
        runs += 1;
        eprint!("[{runs}] {label}: ");
        let trial = try_command(&request.command, options.clone().and(selection));
        eprintln!("{}", trial.as_ref().map_or("", |trial| if trial.has_failed { "fails" } else { "passes" }));
        trial
    };

    let all = attempt("every loop", "")?;
    ensure!(
        !all.records.is_empty(),
        "the command compiled no loop with Lathe. It must rebuild each time, with optimization, as `make -B` and \
         `lathe cargo test --release` do.{}",
        all.tail
    );
    ensure!(all.has_failed, "the command passes, so there is nothing to find");
    let none = attempt("no loops", "no-vectorize;no-simplify")?;
    ensure!(
        !none.has_failed,
        "the command also fails when Lathe changes no loop. Either Lathe is not the cause, or the command does not \
         rebuild each time, as `make -B` does.{}",
        none.tail
    );

    let changed = all.records.iter().flat_map(|record| &record.loops).filter(|found| found.outcome != Outcome::Missed);
    let ids = changed.map(|found| found.id).sorted().dedup().collect_vec();
    if ids.is_empty() {
        bail!("the command fails with Lathe, but no loop is recorded as changed.{}", all.tail);
    }
    let selection = |range: &RangeInclusive<usize>| format!("loops={}..{}", ids[*range.start()], ids[*range.end()]);
    let culprits = narrow(ids.len(), |range, steps_left| {
        let (chosen, left) = (range.clone().count(), counted(steps_left, "run"));
        let label = format!("{chosen} of {}, about {left} to go", counted(ids.len(), "loop"));
        Ok(attempt(&label, &selection(&range))?.has_failed)
    })?;

    let ends = [ids[*culprits.start()], ids[*culprits.end()]];
    print(if ends[0] == ends[1] {
        "\nThis loop makes the command fail:"
    } else {
        "\nNo loop fails alone. The failure needs both of these, and perhaps some with ids between theirs:"
    })?;
    ends.into_iter().dedup().try_for_each(|id| describe(id, &all.records))?;
    print(format_args!("To reproduce: {}='{}'", options::VARIABLE, options.and(&selection(&culprits))))
}

fn try_command(words: &[OsString], options: Options) -> Result<Trial> {
    // Every run reports, so that all are compiled alike, and to a new folder, so that no cache answers.
    let (folder, mut log) = (tempfile::tempdir()?, tempfile::tempfile()?);
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).env(options::VARIABLE, options.reporting_to(folder.path())?.to_string());
    command.env("CCACHE_DISABLE", "1").stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
    let status = command.status().with_context(|| cannot_run(&command))?;

    let mut printed = Vec::new();
    log.rewind()?;
    fs::File::read_to_end(&mut log, &mut printed)?;
    let tail = String::from_utf8_lossy(&printed).lines().tail(15).map(|line| format!("\n  | {line}")).collect();
    Ok(Trial { has_failed: !status.success(), records: records::read(folder.path())?.records, tail })
}

/// A range of `0..count` that fails, and passes without either end. The whole is known to fail.
fn narrow(
    count: usize,
    mut fails: impl FnMut(RangeInclusive<usize>, usize) -> Result<bool>,
) -> Result<RangeInclusive<usize>> {
    let last = least(count - 1, |last, steps| fails(0..=last, steps + 1))?;
    if last == 0 || fails(last..=last, 1)? {
        return Ok(last..=last);
    }
    let others = 1 + least(last - 1, |others, steps| fails(last - 1 - others..=last, steps))?;
    Ok(last - others..=last)
}

/// The least number that `holds`, given that `high` does. `holds` is also told how many steps remain.
fn least(mut high: usize, mut holds: impl FnMut(usize, usize) -> Result<bool>) -> Result<usize> {
    let mut low = 0;
    while low < high {
        let middle = low.midpoint(high);
        if holds(middle, (high - low).ilog2() as usize + 1)? { high = middle } else { low = middle + 1 }
    }
    Ok(high)
}

fn describe(id: LoopId, records: &[Record]) -> Result<()> {
    let mut copies = records.iter().flat_map(|record| record.loops.iter().map(move |found| (record, found)));
    copies.try_for_each(|(record, found)| {
        if found.id == id && found.outcome != Outcome::Missed {
            let place = sites::users_location(record, found).map_or(record.module.clone(), ToString::to_string);
            print(format_args!("  {place}, in {}\n    {} (loop {id})", record.function, found.message))?;
        }
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_one_culprit_in_few_runs_and_a_pair_exactly() {
        for count in 1..=20 {
            for (first, last) in (0..count).cartesian_product(0..count).filter(|(first, last)| first <= last) {
                let mut runs = 0;
                let found = narrow(count, |range, _| {
                    runs += 1;
                    Ok(range.contains(&first) && range.contains(&last))
                });
                assert_eq!(found.unwrap(), first..=last);
                assert!(first != last || runs <= count.ilog2() + 2);
            }
        }
    }
}

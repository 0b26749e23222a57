//! `lathe compare`: builds a program with and without Lathe, times a command on both, and says what made the difference.

mod builds;
mod functions;
mod outputs;
mod statistics;

use crate::process::{cannot_run, counted, print};
use crate::report::{records::Outcome, terminal::printable};
use anyhow::{Context, Result, bail, ensure};
use builds::{Builds, Side};
use itertools::Itertools;
use outputs::{Agreement, Outputs};
use statistics::Estimate;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};
use std::{ffi::OsString, fs, time::Instant};

const MAX_PROFILED_RUNS: u32 = 5;

#[derive(clap::Args)]
pub struct Request {
    /// A shell command that rebuilds the program through lathe, such as 'lathe cargo build --release'
    #[arg(long, value_name = "SCRIPT")]
    build: OsString,
    /// How often to time each build
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u32).range(3..))]
    runs: u32,
    /// A program or library that the build makes and the command uses; may repeat [default: the command's program]
    #[arg(long = "product", value_name = "FILE")]
    products: Vec<PathBuf>,
    /// The command's standard input
    #[arg(long, value_name = "FILE", default_value = "/dev/null")]
    input: PathBuf,
    /// A file that the command writes, to be compared as its standard output is; may repeat
    #[arg(long = "output", value_name = "FILE")]
    outputs: Vec<PathBuf>,
    /// The command to time
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

struct Comparison<'a> {
    request: &'a Request,
    builds: Builds,
    scratch: tempfile::TempDir,
}

pub fn run(request: &Request) -> Result<ExitCode> {
    // A pipe would have nothing left for the second run.
    let is_readable = request.input.is_file() || request.input == Path::new("/dev/null");
    ensure!(is_readable, "the input {} is not a regular file", request.input.display());
    let products = || match &request.products[..] {
        [] => {
            let program = &request.command[0];
            Ok(vec![which::which(program).ok().with_context(|| format!("there is no program {}", program.display()))?])
        }
        named => Ok(named.to_vec()),
    };
    let comparison =
        Comparison { request, builds: Builds::new(&request.build, products)?, scratch: tempfile::tempdir()? };
    let compared = comparison.compare();
    let restored = comparison.builds.install(Side::With);
    compared.and(restored).map(|()| ExitCode::SUCCESS)
}

impl Comparison<'_> {
    fn compare(&self) -> Result<()> {
        let mut outputs = Outputs::new(&self.request.outputs);
        let mut timed = |side| {
            let (status, seconds) = self.execute(side, &[])?;
            ensure!(status.success() || side == Side::With, "the command fails {side} ({status}){}", self.complaint());
            outputs.add(side, status, &self.file("printed"), &self.request.outputs)?;
            Ok(seconds)
        };
        // These warm the caches.
        self.pairs("warm-up", 1, &mut timed)?;
        let pairs = self.pairs("run", self.request.runs, &mut timed)?;
        let agreement = match outputs.agreement() {
            Agreement::Same => "The outputs agree.".to_owned(),
            Agreement::Unsteady(what) => format!("Not checked, as it varies even without Lathe: {what}."),
            Agreement::Different(what) => bail!(
                "with Lathe there is a difference in {what}. Unless the program has undefined behaviour, that is a \
                 fault in Lathe: `lathe bisect` finds the loop"
            ),
        };
        let loops = self.builds.records.iter().flat_map(|record| &record.loops);
        let changed =
            loops.filter(|found| found.outcome == Outcome::Transformed).map(|found| found.id).sorted().dedup();
        print(format_args!("{}\n{agreement}\nLathe changed {}.", verdict(&pairs), counted(changed.count(), "loop")))?;

        let lines = match self.pairs("profile", self.request.runs.min(MAX_PROFILED_RUNS), |side| self.profile(side)) {
            Ok(profiles) => functions::changes(&profiles, &self.builds.records),
            Err(error) => {
                eprintln!("lathe: note: naming the functions that gained or lost takes perf: {error:#}");
                return Ok(());
            }
        };
        let list = lines.iter().map(|line| printable(line)).join("\n");
        print(if lines.is_empty() {
            "\nNo function's time changed beyond noise.".to_owned()
        } else {
            format!("\n{list}")
        })
        .map(drop)
    }

    /// A machine's speed drifts, so the builds take turns, and at going first too.
    fn pairs<T>(&self, label: &str, count: u32, mut measure: impl FnMut(Side) -> Result<T>) -> Result<Vec<[T; 2]>> {
        let start = Instant::now();
        let pair = |done: u32| {
            let left = start.elapsed().checked_div(done).map(|each| (each * (count - done)).as_secs_f64().ceil());
            let left = left.map(|seconds| format!(", about {seconds} s to go")).unwrap_or_default();
            eprintln!("lathe: {label} {} of {count}{left}", done + 1);
            if done.is_multiple_of(2) {
                Ok([measure(Side::Without)?, measure(Side::With)?])
            } else {
                let with = measure(Side::With)?;
                Ok([measure(Side::Without)?, with])
            }
        };
        (0..count).map(pair).collect()
    }

    /// Runs the command after the words in `launcher`, and gives its seconds.
    fn execute(&self, side: Side, launcher: &[OsString]) -> Result<(ExitStatus, f64)> {
        self.builds.install(side)?;
        let words = launcher.iter().chain(&self.request.command).collect_vec();
        let mut command = Command::new(words[0]);
        let input = &self.request.input;
        command
            .args(&words[1..])
            .stdin(fs::File::open(input).with_context(|| format!("cannot read {}", input.display()))?);
        command.stdout(fs::File::create(self.file("printed"))?).stderr(fs::File::create(self.file("complaint"))?);
        let start = Instant::now();
        let status = command.status().with_context(|| cannot_run(&command))?;
        Ok((status, start.elapsed().as_secs_f64()))
    }

    fn profile(&self, side: Side) -> Result<functions::Times> {
        let (data, period) = (self.file("perf.data"), format!("--count={:.0}", functions::SAMPLE_SECONDS * 1e9));
        let words = ["perf", "record", "--no-buildid", "--no-bpf-event", "--event=cpu-clock:u", &period, "--output"];
        let launcher = words.map(OsString::from).into_iter().chain([data.clone().into(), "--".into()]).collect_vec();
        let (status, _) = self.execute(side, &launcher)?;
        ensure!(status.success(), "it failed ({status}){}", self.complaint());
        functions::times(&data)
    }

    fn file(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// The end of what the last run wrote to standard error.
    fn complaint(&self) -> String {
        let text = fs::read(self.file("complaint")).unwrap_or_default();
        String::from_utf8_lossy(&text).lines().tail(15).map(|line| format!("\n  | {}", printable(line))).collect()
    }
}

/// `pairs` are seconds without and with Lathe.
fn verdict(pairs: &[[f64; 2]]) -> String {
    let time = |side: Side| {
        let Estimate { mean, noise } = Estimate::of(pairs.iter().map(|pair| pair[side as usize] * 1e3));
        format!("{mean:10.1} ms ± {noise:.1} {side}")
    };
    // In logarithms, so that twice as fast and twice as slow cancel.
    let gain = Estimate::of(pairs.iter().map(|[without, with]| (without / with).ln()));
    let [low, ratio, high] = [-gain.noise, 0.0, gain.noise].map(|error| (gain.mean + error).exp());
    let finding = match (gain.is_beyond_noise(), gain.mean > 0.0) {
        (false, _) => "No difference beyond noise",
        (true, true) => "Faster with Lathe",
        (true, false) => "Slower with Lathe",
    };
    let (without, with) = (time(Side::Without), time(Side::With));
    format!("{without}\n{with}\n{finding}: {ratio:.2}× the speed ({low:.2}× to {high:.2}×, with 95% confidence).")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verdict_needs_more_than_noise() {
        let finding = |pairs: &[[f64; 2]]| verdict(pairs).lines().last().unwrap().to_owned();
        assert!(finding(&[[2.0, 1.0], [4.0, 2.0], [3.0, 1.5]]).starts_with("Faster with Lathe: 2.00× the speed"));
        assert!(finding(&[[1.0, 2.0], [1.0, 2.1], [1.0, 1.9]]).starts_with("Slower with Lathe: 0.50× the speed"));
        assert!(finding(&[[2.0, 1.0], [1.0, 1.1], [1.0, 1.0]]).starts_with("No difference beyond noise: 1.22×"));
    }
}

//! A backend job of distributed ThinLTO, in a clang that would ignore the plugin there.
//!
//! The job is done in three runs of the compiler. The first imports and optimizes but leaves loops alone, the second
//! optimizes again with the plugin, and the third generates code.

use crate::host::Host;
use crate::link;
use crate::process::cannot_run;
use anyhow::{Context, Result};
use std::process::{Command, ExitCode};
use std::{ffi::OsString, fs};

const INDEX: &str = "-fthinlto-index=";
const PLUGIN: &str = "-fpass-plugin=";
const ACTIONS: [&str; 4] = ["-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc"];
const LOOP_PASSES: [&str; 3] = ["-vectorize-loops", "-vectorize-slp", "-funroll-loops"];
/// The second run takes only these. Others would instrument the code, or apply a profile, for a second time.
const TUNING: [&str; 6] = ["-O", "-vectorize-", "-funroll-loops", "-fno-unroll-loops", "-fveclib=", "-Rpass"];
const TUNING_WITH_VALUE: [&str; 6] =
    ["-triple", "-target-cpu", "-target-feature", "-target-abi", "-mrelocation-model", "-mllvm"];

/// The arguments of `clang -cc1`, without the input and the output.
pub struct Job {
    options: Vec<String>,
    input: String,
    output: String,
}

impl Job {
    /// None unless this is such a job, at a level where Lathe acts.
    pub fn planned(host: &Host, flags: &[OsString], user: &[OsString]) -> Result<Option<Self>> {
        let names_index = |word: &OsString| {
            let word = word.to_string_lossy();
            let listed = word.strip_prefix('@').and_then(|file| fs::read_to_string(file).ok());
            listed.as_deref().unwrap_or(&word).contains(INDEX)
        };
        if host.runs_plugins_in_backend_jobs() || !user.iter().any(names_index) {
            return Ok(None);
        }
        let plan = link::plan(host, flags.iter().chain(user))?;
        Ok(match &link::jobs(&plan).collect::<Vec<_>>()[..] {
            [words] => Self::new(words),
            _ => None,
        })
    }

    fn new(words: &[String]) -> Option<Self> {
        let [_program, options @ .., _, language, input] = words else { return None };
        let mut options = options.to_vec();
        let place = options.iter().rposition(|word| word == "-o")?;
        let output = options.drain(place..place + 2).nth(1)?;
        let is_fast = options.iter().any(|word| ["-O2", "-O3", "-Ofast"].contains(&word.as_str()));
        (language == "ir" && is_fast).then(|| Self { options, input: input.clone(), output })
    }

    pub fn run(&self, host: &Host) -> Result<ExitCode> {
        let scratch = tempfile::tempdir()?;
        let [imported, optimized] = ["imported.bc", "optimized.bc"].map(|name| scratch.path().join(name));
        let without = |dropped: &[&str], prefixes: &[&str]| -> Vec<&str> {
            let is_kept =
                |word: &&str| !dropped.contains(word) && !prefixes.iter().any(|start| word.starts_with(start));
            self.options.iter().map(String::as_str).filter(is_kept).collect()
        };
        let import = without(&[&ACTIONS[..], &LOOP_PASSES].concat(), &[PLUGIN]);
        let runs = [
            ([import, vec!["-fno-unroll-loops", "-emit-llvm-bc"]].concat(), self.input.as_ref(), imported.as_path()),
            // This pipeline leaves out the passes that may run only once.
            ([vec!["-cc1", "-flto=full", "-emit-llvm-bc"], self.tuning()].concat(), imported.as_path(), &optimized),
            ([without(&[], &[INDEX]), vec!["-disable-llvm-passes"]].concat(), &optimized, self.output.as_ref()),
        ];
        for (options, input, output) in runs {
            let mut command = Command::new(&host.program);
            command.args(options).arg("-o").arg(output).args(["-x", "ir"]).arg(input).envs(host.plugin.environment());
            if !command.status().with_context(|| cannot_run(&command))?.success() {
                return Ok(ExitCode::FAILURE);
            }
        }
        Ok(ExitCode::SUCCESS)
    }

    fn tuning(&self) -> Vec<&str> {
        let (mut words, mut kept) = (self.options.iter().map(String::as_str), Vec::new());
        while let Some(word) = words.next() {
            if TUNING_WITH_VALUE.contains(&word) {
                kept.extend([word].into_iter().chain(words.next()));
            } else if word.starts_with(PLUGIN) || TUNING.iter().any(|start| word.starts_with(start)) {
                kept.push(word);
            }
        }
        kept
    }
}

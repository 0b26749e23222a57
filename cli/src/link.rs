//! Brings the plugin into the linker that clang or flang runs, for link-time optimization.

use crate::host::Host;
use crate::optional::{Need, warn_once};
use crate::process::{cannot_run, prefixed, split_at_dashes};
use crate::tool::Tool;
use anyhow::{Context, Result};
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::{Command, Stdio};

pub const USE_LLD: &str = "-fuse-ld=lld";

/// Which of lld's ports links for a target.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Port {
    Elf,
    MachO,
    /// Those for Windows and WebAssembly load no plugins, so there the plugin does its work before the link.
    Closed,
}

impl Port {
    pub fn of(triple: &str) -> Self {
        let names = |parts: &[&str]| parts.iter().any(|part| triple.contains(part));
        if names(&["windows", "uefi", "cygwin", "wasm"]) {
            Self::Closed
        } else if names(&["-apple-"]) {
            Self::MachO
        } else {
            Self::Elf
        }
    }
}

/// Adds lld to `flags` if the link needs it, and returns the flags for the linker.
pub fn prepare(host: &Host, need: Need, flags: &mut Vec<OsString>, user: &[OsString]) -> Result<Vec<OsString>> {
    let Some(mut link) = Link::planned(host, flags, user)? else { return Ok(Vec::new()) };
    let has_lto = link.has_lto() || link.port == Port::MachO && compiles_for_lto(host, user)?;
    if has_lto && !link.uses_lld() {
        let with_lld = [flags.as_slice(), &[USE_LLD.into()]].concat();
        if let Some(other) = Link::planned(host, &with_lld, user)?.filter(Link::uses_lld) {
            (*flags, link) = (with_lld, other);
        }
    }
    if link.port == Port::Closed {
        return Ok(Vec::new());
    }
    let (linker, options) = (OsStr::new(&link.words[0]), &host.plugin.options);
    let lld = match (link.uses_lld(), has_lto) {
        (true, true) => need.settle(Host::accept(Tool::Lld, linker, options))?,
        // lld optimizes bitcode objects even when the link has no -flto.
        (true, false) => Host::check(Tool::Lld, linker, options).ok(),
        (false, true) => {
            warn_of_closed_linker(&link.words[0])?;
            None
        }
        (false, false) => None,
    };
    let Some(Host { plugin, .. }) = lld else { return Ok(Vec::new()) };

    let mut added = vec![plugin.flag_for(Tool::Lld)];
    // lld's cache knows nothing of plugins.
    if let Some(folder) = link.thin_cache().map(|folder| folder.join(format!("lathe-{}", plugin.key))) {
        match link.port {
            Port::MachO => added.extend(["-cache_path_lto".into(), folder.into()]),
            _ => added.push(prefixed("--thinlto-cache-dir=", folder)),
        }
    }
    if link.value_of(&["thinlto-distributor="]).is_some() {
        added.push(match host.runs_plugins_in_backend_jobs() {
            true => prefixed("--thinlto-remote-compiler-arg=", host.plugin.flag_for(Tool::Clang)),
            false => prefixed("--thinlto-remote-compiler=", std::env::current_exe()?),
        });
    }
    Ok(added.into_iter().flat_map(|flag| ["-Xlinker".into(), flag]).collect())
}

pub fn warn_of_closed_linker(name: &str) -> Result<()> {
    warn_once(&format!(
        "{name} cannot load the plugin, so Lathe does not run at link time, and with ThinLTO not at all.\n{}",
        Tool::Lld.advice()?
    ));
    Ok(())
}

/// Asks the driver, which alone knows its response files, configuration files and defaults.
pub fn plan<'a>(host: &Host, arguments: impl IntoIterator<Item = &'a OsString>) -> Result<String> {
    let mut command = Command::new(&host.program);
    command.arg("-###").args(arguments).stdin(Stdio::null());
    Ok(String::from_utf8_lossy(&command.output().with_context(|| cannot_run(&command))?.stderr).into_owned())
}

/// The command lines in a plan.
pub fn jobs(plan: &str) -> impl DoubleEndedIterator<Item = Vec<String>> {
    plan.lines().filter(|line| line.starts_with(" \"")).filter_map(shlex::split)
}

/// A Mach-O linker's command line does not show `-flto`, but that of a compilation with the same flags does.
fn compiles_for_lto(host: &Host, user: &[OsString]) -> Result<bool> {
    let source = ["-x", if host.tool == Tool::Flang { "f95" } else { "c" }, "/dev/null"].map(OsString::from);
    Ok(plan(host, split_at_dashes(user).0.iter().chain(&source))?.contains(" \"-flto="))
}

struct Link {
    /// The linker's command line.
    words: Vec<String>,
    port: Port,
}

impl Link {
    fn planned(host: &Host, flags: &[OsString], user: &[OsString]) -> Result<Option<Self>> {
        let plan = plan(host, flags.iter().chain(user))?;
        let port = Port::of(plan.lines().find_map(|line| line.strip_prefix("Target: ")).unwrap_or_default());
        // For macOS, tools that join architectures or gather debug information come after the linker.
        let job = jobs(&plan).rfind(|job| !["lipo", "dsymutil"].iter().any(|later| program_name(job).contains(later)));
        let is_link = |job: &Vec<String>| job.get(1).is_some_and(|mode| !mode.starts_with("-cc1") && mode != "-fc1");
        Ok(job.filter(is_link).map(|words| Self { words, port }))
    }

    fn has_lto(&self) -> bool {
        self.words.iter().any(|word| word.starts_with("-plugin-opt=") || word.ends_with("LLVMgold.so"))
    }

    fn uses_lld(&self) -> bool {
        ["ld.lld", "ld64.lld"].iter().any(|name| program_name(&self.words).contains(name))
    }

    fn thin_cache(&self) -> Option<&Path> {
        let apart = || self.words.windows(2).rfind(|pair| pair[0] == "-cache_path_lto").map(|pair| pair[1].as_str());
        self.value_of(&["thinlto-cache-dir=", "plugin-opt=cache-dir="]).or_else(apart).map(Path::new)
    }

    /// The value of the last flag with one of these spellings.
    fn value_of(&self, spellings: &[&str]) -> Option<&str> {
        let mut flags = self.words.iter().rev().map(|word| word.trim_start_matches('-'));
        flags.find_map(|flag| spellings.iter().find_map(|spelling| flag.strip_prefix(spelling)))
    }
}

fn program_name(job: &[String]) -> &str {
    job.first().and_then(|program| program.rsplit('/').next()).unwrap_or_default()
}

//! Runs clang or flang with the plugin, in the compiler and, for link-time optimization, in the linker.

use crate::host::{Host, Tool};
use crate::launcher::{Launcher, Parent};
use crate::plugin::Plugin;
use crate::process::{self, cannot_run, prefixed};
use anyhow::{Context, Result};
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};

pub const USE_LLD: &str = "-fuse-ld=lld";

pub fn run(host: &Host, plugin: &Plugin, launcher: Launcher, arguments: &[OsString]) -> Result<ExitCode> {
    let (launcher, mut flags) = match Parent::find() {
        Some(parent) if launcher.0.is_empty() => parent.arrange(host, plugin, arguments)?,
        _ => (launcher, Vec::new()),
    };
    // Assembling and linking do not use these, and -Werror must not mind. flang never does.
    let is_clang = host.tool != Tool::Flang;
    flags.extend(is_clang.then(|| "--start-no-unused-arguments".into()));
    flags.extend(compile_flags(plugin));
    flags.extend(is_clang.then(|| "--end-no-unused-arguments".into()));

    let mut last = Vec::new();
    if !has_any(arguments, &["-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"]) {
        last = prepare_link(host, plugin, &mut flags, arguments)?;
    }
    // The user's flags win over the first ones. After `--` there are only files.
    let (options, files) = arguments.split_at(arguments.iter().take_while(|word| *word != "--").count());
    let mut command = launcher.command(&host.program);
    process::become_(command.args(flags).args(options).args(last).args(files).envs(plugin.environment()))
}

pub fn compile_flags(plugin: &Plugin) -> Vec<OsString> {
    // Asking for any remark makes the compiler track source lines without emitting debug information.
    let track_lines = plugin.writes_report().then(|| "-Rpass=lathe-report".into());
    [plugin.flag_for(Tool::Clang)].into_iter().chain(track_lines).collect()
}

pub fn has_any(arguments: &[OsString], flags: &[&str]) -> bool {
    // In `-Xlinker -E` and the like, the flag is another tool's.
    let is_forwarded = |index: usize| index > 0 && arguments[index - 1].as_encoded_bytes().starts_with(b"-X");
    arguments.iter().enumerate().any(|(index, word)| flags.iter().any(|flag| word == flag) && !is_forwarded(index))
}

/// Adds lld to `flags` if the link needs it, and returns the linker's flags.
fn prepare_link(host: &Host, plugin: &Plugin, flags: &mut Vec<OsString>, user: &[OsString]) -> Result<Vec<OsString>> {
    let Some(mut link) = Link::planned(host, flags, user)? else { return Ok(Vec::new()) };
    if link.has_lto() && !link.uses_lld() {
        flags.push(USE_LLD.into());
        link = Link::planned(host, flags, user)?.unwrap_or(link);
    }
    let (name, linker) = (&link.0[0], OsStr::new(&link.0[0]));
    if link.has_lto() && link.uses_lld() {
        Host::accept(Tool::Lld, linker, plugin)?;
    } else if link.has_lto() {
        eprintln!(
            "lathe: warning: {name} cannot load the plugin, so Lathe does not run at link time, and with ThinLTO not \
             at all.\n{}",
            Tool::Lld.advice()
        );
        return Ok(Vec::new());
    } else if !link.uses_lld() || Host::check(Tool::Lld, linker, plugin).is_err() {
        return Ok(Vec::new());
    }

    // lld optimizes bitcode objects even when the link has no -flto. Its cache knows nothing of plugins.
    let cache = link.thin_cache().map(|folder| folder.join(format!("lathe-{}", plugin.key)));
    let cache = cache.map(|folder| prefixed("--thinlto-cache-dir=", folder));
    Ok([plugin.flag_for(Tool::Lld)].into_iter().chain(cache).flat_map(|flag| ["-Xlinker".into(), flag]).collect())
}

/// The linker's command line.
struct Link(Vec<String>);

impl Link {
    /// Asks the driver, which alone knows its response files, configuration files and defaults.
    fn planned(host: &Host, flags: &[OsString], user: &[OsString]) -> Result<Option<Self>> {
        let mut command = Command::new(&host.program);
        command.arg("-###").args(flags).args(user).stdin(Stdio::null());
        let plan = command.output().with_context(|| cannot_run(&command))?.stderr;
        let plan = String::from_utf8_lossy(&plan);
        let last_job = plan.lines().rfind(|line| line.starts_with(" \"")).and_then(shlex::split);
        Ok(last_job.filter(|job| job.get(1).is_some_and(|mode| mode != "-cc1" && mode != "-fc1")).map(Self))
    }

    fn has_lto(&self) -> bool {
        self.0.iter().any(|word| word.starts_with("-plugin-opt=") || word.ends_with("LLVMgold.so"))
    }

    fn uses_lld(&self) -> bool {
        Path::new(&self.0[0]).file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"ld.lld"))
    }

    fn thin_cache(&self) -> Option<&Path> {
        self.0.iter().rev().find_map(|word| {
            let word = word.trim_start_matches('-');
            word.strip_prefix("thinlto-cache-dir=").or(word.strip_prefix("plugin-opt=cache-dir=")).map(Path::new)
        })
    }
}

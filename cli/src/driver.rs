//! Runs clang, flang or opt with the plugin.

use crate::backend_job::Job;
use crate::host::Host;
use crate::launcher::{Launcher, Parent};
use crate::link;
use crate::optional::Need;
use crate::options::Options;
use crate::plugin::Plugin;
use crate::process::{self, has_any, split_at_dashes};
use crate::tool::Tool;
use anyhow::Result;
use std::ffi::OsString;
use std::process::{Command, ExitCode};

/// `lathe cc` and its like.
pub fn wrap(tool: Tool, arguments: &[OsString]) -> Result<ExitCode> {
    let (need, found) = (Need::from_environment()?, Host::find(tool, &Options::for_compiler()?));
    let launcher = if tool == Tool::Opt { Launcher::default() } else { Launcher::from_environment()? };
    // The answer to a question such as `--version` is often thrown away, and the one warning must not go with it.
    let is_question = !has_any(arguments, &["-c", "-S", "-o"])
        && arguments.iter().all(|word| word.as_encoded_bytes().starts_with(b"-"));
    let host = if need == Need::Optional && is_question { found.ok() } else { need.settle(found)? };
    match host {
        None => process::become_(launcher.command(tool.ordinary()).args(arguments)),
        Some(Host { program, plugin, .. }) if tool == Tool::Opt => process::become_(
            Command::new(program).arg(plugin.flag_for(tool)).args(arguments).envs(plugin.environment()),
        ),
        Some(host) => run(&host, need, launcher, arguments),
    }
}

/// Loads the plugin into the compiler and, for link-time optimization, into the linker.
pub fn run(host: &Host, need: Need, launcher: Launcher, arguments: &[OsString]) -> Result<ExitCode> {
    let (launcher, mut flags) = match Parent::find() {
        Some(parent) if launcher.0.is_empty() => parent.arrange(host, arguments)?,
        _ => (launcher, Vec::new()),
    };
    // Assembling and linking do not use these, and -Werror must not mind. flang never does.
    let is_clang = host.tool != Tool::Flang;
    flags.extend(is_clang.then(|| "--start-no-unused-arguments".into()));
    flags.extend(compile_flags(&host.plugin));
    flags.extend(is_clang.then(|| "--end-no-unused-arguments".into()));

    if let Some(job) = Job::planned(host, &flags, arguments)? {
        return job.run(host);
    }
    let (mut command, mut last) = (launcher.command(&host.program), Vec::new());
    if !has_any(arguments, &["-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"]) {
        last = link::prepare(host, need, &mut flags, arguments)?;
        // The linker may hand backend jobs to this command.
        command.envs(is_clang.then_some(("LATHE_CC", &host.program)));
    }
    // The user's flags win over the first ones. After `--` there are only files.
    let (options, files) = split_at_dashes(arguments);
    process::become_(command.args(flags).args(options).args(last).args(files).envs(host.plugin.environment()))
}

pub fn compile_flags(plugin: &Plugin) -> Vec<OsString> {
    // Asking for any remark makes the compiler track source lines without emitting debug information.
    let track_lines = plugin.writes_report().then(|| "-Rpass=lathe-report".into());
    [plugin.flag_for(Tool::Clang)].into_iter().chain(track_lines).collect()
}

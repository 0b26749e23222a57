//! Loads the plugin into rustc, which offers that only as an unstable flag.

use super::invocation::Invocation;
use crate::cache;
use crate::host::{self, Host};
use crate::launcher::Launcher;
use crate::link::{Port, warn_of_closed_linker};
use crate::optional::{Need, warn_once};
use crate::options::Options;
use crate::plugin::Plugin;
use crate::process::{self, cannot_run, output, prefixed, split_at_dashes, variable};
use crate::tool::Tool;
use anyhow::{Context, Result, ensure};
use std::process::{Command, ExitCode, Stdio};
use std::{env, ffi::OsString, fs};

pub const BOOTSTRAP: &str = "RUSTC_BOOTSTRAP";
const LINE_TABLES: &str = "-Cdebuginfo=line-tables-only";

pub fn run(arguments: &[OsString]) -> Result<ExitCode> {
    if let Some(toolchain) = arguments.first().and_then(|word| word.to_str()?.strip_prefix('+')) {
        // The checks must reach the same compiler.
        let mut command = Command::new(env::current_exe()?);
        return process::become_(command.arg("rustc").args(&arguments[1..]).env("RUSTUP_TOOLCHAIN", toolchain));
    }
    let (launcher, found) = (Launcher::from_environment()?, Host::find(Tool::Rustc, &Options::for_compiler()?));
    let Some(host) = Need::from_environment()?.settle(found)? else {
        return process::become_(launcher.command(Tool::Rustc.ordinary()).args(arguments));
    };
    let mut command = launcher.command(&host.program);
    let (options, files) = split_at_dashes(arguments);
    load_plugin(command.args(options), &host, &Invocation::new(options))?;
    process::become_(command.args(files))
}

/// For users who run rustc themselves.
pub fn flags(plugin: &Plugin) -> Result<Vec<OsString>> {
    ensure!(
        fits_in_list(plugin),
        "rustc would split {} at its spaces and commas. Use `lathe cargo` or `lathe rustc`, or set XDG_CACHE_HOME to \
         a path that has none",
        plugin.path.display()
    );
    Ok([plugin.flag_for(Tool::Rustc)].into_iter().chain(plugin.writes_report().then(|| LINE_TABLES.into())).collect())
}

fn fits_in_list(plugin: &Plugin) -> bool {
    !plugin.path.to_string_lossy().contains(|c: char| c.is_whitespace() || c == ',')
}

pub fn load_plugin(command: &mut Command, host: &Host, invocation: &Invocation) -> Result<()> {
    let plugin = &host.plugin;
    command.envs(plugin.environment());
    if fits_in_list(plugin) {
        command.arg(plugin.flag_for(Tool::Rustc));
    } else {
        let name = format!("liblathe-{}.so", plugin.key);
        cache::link(&plugin.folder.join(&name), &plugin.path)?;
        let others = variable("LD_LIBRARY_PATH");
        let folders = others.iter().flat_map(env::split_paths).chain([plugin.folder.clone()]);
        command.arg(format!("-Zllvm-plugins={name}")).env("LD_LIBRARY_PATH", env::join_paths(folders)?);
    }
    if plugin.writes_report() && !invocation.has_source_lines() {
        command.arg(LINE_TABLES);
    }
    if invocation.leaves_optimization_to_linker() {
        command.args(linker_flags(host, invocation)?.into_iter().map(|flag| prefixed("-Clink-arg=", flag)));
    }
    if !allows_unstable(host, invocation) {
        // The name confines it to this crate. The empty list keeps `#![feature]` an error, as it is without Lathe.
        command.env(BOOTSTRAP, invocation.value("--crate-name").unwrap_or("1")).arg("-Zallow-features=");
        // A compiler that takes itself for nightly also names symbols in the newer way, as coverage always does.
        let is_chosen = ["symbol-mangling-version", "instrument-coverage"].map(|name| invocation.setting(name));
        if is_chosen == [None, None] && has_legacy_symbols(host)? {
            command.args(["-Zunstable-options", "-Csymbol-mangling-version=legacy"]);
        }
    }
    Ok(())
}

/// What loads the plugin into the linker, whose version of LLVM need not be rustc's.
fn linker_flags(host: &Host, invocation: &Invocation) -> Result<Vec<OsString>> {
    let target = invocation.value("--target").unwrap_or_default();
    if Port::of(target) == Port::Closed {
        warn_once(&format!(
            "no linker for {target} can load the plugin, so with -Clinker-plugin-lto Lathe does not run."
        ));
        return Ok(Vec::new());
    }
    let is_linker =
        |name: &str| name.rsplit('/').next().is_some_and(|name| name.contains("lld") || name.ends_with("ld"));
    let has_driver = !invocation.setting("linker").map_or(target.contains("-none"), is_linker);
    let pass_on = |flag: OsString| has_driver.then(|| "-Xlinker".into()).into_iter().chain([flag]).collect::<Vec<_>>();

    // Only rustc knows which linker it ends up with, so an empty crate asks that for its version.
    let scratch = tempfile::tempdir()?;
    let mut probe = Command::new(&host.program);
    probe.args(invocation.linker_choice()).args(["-Wlinker-messages", "-", "-o"]).arg(scratch.path().join("probe"));
    probe
        .arg("--crate-type=cdylib")
        .args(pass_on("--version".into()).into_iter().map(|flag| prefixed("-Clink-arg=", flag)));
    let answer = probe.stdin(Stdio::null()).output().with_context(|| cannot_run(&probe))?.stderr;
    let answer = String::from_utf8_lossy(&answer);

    if let Some(name) = ["GNU ld", "GNU gold", "mold "].into_iter().find(|name| answer.contains(name)) {
        return warn_of_closed_linker(name.trim()).map(|()| Vec::new());
    }
    // A target without shared libraries gives no answer, and links with rustc's own lld.
    let Some(version) = host::version_in(Tool::Lld, &answer) else {
        return Ok(pass_on(host.plugin.flag_for(Tool::Lld)));
    };
    let found = host::library_for("the linker", version).map_err(|error| host::advised(Tool::Lld, error));
    let Some(library) = Need::from_environment()?.settle(found)? else { return Ok(Vec::new()) };
    Ok(pass_on(Plugin::new(library, &host.plugin.options)?.flag_for(Tool::Lld)))
}

/// Whether it is a nightly compiler, or the user's own `RUSTC_BOOTSTRAP` covers this crate.
fn allows_unstable(host: &Host, invocation: &Invocation) -> bool {
    let name = invocation.value("--crate-name").map(|name| format!("--crate-name={name}"));
    output(Command::new(&host.program).args(name).args(["-Zunstable-options", "--version"])).is_ok()
}

fn has_legacy_symbols(host: &Host) -> Result<bool> {
    let scratch = tempfile::tempdir()?;
    let source = scratch.path().join("probe.rs");
    fs::write(&source, "pub static PROBE: u8 = 0;")?;
    let mut command = Command::new(&host.program);
    output(command.args(["--crate-type=lib", "--emit=llvm-ir", "--out-dir"]).args([scratch.path(), &source]))?;
    Ok(fs::read_to_string(source.with_extension("ll"))?.contains("@_ZN5probe"))
}

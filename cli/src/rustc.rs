//! Loads the plugin into rustc, which offers that only as an unstable flag.

use crate::cache;
use crate::host::{Host, Tool};
use crate::launcher::Launcher;
use crate::plugin::Plugin;
use crate::process::{self, output, prefixed, variable};
use anyhow::{Result, ensure};
use itertools::Itertools;
use std::process::{Command, ExitCode};
use std::{env, ffi::OsString, fs};

const LINE_TABLES: &str = "-Cdebuginfo=line-tables-only";

pub fn run(arguments: &[OsString]) -> Result<ExitCode> {
    if let Some(toolchain) = arguments.first().and_then(|word| word.to_str()?.strip_prefix('+')) {
        // The checks must reach the same compiler.
        let mut command = Command::new(env::current_exe()?);
        return process::become_(command.arg("rustc").args(&arguments[1..]).env("RUSTUP_TOOLCHAIN", toolchain));
    }
    let plugin = Plugin::from_environment()?;
    let host = Host::find(Tool::Rustc, &plugin)?;
    let mut command = Launcher::from_environment()?.command(&host.program);
    let (options, files) = arguments.split_at(arguments.iter().take_while(|word| *word != "--").count());
    load_plugin(command.args(options), &host, &plugin, &Invocation::new(options))?;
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

pub fn load_plugin(command: &mut Command, host: &Host, plugin: &Plugin, invocation: &Invocation) -> Result<()> {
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
        command.arg(prefixed("-Clink-arg=-Wl,", plugin.flag_for(Tool::Lld)));
    }
    if !allows_unstable(host, invocation) {
        // The empty list keeps `#![feature]` an error, as it is without Lathe.
        command.env("RUSTC_BOOTSTRAP", "1").arg("-Zallow-features=");
        // A compiler that takes itself for nightly also names symbols in the newer way, as coverage always does.
        let is_chosen = ["symbol-mangling-version", "instrument-coverage"].map(|name| invocation.setting(name));
        if is_chosen == [None, None] && has_legacy_symbols(host)? {
            command.args(["-Zunstable-options", "-Csymbol-mangling-version=legacy"]);
        }
    }
    Ok(())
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

/// rustc's arguments, with `@file` expanded and each flag apart from its value.
pub struct Invocation(Vec<String>);

impl Invocation {
    pub fn new(arguments: &[OsString]) -> Self {
        let expanded = arguments.iter().map(|word| word.to_string_lossy()).flat_map(|word| {
            let listed = word.strip_prefix('@').and_then(|file| fs::read_to_string(file).ok());
            listed.map_or_else(|| vec![word.into_owned()], |listed| listed.lines().map(String::from).collect())
        });
        let split = |word: String| match (word.strip_prefix("-C"), word.split_once('=')) {
            (Some(setting), _) if !setting.is_empty() => vec!["-C".to_owned(), setting.to_owned()],
            (_, Some((flag, value))) if flag.starts_with("--") => vec![flag.to_owned(), value.to_owned()],
            _ if word == "-O" => vec!["-C".to_owned(), "opt-level=3".to_owned()],
            _ if word == "-g" => vec!["-C".to_owned(), "debuginfo=2".to_owned()],
            _ => vec![word],
        };
        Self(expanded.flat_map(split).map(|word| if word == "--codegen" { "-C".to_owned() } else { word }).collect())
    }

    pub fn values(&self, flag: &str) -> impl Iterator<Item = &str> {
        self.0.iter().tuple_windows().filter(move |(word, _)| *word == flag).map(|(_, value)| value.as_str())
    }

    pub fn value(&self, flag: &str) -> Option<&str> {
        self.values(flag).last()
    }

    /// The last `-C name=value`.
    pub fn setting(&self, name: &str) -> Option<&str> {
        let settings = self.values("-C").map(|setting| setting.split_once('=').unwrap_or((setting, "yes")));
        settings.filter(|(found, _)| found.replace('_', "-") == name).map(|(_, value)| value).last()
    }

    pub fn generates_fast_code(&self) -> bool {
        let is_code = |kind: &str| !kind.starts_with("dep-info") && !kind.starts_with("metadata");
        matches!(self.setting("opt-level"), Some("2" | "3"))
            && self.values("--emit").flat_map(|kinds| kinds.split(',')).any(is_code)
    }

    fn has_source_lines(&self) -> bool {
        !matches!(self.setting("debuginfo"), None | Some("0" | "none"))
    }

    fn leaves_optimization_to_linker(&self) -> bool {
        let is_library = |kind| matches!(kind, "lib" | "rlib" | "staticlib");
        !matches!(self.setting("linker-plugin-lto"), None | Some("n" | "no" | "off" | "false"))
            && !self.value("--crate-type").is_some_and(is_library)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn invocation(line: &str) -> Invocation {
        Invocation::new(&line.split(' ').map(OsString::from).collect_vec())
    }

    #[test]
    fn the_last_setting_wins_in_every_spelling() {
        for line in
            ["-Copt-level=0 -C opt-level=3", "-Copt-level=s -O", "--codegen=opt_level=3", "--codegen opt-level=3"]
        {
            assert_eq!(invocation(line).setting("opt-level"), Some("3"), "{line}");
        }
    }

    #[test]
    fn checks_and_small_builds_need_no_plugin() {
        assert!(invocation("--emit=dep-info,metadata,link -C opt-level=2").generates_fast_code());
        assert!(!invocation("--emit=dep-info,metadata -C opt-level=3").generates_fast_code());
        assert!(!invocation("--emit=dep-info,link -C opt-level=3 -Copt-level=z").generates_fast_code());
    }

    #[test]
    fn argument_files_are_read() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "--out-dir\nmy folder\r\n-g\n").unwrap();
        let invocation = Invocation::new(&[prefixed("@", file.path())]);
        assert_eq!(invocation.value("--out-dir"), Some("my folder"));
        assert!(invocation.has_source_lines());
    }
}

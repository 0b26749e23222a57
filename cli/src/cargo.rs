//! `lathe cargo`: runs Cargo with this command as its rustc wrapper.
//!
//! The plugin is added only to the rustc calls that Cargo itself makes. Rustflags are never touched, and build
//! scripts that probe the compiler reach it unchanged.

use crate::host::{Host, Tool};
use crate::launcher::Launcher;
use crate::options;
use crate::plugin::Plugin;
use crate::process::{self, cannot_run, output, variable};
use crate::rustc::{self, Invocation};
use crate::{cache, driver::has_any};
use anyhow::{Context, Result};
use itertools::Itertools;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};
use std::{env, ffi::OsString, fs, io::Write};

/// The command acts as the wrapper when it is run through a link of this name.
pub const WRAPPER_NAME: &str = "lathe-rustc-wrapper";
/// Passes the user's own wrapper, such as sccache, to ours.
const INNER_WRAPPER: &str = "LATHE_INNER_RUSTC_WRAPPER";
/// Crates are made to depend on this variable, which holds the plugin's key.
const BUILD_KEY: &str = "LATHE_BUILD_KEY";

pub fn run(arguments: &[OsString]) -> Result<ExitCode> {
    let plugin = Plugin::from_environment()?;
    let executable = env::current_exe()?;
    let wrapper = cache::folder()?.join(cache::key(&executable)).join(WRAPPER_NAME);
    cache::link(&wrapper, &executable)?;

    let own = &arguments[..arguments.iter().take_while(|word| *word != "--").count()];
    if !has_any(own, &["-q", "--quiet"]) {
        explain(own);
    }
    let mut command = Command::new("cargo");
    if !variable("RUSTC_WRAPPER").is_some_and(|outer| Path::new(&outer).ends_with(WRAPPER_NAME)) {
        command.env(INNER_WRAPPER, users_wrapper(own)?.unwrap_or_default());
    }
    command.env("RUSTC_WRAPPER", wrapper).env(BUILD_KEY, &plugin.key).envs(plugin.environment());
    process::become_(command.args(arguments))
}

fn explain(arguments: &[OsString]) {
    eprintln!(
        "lathe: loading the plugin with -Zllvm-plugins. On stable Rust that takes RUSTC_BOOTSTRAP=1, which is set \
         for Cargo's own rustc calls alone; #![feature] stays off."
    );
    let names_profile = arguments.iter().any(|word| word.as_encoded_bytes().starts_with(b"--profile"));
    if has_any(arguments, &["build", "b", "run", "r", "test", "t"])
        && !has_any(arguments, &["-r", "--release"])
        && !names_profile
    {
        eprintln!("lathe: note: Lathe acts only at opt-level 2 and 3, so you probably want --release.");
    }
}

/// The wrapper that Cargo would use without Lathe.
fn users_wrapper(arguments: &[OsString]) -> Result<Option<PathBuf>> {
    let (text, base) = match env::var_os("RUSTC_WRAPPER") {
        Some(text) => (text, env::current_dir()?),
        None => match configured_wrapper(arguments) {
            Some((text, file)) => (text.into(), file.map_or_else(env::current_dir, Ok)?),
            None => return Ok(None),
        },
    };
    let is_path = text.as_encoded_bytes().contains(&b'/');
    Ok((!text.is_empty()).then(|| if is_path { base.join(text) } else { text.into() }))
}

/// `build.rustc-wrapper` as Cargo merges it, and the folder that it is relative to if it comes from a file.
/// A broken configuration is left for the real run to report.
fn configured_wrapper(arguments: &[OsString]) -> Option<(String, Option<PathBuf>)> {
    let starts = |word: &OsString, prefix: &str| word.as_encoded_bytes().starts_with(prefix.as_bytes());
    let selects_configuration = |&(index, word): &(usize, &OsString)| {
        (index == 0 && starts(word, "+"))
            || starts(word, "--config")
            || (index > 0 && arguments[index - 1] == "--config")
    };
    let ask = |format| {
        let mut cargo = Command::new("cargo");
        cargo.args(arguments.iter().enumerate().filter(selects_configuration).map(|(_, word)| word));
        cargo.args(["-Zunstable-options", "config", "get", "build.rustc-wrapper", format]);
        output(cargo.env("RUSTC_BOOTSTRAP", "1")).ok()
    };
    let text = serde_json::from_str(&ask("--format=json-value")?).ok()?;
    let origin = ask("--show-origin")?;
    let file = origin.lines().next()?.split_once(" # /").map(|(_, file)| Path::new("/").join(file));
    Some((text, file.and_then(|file| Some(file.parent()?.parent()?.to_owned()))))
}

/// `words` are rustc, perhaps after a workspace wrapper such as clippy, and its arguments.
pub fn wrap_rustc(words: &[OsString]) -> Result<ExitCode> {
    let (program, arguments) = words.split_first().context("only Cargo should run this, through `lathe cargo`")?;
    let mut command = Launcher(variable(INNER_WRAPPER).into_iter().collect()).command(program);
    command.args(arguments);
    let is_build_script = variable("CARGO_CFG_TARGET_ARCH").is_some();
    if !is_build_script && arguments.last().is_some_and(|word| word == "-vV") {
        // Cargo names its files after this text, so builds with and without Lathe are never mistaken for each
        // other. It is constant, because it also goes into symbols, and so into loop ids.
        return process::print(output(&mut command)? + "plugin: lathe");
    }
    let invocation = Invocation::new(arguments);
    let compiled = variable("CARGO_CRATE_NAME");
    let Some(name) = invocation.value("--crate-name").filter(|&name| compiled.is_some_and(|cargos| cargos == name))
    else {
        return process::become_(&mut command);
    };

    if invocation.generates_fast_code() {
        let is_wrapped = variable("RUSTC_WORKSPACE_WRAPPER").is_some_and(|wrapper| wrapper == *program);
        let plugin = Plugin::from_environment()?;
        let host = Host::accept(Tool::Rustc, if is_wrapped { &arguments[0] } else { program }, &plugin)?;
        rustc::load_plugin(&mut command, &host, &plugin, &invocation)?;
    } else if !(name.starts_with("build_script_") && compiles_c_with_lathe()) {
        return process::become_(&mut command);
    }
    let status = command.status().with_context(|| cannot_run(&command))?;
    if status.success() {
        depend_on_plugin(name, &invocation)?;
    }
    Ok(exit_code(status))
}

/// Whether a variable that the `cc` crate reads, such as `CC` or `TARGET_CXX`, names this command.
fn compiles_c_with_lathe() -> bool {
    env::vars_os().any(|(name, value)| {
        name.to_string_lossy().split('_').any(|part| part == "CC" || part == "CXX")
            && value.to_string_lossy().contains("lathe ")
    })
}

/// Tells Cargo to rebuild the crate when the plugin or its options change, as if the source had used `env!`.
fn depend_on_plugin(name: &str, invocation: &Invocation) -> Result<()> {
    let Some(folder) = invocation.value("--out-dir") else { return Ok(()) };
    let file = Path::new(folder).join(format!("{name}{}.d", invocation.setting("extra-filename").unwrap_or_default()));
    let escaped = |value: String| value.replace('\\', r"\\").replace('\n', r"\n").replace('\r', r"\r");
    let line =
        |name| format!("# env-dep:{name}{}\n", env::var(name).map(|v| format!("={}", escaped(v))).unwrap_or_default());
    // The options are listed too, since the `[env]` table of Cargo's configuration can set them.
    let lines = [BUILD_KEY, options::VARIABLE].map(line).iter().join("");
    let appended =
        fs::OpenOptions::new().append(true).open(&file).and_then(|mut file| file.write_all(lines.as_bytes()));
    appended.with_context(|| format!("cannot add to {}", file.display()))
}

fn exit_code(status: ExitStatus) -> ExitCode {
    if status.signal().is_some() {
        eprintln!("lathe: rustc ended with {status}");
    }
    ExitCode::from(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
}

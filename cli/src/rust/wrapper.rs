//! The command as Cargo's rustc wrapper, through `lathe cargo`, `RUSTC_WRAPPER=lathe` or `build.rustc-wrapper`.
//!
//! The plugin is added only to the rustc calls that Cargo itself makes. Rustflags are never touched, and build
//! scripts that probe the compiler reach it unchanged.

use super::dependencies::Dependencies;
use super::invocation::Invocation;
use super::rustc::{self, BOOTSTRAP};
use crate::host::Host;
use crate::launcher::Launcher;
use crate::library::Library;
use crate::optional::Need;
use crate::options::{self, Options};
use crate::process::{self, cannot_run, output, parent_program, variable};
use crate::report;
use crate::tool::Tool;
use anyhow::{Context, Result};
use std::ffi::{OsStr, OsString};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitCode, ExitStatus};
use std::{env, fs, io, io::Write, path::Path, time::SystemTime};

/// `lathe cargo` gives Cargo a link of this name.
pub const LINK_NAME: &str = "lathe-rustc-wrapper";
/// Passes the user's own wrapper, such as sccache, to ours.
pub const INNER_WRAPPER: &str = "LATHE_INNER_RUSTC_WRAPPER";
/// Crates are made to depend on this variable, which holds the plugin's key.
pub const BUILD_KEY: &str = "LATHE_BUILD_KEY";

pub fn is_this_command(program: &OsStr) -> bool {
    let program = Path::new(program);
    let is_same_file = || Some(which::which(program).ok()?.canonicalize().ok()? == env::current_exe().ok()?);
    program.ends_with(LINK_NAME) || program.ends_with("lathe") || is_same_file().unwrap_or(false)
}

/// Whether this command line, the command's name included, is a call of the wrapper.
pub fn is_called(words: &[OsString]) -> bool {
    let is_from_cargo = || parent_program().is_some_and(|parent| parent.ends_with("cargo"));
    let is_from_probe = |first| {
        is_below_build_script()
            && variable("RUSTC_WRAPPER").is_some_and(|wrapper| is_this_command(&wrapper))
            && ["RUSTC", "RUSTC_WORKSPACE_WRAPPER"].map(variable).contains(&Some(first))
    };
    let is_path_of_rustc = |word: &OsStr| word != "rustc" && Path::new(word).ends_with("rustc");
    match words {
        [name, ..] if Path::new(name).ends_with(LINK_NAME) => true,
        // Cargo may name the compiler `rustc`, which is also one of this command's own verbs.
        [_, first, _, ..] => is_path_of_rustc(first) || is_from_cargo() || is_from_probe(first.clone()),
        _ => false,
    }
}

fn is_below_build_script() -> bool {
    variable("CARGO_CFG_TARGET_ARCH").is_some()
}

/// `words` are rustc, perhaps after a workspace wrapper such as clippy, and its arguments.
pub fn run(words: &[OsString]) -> Result<ExitCode> {
    let words = &words[words.iter().take_while(|word| is_this_command(word)).count()..];
    let (program, arguments) = words.split_first().context("only Cargo should run this, as its rustc wrapper")?;
    let launcher = match variable(INNER_WRAPPER) {
        Some(inner) => Launcher(vec![inner]),
        None => Launcher::from_environment()?,
    };
    let mut command = launcher.command(program);
    command.args(arguments);
    if !is_below_build_script() && arguments.last().is_some_and(|word| word == "-vV") {
        // Cargo rebuilds when this text changes, so nothing compiled without Lathe is taken for fresh. It also
        // hashes the lines into every symbol, which profiles know functions by. So only the last line end goes.
        io::stdout().write_all(output(&mut command)?.trim_end().as_bytes())?;
        return Ok(ExitCode::SUCCESS);
    }
    let invocation = Invocation::new(arguments);
    let compiled = variable("CARGO_CRATE_NAME");
    let Some(name) = invocation.value("--crate-name").filter(|&name| compiled.is_some_and(|cargos| cargos == name))
    else {
        return process::become_(&mut command);
    };

    let options = Options::for_compiler()?;
    if invocation.generates_fast_code() {
        // Cargo starts rustc's arguments with a flag or a file of them.
        let is_program =
            |word: &&OsString| !word.as_encoded_bytes().starts_with(b"-") && !word.as_encoded_bytes().starts_with(b"@");
        let compiler = words.iter().take_while(is_program).last().unwrap_or(program);
        if let Some(host) = Need::from_environment()?.settle(Host::accept(Tool::Rustc, compiler, &options))? {
            rustc::load_plugin(&mut command, &host, &invocation)?;
        }
    } else if !(name.starts_with("build_script_") && compiles_c_with_lathe()) {
        return process::become_(&mut command);
    }
    let status = command.status().with_context(|| cannot_run(&command))?;
    if status.success()
        && let Some(mut dependencies) = Dependencies::read(name, &invocation)?
    {
        restore_variables(name, &command, &mut dependencies);
        depend_on_plugin(&options, &mut dependencies)?;
        dependencies.write()?;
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

/// A crate that read a variable which was changed for rustc would never be fresh again.
fn restore_variables(name: &str, rustc: &Command, dependencies: &mut Dependencies) {
    for changed in rustc.get_envs().filter_map(|(variable, _)| variable.to_str()) {
        if dependencies.has_variable(changed) {
            dependencies.set_variable(changed);
            if changed == BOOTSTRAP {
                eprintln!("lathe: note: {name} reads {BOOTSTRAP}, which had to be \"{name}\" to load the plugin.");
            }
        }
    }
}

/// Tells Cargo to rebuild the crate when the plugin, its options or the report folder are new.
fn depend_on_plugin(options: &Options, dependencies: &mut Dependencies) -> Result<()> {
    // The options are listed too, since the `[env]` table of Cargo's configuration can set them.
    dependencies.set_variable(BUILD_KEY);
    dependencies.set_variable(options::VARIABLE);
    if variable(BUILD_KEY).is_some() {
        return Ok(());
    }
    // Without `lathe cargo` there is no key, so the things that it is made of stand in.
    dependencies.set_variable("LATHE_PLUGIN");
    for library in Library::installed()? {
        dependencies.add_file(&std::path::absolute(library.file)?);
    }
    if let Some(folder) = options.report_folder() {
        let (identity, file) = (report::folder_identity(folder), folder.join(report::IDENTITY_FILE));
        // It may have been made in this very build, which Cargo would take for a change.
        identity.and_then(|_| Ok(fs::File::open(&file)?.set_modified(SystemTime::UNIX_EPOCH)?))?;
        dependencies.add_file(&file);
    }
    Ok(())
}

fn exit_code(status: ExitStatus) -> ExitCode {
    if status.signal().is_some() {
        eprintln!("lathe: rustc ended with {status}");
    }
    ExitCode::from(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
}

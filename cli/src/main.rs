//! The `lathe` command. It finds compilers, hands them the plugin and reads what the plugin wrote.

mod abi;
mod bisect;
mod cache;
mod cargo;
mod cmake;
mod compare;
mod doctor;
mod driver;
mod host;
mod launcher;
mod library;
mod options;
mod plugin;
mod process;
mod report;
mod rustc;

use anyhow::{Result, bail};
use clap::{Parser, Subcommand, ValueEnum};
use host::{Host, Tool};
use launcher::{Launcher, Parent};
use options::Options;
use plugin::Plugin;
use process::print;
use std::process::{Command, ExitCode};
use std::{env, ffi::OsString, io, path::Path, path::PathBuf};

/// Builds programs with the Lathe plugin for LLVM 22, and shows what it did.
#[derive(Parser)]
#[command(name = "lathe", version, after_help = "The plugin's options go in LATHE_OPTIONS, separated by ';'.")]
struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Run Cargo with the plugin, on stable Rust too
    Cargo(Forwarded),
    /// Run clang with the plugin; usable as CC
    Cc(Forwarded),
    /// Run clang++ with the plugin; usable as CXX
    #[command(name = "c++")]
    Cxx(Forwarded),
    /// Run flang with the plugin; usable as FC
    Flang(Forwarded),
    /// Run opt with the plugin
    Opt(Forwarded),
    /// Run rustc with the plugin
    Rustc(Forwarded),
    /// Show each loop's outcome from the records of LATHE_OPTIONS=report=DIR
    Report(report::Request),
    /// Time a command with and without Lathe, and say which loops made the difference
    Compare(compare::Request),
    /// Find the loop that makes a command fail
    Bisect(bisect::Request),
    /// Show how a C function's arguments and result travel on a target
    Abi(abi::Request),
    /// Check that each installed compiler can use the plugin
    Doctor,
    /// Print the plugin's path, which changes with the plugin and its options
    Path {
        /// Print the folder of the CMake package instead, for Lathe_DIR
        #[arg(long)]
        cmake: bool,
    },
    /// Print the flags that load the plugin, quoted for a shell
    Flags {
        #[arg(value_enum, default_value_t = FlagsFor::Compile)]
        step: FlagsFor,
    },
    #[command(hide = true)]
    CmakeLaunch(cmake::Launch),
    #[command(hide = true)]
    InspectLibrary { library: PathBuf, plugin: PathBuf },
}

#[derive(clap::Args)]
struct Forwarded {
    #[arg(last = true)]
    arguments: Vec<OsString>,
}

#[derive(Clone, Copy, ValueEnum)]
enum FlagsFor {
    /// For clang and flang
    Compile,
    /// For a link with -flto or -flto=thin
    Link,
    /// For rustc, which also needs RUSTC_BOOTSTRAP=1 on stable Rust
    Rustc,
    /// For opt
    Opt,
}

fn main() -> ExitCode {
    run(env::args_os().collect()).unwrap_or_else(|error| {
        if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) {
            eprintln!("lathe: error: {error:#}");
        }
        ExitCode::FAILURE
    })
}

fn run(mut words: Vec<OsString>) -> Result<ExitCode> {
    if words.first().is_some_and(|name| Path::new(name).ends_with(cargo::WRAPPER_NAME)) {
        return cargo::wrap_rustc(&words[1..]);
    }
    let first = words.get(1).and_then(|word| word.to_str()).unwrap_or_default();
    let is_compile_line = words.len() > 2 && !["-h", "--help"].contains(&first);
    if ["cargo", "cc", "c++", "flang", "opt", "rustc"].contains(&first) {
        // Everything after the tool's name is the tool's, `--help` and `--` included.
        words.insert(2, "--".into());
    } else if first.starts_with('-') && (is_compile_line || matches!(Parent::find(), Some(Parent::Sccache(_)))) {
        // Given `lathe cc`, sccache and Rust's `cc` crate take `lathe` alone for the compiler, and probe it.
        // Some `-sys` crates then pass just that word on to `configure` or CMake.
        words.splice(1..1, ["cc".into(), "--".into()]);
    }
    match Arguments::parse_from(words).action {
        Action::Cargo(cargo) => cargo::run(&cargo.arguments),
        Action::Cc(cc) => drive(Tool::Clang, &cc.arguments),
        Action::Cxx(cxx) => drive(Tool::ClangXx, &cxx.arguments),
        Action::Flang(flang) => drive(Tool::Flang, &flang.arguments),
        Action::Opt(opt) => {
            let plugin = Plugin::from_environment()?;
            let mut command = Command::new(Host::find(Tool::Opt, &plugin)?.program);
            process::become_(command.arg(plugin.flag_for(Tool::Opt)).args(opt.arguments).envs(plugin.environment()))
        }
        Action::Rustc(rustc) => rustc::run(&rustc.arguments),
        Action::Report(request) => report::run(&request),
        Action::Compare(request) => compare::run(&request),
        Action::Bisect(request) => bisect::run(&request),
        Action::Abi(request) => abi::run(&request),
        Action::Doctor => doctor::run(),
        Action::Path { cmake: true } => print(cmake::package_folder()?.display()),
        Action::Path { cmake: false } => print(Plugin::from_environment()?.path.display()),
        Action::Flags { step } => print(process::shell_line(&flags(step, &Plugin::from_environment()?)?)?),
        Action::CmakeLaunch(launch) => launch.run(),
        Action::InspectLibrary { library, plugin } => print(serde_json::to_string(&library::open(&library, &plugin)?)?),
    }
}

fn drive(tool: Tool, arguments: &[OsString]) -> Result<ExitCode> {
    let plugin = Plugin::from_environment()?;
    driver::run(&Host::find(tool, &plugin)?, &plugin, Launcher::from_environment()?, arguments)
}

fn flags(step: FlagsFor, plugin: &Plugin) -> Result<Vec<OsString>> {
    if Options::from_environment()?.report_folder().is_some_and(Path::is_relative) {
        bail!("flags cannot carry a relative report folder: give report= in LATHE_OPTIONS an absolute path");
    }
    Ok(match step {
        FlagsFor::Compile => driver::compile_flags(plugin),
        FlagsFor::Link => vec![driver::USE_LLD.into(), "-Xlinker".into(), plugin.flag_for(Tool::Lld)],
        FlagsFor::Rustc => rustc::flags(plugin)?,
        FlagsFor::Opt => vec![plugin.flag_for(Tool::Opt)],
    })
}

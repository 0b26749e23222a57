//! The `lathe` command. It finds compilers, hands them the plugin and reads what the plugin wrote.

mod abi;
mod backend_job;
mod bisect;
mod cache;
mod cmake;
mod compare;
mod doctor;
mod driver;
mod flags;
mod host;
mod launcher;
mod libllvm;
mod library;
mod link;
mod optional;
mod options;
mod plugin;
mod process;
mod report;
mod rust;
mod tool;
mod versions;

use anyhow::Result;
use clap::{Parser, Subcommand};
use launcher::Parent;
use process::print;
use rust::{cargo, rustc, wrapper};
use std::{env, ffi::OsString, io, path::PathBuf, process::ExitCode};
use tool::Tool;

/// Builds programs with the Lathe plugin for LLVM, and shows what it did.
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
        #[arg(long, conflicts_with_all = ["host", "llvm"])]
        cmake: bool,
        #[command(flatten)]
        choice: flags::Choice,
    },
    /// Print the flags that load the plugin, quoted for a shell
    Flags {
        #[arg(value_enum, default_value_t = flags::Step::Compile)]
        step: flags::Step,
        #[command(flatten)]
        choice: flags::Choice,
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

fn main() -> ExitCode {
    run(env::args_os().collect()).unwrap_or_else(|error| {
        if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) {
            eprintln!("lathe: error: {error:#}");
        }
        ExitCode::FAILURE
    })
}

fn run(mut words: Vec<OsString>) -> Result<ExitCode> {
    if wrapper::is_called(&words) {
        return wrapper::run(&words[1..]);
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
        Action::Cc(cc) => driver::wrap(Tool::Clang, &cc.arguments),
        Action::Cxx(cxx) => driver::wrap(Tool::ClangXx, &cxx.arguments),
        Action::Flang(flang) => driver::wrap(Tool::Flang, &flang.arguments),
        Action::Opt(opt) => driver::wrap(Tool::Opt, &opt.arguments),
        Action::Rustc(rustc) => rustc::run(&rustc.arguments),
        Action::Report(request) => report::run(&request),
        Action::Compare(request) => compare::run(&request),
        Action::Bisect(request) => bisect::run(&request),
        Action::Abi(request) => abi::run(&request),
        Action::Doctor => doctor::run(),
        Action::Path { cmake: true, .. } => print(cmake::package_folder()?.display()),
        Action::Path { cmake: false, choice } => print(choice.plugin(Tool::Clang)?.path.display()),
        Action::Flags { step, choice } => print(process::shell_line(&flags::of(step, &choice)?)?),
        Action::CmakeLaunch(launch) => launch.run(),
        Action::InspectLibrary { library, plugin } => print(serde_json::to_string(&libllvm::open(&library, &plugin)?)?),
    }
}

//! `lathe doctor`: checks each host's LLVM, and then has it vectorize a loop.

use crate::host::Host;
use crate::library::{self, Library};
use crate::options::{self, Options};
use crate::process::{output, print};
use crate::report::records::{self, Outcome};
use crate::tool::Tool;
use crate::{optional, versions};
use anyhow::{Context, Result, bail, ensure};
use std::{env, fs, path::Path, process::Command, process::ExitCode};

const C: &str = "void scale(unsigned *a, long n) { for (long i = 0; i < n; i++) a[i] *= 3; }\n";
const RUST: &str = "#[no_mangle] pub fn scale(a: &mut [u32]) { for x in a { *x = x.wrapping_mul(3) } }\n";
const FORTRAN: &str = "subroutine scale(a, n)\n integer :: n, a(n)\n a = a * 3\nend\n";
const IR: &str = "define void @scale(ptr %a) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %p
  %y = mul i32 %x, 3
  store i32 %y, ptr %p
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, 1024
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
";

pub fn run() -> Result<ExitCode> {
    let installed = Library::installed()?;
    print(format_args!("Lathe {}", env!("CARGO_PKG_VERSION")))?;
    for version in versions::all() {
        let name = format!("LLVM {}", version.major);
        match installed.iter().find(|library| library.version == version) {
            Some(library) => print_row("ok", &name, &format!("library in {}", library.file.display()))?,
            None => print_row("absent", &name, &library::advice(version))?,
        }
    }

    let (mut working, mut has_failed) = (Vec::new(), false);
    for tool in Tool::ALL {
        let (status, details) = if tool.candidates().next().is_none() {
            ("absent", tool.advice()?)
        } else {
            match diagnose(tool, &working) {
                Ok(details) => {
                    working.push(tool);
                    ("ok", details)
                }
                Err(error) => {
                    has_failed = true;
                    ("FAILED", format!("{error:#}"))
                }
            }
        };
        print_row(status, tool.name(), &details)?;
    }
    ensure!(!has_failed, "some compilers cannot use Lathe; those marked ok can");
    let Some(&tool) = working.first() else { bail!("no compiler that Lathe works with is installed") };

    let options = Options::from_environment()?;
    if !options.is_empty() {
        compile_sample(tool, options.clone(), tempfile::tempdir()?.path())?;
        print(format_args!("{:7}{}={options}", "ok", options::VARIABLE))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn print_row(status: &str, name: &str, details: &str) -> Result<()> {
    print(format_args!("{status:7}{name:9}{}", details.replace('\n', &format!("\n{:16}", "")))).map(drop)
}

fn diagnose(tool: Tool, working: &[Tool]) -> Result<String> {
    let host = Host::find(tool, &Options::default())?;
    let found = format!("{}\n{}", host.program.display(), host.examine()?);
    if tool == Tool::Lld && !working.contains(&Tool::Clang) {
        return Ok(format!("{found}\nno sample: that needs clang"));
    }
    let scratch = tempfile::tempdir()?;
    let sample = || {
        compile_sample(tool, Options::default().and("force;verify"), scratch.path())?;
        let records = records::read(scratch.path())?.records;
        let decision = records
            .iter()
            .flat_map(|record| &record.loops)
            .min_by_key(|decision| (decision.outcome, !decision.message.starts_with("vectorized")));
        let decision = decision.context("the plugin did not run")?;
        ensure!(decision.outcome == Outcome::Transformed, "{}", decision.message);
        Ok(format!("{found}\nsample: {}", decision.message))
    };
    sample().with_context(|| format!("{found}\nthe sample was not vectorized"))
}

/// Goes through the wrappers, as a build does, and leaves the records in `folder`.
fn compile_sample(tool: Tool, options: Options, folder: &Path) -> Result<()> {
    let (file, source, arguments) = match tool {
        Tool::Clang => ("sample.c", C, "cc -O2 -c"),
        Tool::ClangXx => ("sample.cpp", C, "c++ -O2 -c"),
        Tool::Lld => ("sample.c", C, "cc -O2 -flto=thin -shared -nostdlib"),
        Tool::Flang => ("sample.f90", FORTRAN, "flang -O2 -c"),
        Tool::Opt => ("sample.ll", IR, "opt -passes=lathe-vectorize -mtriple=native-triple"),
        Tool::Rustc => ("sample.rs", RUST, "rustc -O --crate-type=lib --emit=obj"),
    };
    fs::write(folder.join(file), source)?;
    let triple = format!("{}-unknown-linux-gnu", env::consts::ARCH);
    // The current folder stays, since it may choose the Rust toolchain.
    let mut command = Command::new(env::current_exe()?);
    command.env_remove(optional::VARIABLE).args(arguments.replace("native-triple", &triple).split(' '));
    command.arg(folder.join(file)).arg("-o").arg(folder.join("sample.out"));
    output(command.env(options::VARIABLE, options.reporting_to(folder)?.to_string())).map(drop)
}

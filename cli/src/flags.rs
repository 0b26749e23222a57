//! `lathe path` and `lathe flags`, for builds that run the compiler themselves.

use crate::host::{self, Host};
use crate::library::Library;
use crate::options::Options;
use crate::plugin::Plugin;
use crate::rust::rustc;
use crate::tool::Tool;
use crate::{driver, link};
use anyhow::{Result, bail};
use std::{ffi::OsString, path::Path, path::PathBuf};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Step {
    /// For clang and flang
    Compile,
    /// For a link with -flto or -flto=thin
    Link,
    /// For rustc, which also needs RUSTC_BOOTSTRAP=1 on stable Rust
    Rustc,
    /// For opt
    Opt,
}

/// Which version's library is meant.
#[derive(clap::Args)]
pub struct Choice {
    /// Use the library that fits this program [default: the one that the wrapper would run]
    #[arg(long = "for", value_name = "PROGRAM", conflicts_with = "llvm")]
    host: Option<PathBuf>,
    /// Use the library for this version of LLVM
    #[arg(long, value_name = "VERSION")]
    llvm: Option<u32>,
}

impl Choice {
    pub fn plugin(&self, usual: Tool) -> Result<Plugin> {
        let options = Options::for_compiler()?;
        match (&self.host, self.llvm) {
            (Some(program), _) => Ok(Host::accept(Tool::named_by(program), program.as_os_str(), &options)?.plugin),
            (_, Some(major)) => Plugin::new(host::library_for("the host", &major.to_string())?, &options),
            _ => Host::find(usual, &options)
                .map(|host| host.plugin)
                .or_else(|_| Plugin::new(Library::preferred()?, &options)),
        }
    }
}

pub fn of(step: Step, choice: &Choice) -> Result<Vec<OsString>> {
    if Options::from_environment()?.report_folder().is_some_and(Path::is_relative) {
        bail!("flags cannot carry a relative report folder: give report= in LATHE_OPTIONS an absolute path");
    }
    Ok(match step {
        Step::Compile => driver::compile_flags(&choice.plugin(Tool::Clang)?),
        // clang takes the lld that is installed beside it.
        Step::Link => vec![link::USE_LLD.into(), "-Xlinker".into(), choice.plugin(Tool::Clang)?.flag_for(Tool::Lld)],
        Step::Rustc => rustc::flags(&choice.plugin(Tool::Rustc)?)?,
        Step::Opt => vec![choice.plugin(Tool::Opt)?.flag_for(Tool::Opt)],
    })
}

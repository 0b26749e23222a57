//! The CMake package, and the launcher that it puts in front of each compile and link.

use crate::host::{Host, Tool};
use crate::launcher::Launcher;
use crate::options::Options;
use crate::plugin::Plugin;
use crate::{cache, driver};
use anyhow::{Result, anyhow};
use std::{env, ffi::OsString, path::PathBuf, process::ExitCode};

const CONFIG: &str = include_str!("../../cmake/LatheConfig.cmake");
const VERSION: &str = include_str!("../../cmake/LatheConfigVersion.cmake.in");

/// Lays the package out in the cache as it is in the archive, since `cargo install` installs no such files.
pub fn package_folder() -> Result<PathBuf> {
    let (command, version) = (env::current_exe()?, VERSION.replace("@VERSION@", env!("CARGO_PKG_VERSION")));
    let prefix = cache::folder()?.join(cache::key((&command, CONFIG, &version)));
    let folder = prefix.join("lib/cmake/Lathe");
    cache::link(&prefix.join("bin/lathe"), &command)?;
    cache::store(&folder.join("LatheConfigVersion.cmake"), version.as_bytes())?;
    cache::store(&folder.join("LatheConfig.cmake"), CONFIG.as_bytes())?;
    Ok(folder)
}

#[derive(clap::Args)]
pub struct Launch {
    #[arg(long)]
    language: String,
    /// Holds the options that the project was configured with. Their `;` would not survive in a CMake list.
    #[arg(long)]
    options_file: PathBuf,
    #[arg(long)]
    build_folder: PathBuf,
    /// One word of the launcher that the target had before, such as ccache.
    #[arg(long)]
    then: Vec<OsString>,
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

impl Launch {
    pub fn run(self) -> Result<ExitCode> {
        let configured = std::fs::read_to_string(&self.options_file)?;
        let options = Options::default().and(&configured).and(&Options::from_environment()?.to_string());
        let plugin = Plugin::new(options.anchored_at(&self.build_folder)?)?;
        let tool = match self.language.as_str() {
            "CXX" => Tool::ClangXx,
            "Fortran" => Tool::Flang,
            _ => Tool::Clang,
        };
        let host = Host::check(tool, &self.command[0], &plugin).map_err(|error| {
            let (language, name, major) = (&self.language, tool.name(), crate::host::LLVM_MAJOR);
            anyhow!("{error:#}.\nConfigure a new build folder with -DCMAKE_{language}_COMPILER={name}-{major}.")
        })?;
        let launcher = if self.then.is_empty() { Launcher::from_environment()? } else { Launcher(self.then) };
        driver::run(&host, &plugin, launcher, &self.command[1..])
    }
}

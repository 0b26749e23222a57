//! The CMake package, and the launcher that it puts in front of each compile and link.

use crate::host::Host;
use crate::launcher::Launcher;
use crate::library::Library;
use crate::optional::Need;
use crate::options::Options;
use crate::process::{self, print};
use crate::tool::Tool;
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
    /// From `lathe_enable(OPTIONAL)`.
    #[arg(long)]
    optional: bool,
    /// Only check the compiler, and print the file that its library comes from and then the library's path.
    #[arg(long)]
    check: bool,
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
        let options = if self.check { Options::default() } else { options.anchored_at(&self.build_folder)? };
        let tool = match self.language.as_str() {
            "CXX" => Tool::ClangXx,
            "Fortran" => Tool::Flang,
            _ => Tool::Clang,
        };
        let (compiler, arguments) = (&self.command[0], &self.command[1..]);
        let found = Host::check(tool, compiler, &options).or_else(|error| {
            let (language, name, major) = (&self.language, tool.name(), Library::preferred()?.version.major);
            Err(anyhow!("{error:#}.\nConfigure a new build folder with -DCMAKE_{language}_COMPILER={name}-{major}."))
        });
        if self.check {
            let plugin = found?.plugin;
            return print(format_args!("{}\n{}", std::path::absolute(plugin.source)?.display(), plugin.path.display()));
        }
        let need = if self.optional { Need::Optional } else { Need::from_environment()? };
        let launcher = if self.then.is_empty() { Launcher::from_environment()? } else { Launcher(self.then) };
        match need.settle(found)? {
            Some(host) => driver::run(&host, need, launcher, arguments),
            None => process::become_(launcher.command(compiler).args(arguments)),
        }
    }
}

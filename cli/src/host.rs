//! Pairs a program with the library for its version of LLVM, or refuses it.

use crate::library::{self, Library};
use crate::options::Options;
use crate::plugin::Plugin;
use crate::process::output;
use crate::tool::Tool;
use crate::{cache, libllvm, versions};
use anyhow::{Context, Result, anyhow, bail, ensure};
use itertools::Itertools;
use std::path::{Path, PathBuf};
use std::{ffi::OsStr, fs, process::Command};

/// A program, and the plugin that it can load.
pub struct Host {
    pub tool: Tool,
    pub program: PathBuf,
    pub plugin: Plugin,
    banner: String,
}

impl Host {
    pub fn find(tool: Tool, options: &Options) -> Result<Self> {
        let mut refusal = None;
        for candidate in tool.candidates() {
            match Self::check(tool, &candidate, options) {
                Ok(host) => return Ok(host),
                Err(error) => refusal = refusal.or(Some(error)),
            }
        }
        Err(advised(tool, refusal.unwrap_or_else(|| anyhow!("{} is not installed", tool.name()))))
    }

    pub fn accept(tool: Tool, program: &OsStr, options: &Options) -> Result<Self> {
        Self::check(tool, program, options).map_err(|error| advised(tool, error))
    }

    /// Like `accept`, for callers with advice of their own. Success is remembered: this runs for every source file.
    pub fn check(tool: Tool, program: &OsStr, options: &Options) -> Result<Self> {
        let program =
            which::which(program).ok().with_context(|| format!("there is no program {}", program.display()))?;
        let banner = banner(tool, &program)?;
        let library = library_for(&program.display().to_string(), llvm_version(tool, &program, &banner)?)?;
        let host = Self { tool, program, plugin: Plugin::new(library, options)?, banner };

        let identity = cache::key((cache::file_key(&host.program)?, &host.banner));
        let approval = host.plugin.folder.join("hosts").join(format!("{}-{identity}", tool.name()));
        if !approval.exists() {
            host.examine()?;
            cache::store(&approval, &[])?;
        }
        Ok(host)
    }

    /// Earlier clangs ignore `-fpass-plugin` beside `-fthinlto-index`.
    pub fn runs_plugins_in_backend_jobs(&self) -> bool {
        self.plugin.version.major >= 23
    }

    /// Checks the LLVM inside the program, and describes it.
    pub fn examine(&self) -> Result<String> {
        let (name, claimed) = (self.program.display(), llvm_version(self.tool, &self.program, &self.banner)?);
        let Some(file) = libllvm::of(&executable(self.tool, &self.program, &self.banner)?)? else {
            return Ok(format!("LLVM {claimed}, built in"));
        };
        let libllvm::Findings { version, needed, missing } = libllvm::inspect(&file, &self.plugin.path)?;
        let file = file.display();
        ensure!(
            major(&version) == major(claimed),
            "{name} claims LLVM {claimed}, but loads {file}, which is {version}"
        );
        if let Some(example) = missing.first() {
            let count = missing.len();
            bail!("{name} loads {file}, which lacks {count} of the symbols that Lathe needs, such as {example}");
        }
        Ok(format!("LLVM {version} with all {needed} symbols, in {file}"))
    }
}

/// The library for the program `name`, which is built on that version of LLVM.
pub fn library_for(name: &str, llvm: &str) -> Result<Library> {
    let Some(version) = versions::all().find(|version| Some(version.major) == major(llvm)) else {
        let supported = versions::all().map(|version| version.major).sorted().join(", ");
        bail!("{name} is built on LLVM {llvm}, but Lathe needs one of LLVM {supported}");
    };
    Library::find(version)?.with_context(|| {
        let advice = library::advice(version);
        format!(
            "{name} is built on LLVM {llvm}, for which this Lathe has no library.\n{advice}\nOr change the compiler"
        )
    })
}

pub fn advised(tool: Tool, error: anyhow::Error) -> anyhow::Error {
    // With no library at all, that is the thing to fix.
    tool.advice().map_or_else(|cause| cause, |advice| anyhow!("{error:#}.\n{advice}"))
}

fn major(version: &str) -> Option<u32> {
    version.split('.').next()?.parse().ok()
}

/// What the program says of its version. Proxies, scripts and ccache's links can stand for another compiler each
/// time, so only the answer of the real file is kept.
fn banner(tool: Tool, program: &Path) -> Result<String> {
    let ask = |flag| output(Command::new(program).arg(flag));
    if tool == Tool::Rustc {
        return ask("-vV");
    }
    let kept = cache::folder()?.join("banners").join(cache::file_key(program)?);
    if let Ok(banner) = fs::read_to_string(&kept) {
        return Ok(banner);
    }
    let banner = ask("--version")?;
    if banner.contains("InstalledDir: ") && executable(tool, program, &banner)? == program.canonicalize()? {
        cache::store(&kept, banner.as_bytes())?;
    }
    Ok(banner)
}

/// The file behind proxies, scripts and ccache's links.
fn executable(tool: Tool, program: &Path, banner: &str) -> Result<PathBuf> {
    let folder = match tool {
        Tool::Rustc => Some(output(Command::new(program).arg("--print=sysroot"))?.trim().to_owned() + "/bin"),
        _ => banner.lines().find_map(|line| line.strip_prefix("InstalledDir: ")).map(String::from),
    };
    let version = llvm_version(tool, program, banner).ok().and_then(major).unwrap_or_default();
    let names = [format!("{}-{version}", tool.name()), tool.name().to_owned()];
    let installed = folder
        .and_then(|folder| names.map(|name| Path::new(&folder).join(name)).into_iter().find(|file| file.exists()));
    Ok(installed.unwrap_or(program.to_owned()).canonicalize()?)
}

fn llvm_version<'a>(tool: Tool, program: &Path, banner: &'a str) -> Result<&'a str> {
    version_in(tool, banner).with_context(|| {
        let claim = banner.lines().next().unwrap_or_default();
        format!("{} is not LLVM's {}: it says \"{claim}\"", program.display(), tool.name())
    })
}

pub fn version_in(tool: Tool, banner: &str) -> Option<&str> {
    let label = match tool {
        Tool::Clang | Tool::ClangXx => "clang version ",
        Tool::Flang => "flang version ",
        Tool::Lld => "LLD ",
        Tool::Opt => "LLVM version ",
        Tool::Rustc => "LLVM version: ",
    };
    banner.split_once(label)?.1.split_whitespace().next()
}

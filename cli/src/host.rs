//! Finds the programs that load the plugin, and refuses those that cannot.

use crate::plugin::Plugin;
use crate::process::{output, variable};
use crate::{cache, library};
use anyhow::{Context, Result, anyhow, ensure};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

pub const LLVM_MAJOR: u32 = 22;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Clang,
    ClangXx,
    Flang,
    Lld,
    Opt,
    Rustc,
}

impl Tool {
    pub fn name(self) -> &'static str {
        match self {
            Self::Clang => "clang",
            Self::ClangXx => "clang++",
            Self::Flang => "flang",
            Self::Lld => "ld.lld",
            Self::Opt => "opt",
            Self::Rustc => "rustc",
        }
    }

    /// The variable that chooses the program. The linker is the compiler's choice.
    fn variable(self) -> Option<&'static str> {
        match self {
            Self::Clang => Some("LATHE_CC"),
            Self::ClangXx => Some("LATHE_CXX"),
            Self::Flang => Some("LATHE_FLANG"),
            Self::Lld => None,
            Self::Opt => Some("LATHE_OPT"),
            Self::Rustc => Some("LATHE_RUSTC"),
        }
    }

    pub fn advice(self) -> String {
        let package = match self {
            Self::Clang | Self::ClangXx => "clang",
            Self::Flang => "flang",
            Self::Lld => "lld",
            Self::Opt => "llvm",
            Self::Rustc => {
                let rust = env!("CARGO_PKG_RUST_VERSION");
                return format!(
                    "Use a Rust release on LLVM {LLVM_MAJOR}: `rustup toolchain install {rust}`, \
                     then `lathe cargo +{rust} ...` or `rustup override set {rust}`."
                );
            }
        };
        let install = format!("Install {package} {LLVM_MAJOR} (`apt install {package}-{LLVM_MAJOR}` on Debian)");
        match self.variable() {
            Some(variable) => format!("{install}, or set {variable} to its path."),
            None => format!("{install}, and link with -fuse-ld=lld."),
        }
    }

    /// The programs to try, best first. The user's choice is never passed over.
    pub fn candidates(self) -> Vec<OsString> {
        if let Some(chosen) = self.variable().and_then(variable) {
            return vec![chosen];
        }
        let name = self.name();
        let mut places = vec![PathBuf::from(name)];
        if self != Self::Rustc {
            places.insert(0, format!("{name}-{LLVM_MAJOR}").into());
            places.extend(variable("LLVM_CONFIG").map(|config| Path::new(&config).with_file_name(name)));
            places.push(format!("/usr/lib/llvm-{LLVM_MAJOR}/bin/{name}").into());
        }
        places.into_iter().filter_map(|place| which::which(place).ok()).map(PathBuf::into_os_string).collect()
    }
}

/// A program that can load the plugin.
pub struct Host {
    pub tool: Tool,
    pub program: PathBuf,
}

impl Host {
    pub fn find(tool: Tool, plugin: &Plugin) -> Result<Self> {
        let mut refusal = None;
        for candidate in tool.candidates() {
            match Self::accept(tool, &candidate, plugin) {
                Ok(host) => return Ok(host),
                Err(error) => refusal = refusal.or(Some(error)),
            }
        }
        Err(refusal.unwrap_or_else(|| anyhow!("{} is not installed.\n{}", tool.name(), tool.advice())))
    }

    pub fn accept(tool: Tool, program: &OsStr, plugin: &Plugin) -> Result<Self> {
        Self::check(tool, program, plugin).map_err(|error| anyhow!("{error:#}.\n{}", tool.advice()))
    }

    /// Like `accept`, for callers with advice of their own. Success is remembered: this runs for every source file.
    pub fn check(tool: Tool, program: &OsStr, plugin: &Plugin) -> Result<Self> {
        let program =
            which::which(program).ok().with_context(|| format!("there is no program {}", program.display()))?;
        let host = Self { tool, program };
        // One rustup proxy stands for many compilers.
        let identity = if tool == Tool::Rustc { cache::key(host.banner()?) } else { cache::file_key(&host.program)? };
        let approval = plugin.folder.join("hosts").join(format!("{}-{identity}", tool.name()));
        if !approval.exists() {
            host.examine(plugin)?;
            cache::store(&approval, &[])?;
        }
        Ok(host)
    }

    /// Checks the LLVM inside the program, and describes it.
    pub fn examine(&self, plugin: &Plugin) -> Result<String> {
        let (name, banner) = (self.program.display(), self.banner()?);
        let version = llvm_version(self.tool, &banner).with_context(|| {
            let claim = banner.lines().next().unwrap_or_default();
            format!("{name} is not LLVM's {}: it says \"{claim}\"", self.tool.name())
        })?;
        let matches = |version: &str| version.starts_with(&format!("{LLVM_MAJOR}."));
        ensure!(matches(version), "{name} is built on LLVM {version}, but Lathe needs LLVM {LLVM_MAJOR}");

        let Some(file) = library::llvm_of(&self.executable(&banner)?)? else {
            return Ok(format!("LLVM {version}, built in"));
        };
        let library::Findings { version, needed, missing } = library::inspect(&file, &plugin.path)?;
        let file = file.display();
        ensure!(matches(&version), "{name} loads {file}, which is LLVM {version}, but Lathe needs LLVM {LLVM_MAJOR}");
        if let Some(example) = missing.first() {
            let count = missing.len();
            anyhow::bail!(
                "{name} loads {file}, which lacks {count} of the symbols that Lathe needs, such as {example}"
            );
        }
        Ok(format!("LLVM {version} with all {needed} symbols, in {file}"))
    }

    fn banner(&self) -> Result<String> {
        output(Command::new(&self.program).arg(if self.tool == Tool::Rustc { "-vV" } else { "--version" }))
    }

    /// The file behind proxies, scripts and ccache's links.
    fn executable(&self, banner: &str) -> Result<PathBuf> {
        let folder = match self.tool {
            Tool::Rustc => Some(output(Command::new(&self.program).arg("--print=sysroot"))?.trim().to_owned() + "/bin"),
            _ => banner.lines().find_map(|line| line.strip_prefix("InstalledDir: ")).map(String::from),
        };
        let installed = folder.map(|folder| Path::new(&folder).join(self.tool.name())).filter(|file| file.exists());
        Ok(installed.unwrap_or(self.program.clone()).canonicalize()?)
    }
}

fn llvm_version(tool: Tool, banner: &str) -> Option<&str> {
    let label = match tool {
        Tool::Clang | Tool::ClangXx => "clang version ",
        Tool::Flang => "flang version ",
        Tool::Lld => "LLD ",
        Tool::Opt => "LLVM version ",
        Tool::Rustc => "LLVM version: ",
    };
    banner.split_once(label)?.1.split_whitespace().next()
}

//! The kinds of program that load the plugin, and where to look for each.

use crate::library::Library;
use crate::process::variable;
use crate::versions::{self, Version};
use anyhow::Result;
use itertools::Itertools;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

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
    pub const ALL: [Self; 6] = [Self::Clang, Self::ClangXx, Self::Lld, Self::Flang, Self::Opt, Self::Rustc];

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

    /// The tool that a program's name stands for, such as `clang++-21` or `x86_64-linux-gnu-clang`.
    pub fn named_by(program: &Path) -> Self {
        let name = program.file_name().unwrap_or_default().to_string_lossy();
        let parts = [
            ("++", Self::ClangXx),
            ("flang", Self::Flang),
            ("lld", Self::Lld),
            ("rustc", Self::Rustc),
            ("opt", Self::Opt),
        ];
        parts.into_iter().find(|(part, _)| name.contains(part)).map_or(Self::Clang, |(_, tool)| tool)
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

    /// How to get one that an installed library fits.
    pub fn advice(self) -> Result<String> {
        let installed = Library::installed()?.iter().map(|library| library.version).collect_vec();
        let major = installed[0].major;
        let package = match self {
            Self::Clang | Self::ClangXx => "clang",
            Self::Flang => "flang",
            Self::Lld => "lld",
            Self::Opt => "llvm",
            Self::Rustc => return Ok(rust_advice(&installed)),
        };
        let install = format!("Install {package} {major} (`apt install {package}-{major}` on Debian)");
        Ok(match self.variable() {
            Some(variable) => format!("{install}, or set {variable} to its path."),
            None => format!("{install}, and link with -fuse-ld=lld."),
        })
    }

    /// The programs to try, best first. The user's choice is never passed over.
    pub fn candidates(self) -> impl Iterator<Item = OsString> {
        let (name, chosen) = (self.name(), self.variable().and_then(variable));
        let mut places = Vec::new();
        if self == Self::Rustc {
            places.push(PathBuf::from(name));
        } else {
            places.extend(versions::all().map(|version| format!("{name}-{}", version.major).into()));
            places.insert(1, name.into());
            places.extend(variable("LLVM_CONFIG").map(|config| Path::new(&config).with_file_name(name)));
            places.extend(versions::all().map(|version| format!("/usr/lib/llvm-{}/bin/{name}", version.major).into()));
        }
        places.retain(|_| chosen.is_none());
        chosen.into_iter().chain(places.into_iter().filter_map(|place| Some(which::which(place).ok()?.into())))
    }

    /// What a build without Lathe would run.
    pub fn ordinary(self) -> OsString {
        let usual = match self {
            Self::Clang => "cc",
            Self::ClangXx => "c++",
            Self::Flang => "gfortran",
            Self::Lld | Self::Opt | Self::Rustc => self.name(),
        };
        self.candidates().next().unwrap_or(usual.into())
    }
}

fn rust_advice(installed: &[Version]) -> String {
    let newest = installed.iter().filter_map(|version| Some((version.major, version.rust?))).max();
    match newest {
        Some((major, rust)) => format!(
            "Use a Rust release on LLVM {major}: `rustup toolchain install {rust}`, \
             then `lathe cargo +{rust} ...` or `rustup override set {rust}`."
        ),
        None => format!("Use a Rust release for which `rustc -vV` names LLVM {}.", installed[0].major),
    }
}

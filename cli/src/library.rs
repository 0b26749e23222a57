//! The builds of the plugin that this command has, one for each version of LLVM.

use crate::process::variable;
use crate::versions::{self, Version};
use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use object::{Object, ObjectSection, ObjectSymbol, ReadCache};
use std::{env, fs, path::Path, path::PathBuf};

// Empty unless the command was built on its own. See `build.rs`.
include!(concat!(env!("OUT_DIR"), "/carried.rs"));

const VARIABLE: &str = "LATHE_PLUGIN";

pub struct Library {
    pub version: Version,
    /// The library, or the command that carries it.
    pub file: PathBuf,
    pub content: Vec<u8>,
}

impl Library {
    pub fn find(version: Version) -> Result<Option<Self>> {
        let command = env::current_exe()?;
        let (file, content) = if let Some(chosen) = variable(VARIABLE) {
            read(chosen.into())?
        } else if let Some(content) = carried(&command, version)? {
            (command, content)
        } else {
            let places = [".", "../lib"].map(|folder| command.with_file_name(folder).join(version.library_name()));
            let Some(file) = places.into_iter().find(|place| place.exists()) else { return Ok(None) };
            read(file.components().collect())?
        };
        let major =
            built_for(&content).with_context(|| format!("{}: the plugin is not a shared library", file.display()));
        Ok((major? == Some(version.major)).then_some(Self { version, file, content }))
    }

    /// There is at least one, and the preferred one is first.
    pub fn installed() -> Result<Vec<Self>> {
        let found: Vec<_> = versions::all().map(Self::find).flatten_ok().try_collect()?;
        if let Some(chosen) = variable(VARIABLE) {
            ensure!(!found.is_empty(), "{VARIABLE}: {} is not Lathe's plugin", chosen.display());
        }
        ensure!(
            !found.is_empty(),
            "{} is neither beside {} nor in ../lib. Keep the two together, or set {VARIABLE} to the library",
            versions::preferred().library_name(),
            env::current_exe()?.display()
        );
        Ok(found)
    }

    pub fn preferred() -> Result<Self> {
        Ok(Self::installed()?.swap_remove(0))
    }
}

/// How to get the library for a version.
pub fn advice(version: Version) -> String {
    let major = version.major;
    if variable(VARIABLE).is_some() {
        return format!("{VARIABLE} names the only library to use: unset it, or name one for LLVM {major}.");
    }
    format!(
        "To add LLVM {major}: install its headers (`apt install llvm-{major}-dev`), or set LATHE_LLVM_{major} to the \
         folder above their `include`.\nThen repeat `cargo install` with --force, or in a checkout run `cargo build \
         --release --workspace`.\nThe archive lathe-{}-{}-linux.tar.gz has every version, and needs no headers.",
        env!("CARGO_PKG_VERSION"),
        env::consts::ARCH
    )
}

fn read(file: PathBuf) -> Result<(PathBuf, Vec<u8>)> {
    let content = fs::read(&file).with_context(|| format!("cannot read the plugin {}", file.display()))?;
    Ok((file, content))
}

fn carried(command: &Path, version: Version) -> Result<Option<Vec<u8>>> {
    let file = ReadCache::new(fs::File::open(command).with_context(|| format!("cannot read {}", command.display()))?);
    let executable = object::File::parse(&file)?;
    Ok(executable.section_by_name(&version.section()).map(|section| section.data().map(Vec::from)).transpose()?)
}

/// The version of LLVM that a library loads into, or none if it is not a plugin, as when it was built without headers.
fn built_for(content: &[u8]) -> Result<Option<u32>> {
    let library = object::File::parse(content)?;
    let names = || library.dynamic_symbols().filter_map(|symbol| symbol.name().ok());
    let stated = names().find_map(|name| name.strip_prefix("lathe_for_llvm_")?.parse().ok());
    Ok(names().contains("llvmGetPassPluginInfo").then(|| stated.unwrap_or(versions::preferred().major)))
}

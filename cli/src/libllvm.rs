//! Opens a host's libLLVM to see its version and whether it has what the plugin imports.

use crate::process::output;
use anyhow::{Context, Result};
use object::{Object, ObjectSymbol};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::{env, ffi::c_uint, fs, process::Command};

#[derive(Serialize, Deserialize)]
pub struct Findings {
    pub version: String,
    pub needed: usize,
    pub missing: Vec<String>,
}

/// The libLLVM that the dynamic loader picks for an executable, or none if LLVM is linked in statically.
pub fn of(executable: &Path) -> Result<Option<PathBuf>> {
    let listing = Command::new("ldd").arg(executable).output().context("cannot run ldd")?.stdout;
    Ok(String::from_utf8_lossy(&listing).lines().find_map(|line| {
        let (name, place) = line.trim().split_once(" => ")?;
        name.starts_with("libLLVM").then(|| Path::new(place.rsplit_once(" (")?.0).canonicalize().ok())?
    }))
}

/// Runs `open` in a process of its own: two LLVMs in one process can abort it.
pub fn inspect(library: &Path, plugin: &Path) -> Result<Findings> {
    let findings = output(Command::new(env::current_exe()?).arg("inspect-library").args([library, plugin]))?;
    Ok(serde_json::from_str(&findings)?)
}

pub fn open(library: &Path, plugin: &Path) -> Result<Findings> {
    let content = fs::read(plugin)?;
    let plugin = object::File::parse(&*content).context("the plugin is not a shared library")?;
    let imports = plugin.dynamic_symbols().filter(|symbol| symbol.is_undefined() && !symbol.is_weak());
    let names = imports.filter_map(|symbol| symbol.name().ok());
    let needed: Vec<_> = names.filter(|name| name.starts_with("LLVM") || name.contains("4llvm")).collect();

    let [mut major, mut minor, mut patch]: [c_uint; 3] = [0; 3];
    // SAFETY: the library's initializers are those that the host runs at every start. `LLVMGetVersion` has this
    // signature in every LLVM that has it, and the other symbols are only looked up.
    let missing = unsafe {
        let library = libloading::Library::new(library)?;
        library.get::<unsafe extern "C" fn(&mut c_uint, &mut c_uint, &mut c_uint)>(b"LLVMGetVersion")?(
            &mut major, &mut minor, &mut patch,
        );
        let missing = needed.iter().filter(|name| library.get::<*const ()>(name.as_bytes()).is_err());
        missing.map(|&name| name.to_owned()).collect()
    };
    Ok(Findings { version: format!("{major}.{minor}.{patch}"), needed: needed.len(), missing })
}

//! What one Cargo run builds, and for which versions of LLVM it can.

#[path = "../../src/versions.rs"]
pub mod versions;

use std::{path::Path, process::Command};

/// Whether this Cargo run also builds the plugin. It does not in `cargo install`.
///
/// Cargo unifies features over the packages that one run builds, and only the plugin asks for `plugin`.
pub const INCLUDES_PLUGIN: bool = cfg!(feature = "plugin");

/// For a build script: the folder of a version's headers, or advice on getting them. `root` is the workspace.
pub fn headers(version: versions::Version, root: &Path) -> Result<String, String> {
    println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
    println!("cargo::rerun-if-env-changed=LATHE_LLVM_{}", version.major);
    let mut command = Command::new(root.join("scripts/llvm-bindir"));
    command.args(["--headers", &version.major.to_string()]);
    let run = command.output().map_err(|error| format!("cannot run {command:?}: {error}"))?;
    let text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
    if run.status.success() { Ok(text(&run.stdout)) } else { Err(text(&run.stderr)) }
}

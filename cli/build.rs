//! A command that is built without the plugin, as by `cargo install`, builds it here for every version of LLVM whose
//! headers are found, and carries those libraries inside. In a build of the whole workspace it finds them beside
//! itself, so nothing is compiled twice.

use lathe_build_scope::versions::{self, Version};
use std::{env, fs, io, path::Path, path::PathBuf, process::Command};

fn main() -> io::Result<()> {
    let out = PathBuf::from(variable("OUT_DIR"));
    println!("cargo::rerun-if-changed=build.rs");
    let carried = if lathe_build_scope::INCLUDES_PLUGIN { String::new() } else { carry_libraries(&out)? };
    fs::write(out.join("carried.rs"), carried)
}

fn variable(name: &str) -> String {
    env::var(name).expect("Cargo sets this for build scripts")
}

/// Builds the libraries, and returns the Rust that puts each in its section.
fn carry_libraries(out: &Path) -> io::Result<String> {
    for input in ["../Cargo.lock", "../Cargo.toml", "../abi", "../plugin", "../src"] {
        println!("cargo::rerun-if-changed={input}");
    }
    let has_headers = |&version: &Version| lathe_build_scope::headers(version, Path::new("..")).is_ok();
    let (found, missing): (Vec<_>, Vec<_>) = versions::all().partition(has_headers);
    if found.is_empty() {
        println!("cargo::error=Lathe needs the headers of one version of LLVM. Any one of these gives them:");
        for Version { major, .. } in missing {
            println!(
                "cargo::error=install llvm-{major}-dev, or set LATHE_LLVM_{major} to where LLVM {major} is installed"
            );
        }
        return Ok(String::new());
    }
    if !missing.is_empty() {
        // Installing again must notice headers that have come since. A missing file is always new.
        println!("cargo::rerun-if-changed=headers-to-come");
    }

    let (target, profile) = (variable("TARGET"), variable("PROFILE"));
    let build = Command::new(variable("CARGO"))
        .args(["build", "--locked", "--target", &target])
        .args(found.iter().map(|version| format!("--package={}", version.package())))
        .args((profile == "release").then_some("--release"))
        // The outer run holds the lock on the folders that these would otherwise name.
        .env("CARGO_TARGET_DIR", out)
        .env("CARGO_BUILD_BUILD_DIR", out)
        .status()?;
    if !build.success() {
        println!("cargo::error=the plugin did not build; the reason is in the output below");
        return Err(io::Error::other(build.to_string()));
    }
    let item = |version: &Version| {
        let file = out.join(&target).join(&profile).join(version.library_name());
        let (section, major, size) = (version.section(), version.major, fs::metadata(&file)?.len());
        Ok(format!(
            "#[used] #[unsafe(link_section = {section:?})] static LLVM_{major}: [u8; {size}] = *include_bytes!({file:?});\n"
        ))
    };
    found.iter().map(item).collect()
}

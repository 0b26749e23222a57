//! A command that is built without the plugin, as by `cargo install`, builds one here and carries it inside.
//! In a build of the whole workspace it finds the library beside itself, so neither is compiled twice.

use std::{env, fs, io, path::PathBuf, process::Command};

fn main() -> io::Result<()> {
    let variable = |name| env::var(name).expect("Cargo sets this for build scripts");
    let out = PathBuf::from(variable("OUT_DIR"));
    let carried = out.join("carried-plugin");
    if lathe_build_scope::INCLUDES_PLUGIN {
        println!("cargo::rerun-if-changed=build.rs");
        return fs::write(carried, []);
    }

    for input in ["../Cargo.lock", "../Cargo.toml", "../abi", "../plugin", "../src"] {
        println!("cargo::rerun-if-changed={input}");
    }
    let (target, profile) = (variable("TARGET"), variable("PROFILE"));
    let build = Command::new(variable("CARGO"))
        .args(["build", "--locked", "--package", "lathe-plugin", "--target", &target])
        .args((profile == "release").then_some("--release"))
        // The outer run holds the lock on the folders that these would otherwise name.
        .env("CARGO_TARGET_DIR", &out)
        .env("CARGO_BUILD_BUILD_DIR", &out)
        .status()?;
    if !build.success() {
        println!("cargo::error=the plugin did not build; the reason is in the output below");
        return Err(io::Error::other(build.to_string()));
    }
    fs::copy(out.join(target).join(profile).join("liblathe_plugin.so"), carried).map(drop)
}

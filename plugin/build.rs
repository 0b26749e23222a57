//! Compiles the C++ shim against the headers of one version of LLVM. It does not link LLVM: the host supplies that.
//!
//! Each version has a package, and all of them share this script, the shim and one compiled copy of the optimizer.

use lathe_build_scope::versions;
use std::{env, fs, path::Path, path::PathBuf};

fn main() {
    let package = env::var("CARGO_PKG_NAME").expect("Cargo sets this for build scripts");
    let version =
        versions::all().find(|version| version.package() == package).expect("llvm-versions lists the package");
    let here = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").expect("Cargo sets this for build scripts"));
    let plugin = here.ancestors().find(|folder| folder.join("shim").is_dir()).expect("the shim is above the package");

    println!("cargo::rerun-if-changed={}", plugin.join("shim").display());
    println!("cargo::rustc-env=LLVM_MAJOR={}", version.major);
    println!("cargo::rustc-check-cfg=cfg(has_shim)");
    match lathe_build_scope::headers(version, &plugin.join("..")) {
        Ok(headers) if version.is_preferred() => compile(sources(&plugin.join("shim")), &headers),
        Ok(headers) => compile(vec![joined(&sources(&plugin.join("shim")))], &headers),
        Err(advice) if version.is_preferred() => advice.lines().for_each(|line| println!("cargo::error={line}")),
        Err(_) => {
            // Commands for the whole workspace must work with one version's headers. A missing file is always new.
            println!("cargo::warning=LLVM {}'s headers were not found, so this library is empty", version.major);
            println!("cargo::rerun-if-changed=headers-to-come");
        }
    }
}

fn sources(shim: &Path) -> Vec<PathBuf> {
    let files = fs::read_dir(shim).expect("the shim is part of the package");
    let mut sources: Vec<_> = files.map(|entry| entry.expect("the shim is readable").path()).collect();
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "cpp"));
    sources.sort();
    sources
}

/// One file that includes the others, so that LLVM's headers, which take most of the time, are read once.
fn joined(sources: &[PathBuf]) -> PathBuf {
    let file = Path::new(&env::var_os("OUT_DIR").expect("Cargo sets this for build scripts")).join("shim.cpp");
    let includes: String = sources.iter().map(|source| format!("#include \"{}\"\n", source.display())).collect();
    fs::write(&file, includes).expect("the build folder is writable");
    file
}

fn compile(sources: Vec<PathBuf>, headers: &str) {
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .debug(false)
        // rustc's LLVM has neither RTTI nor assertions, nor the symbols that they need.
        .flags(["-fno-rtti", "-fno-exceptions", "-DNDEBUG", "-fvisibility=hidden", "-isystem", headers])
        .define("LLVM_DISABLE_ABI_BREAKING_CHECKS_ENFORCING", "1")
        .files(sources)
        .compile("lathe_shim");
    println!("cargo::rustc-cfg=has_shim");
}

//! Compiles the C++ shim against LLVM 22's headers. It does not link LLVM: the host supplies that.

use std::{fs, path::Path, process::Command};

fn main() {
    println!("cargo::rerun-if-changed=shim");
    println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
    let headers = match llvm_headers() {
        Ok(headers) => headers,
        Err(advice) => return advice.lines().for_each(|line| println!("cargo::error={line}")),
    };
    let shim = fs::read_dir("shim").expect("the shim is part of the package");
    let mut sources: Vec<_> = shim.map(|entry| entry.expect("the shim is readable").path()).collect();
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "cpp"));
    sources.sort();
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .debug(false)
        // rustc's LLVM has neither RTTI nor assertions, nor the symbols that they need.
        .flags(["-fno-rtti", "-fno-exceptions", "-DNDEBUG", "-fvisibility=hidden", "-isystem", &headers])
        .define("LLVM_DISABLE_ABI_BREAKING_CHECKS_ENFORCING", "1")
        .files(sources)
        .compile("lathe_shim");
}

fn llvm_headers() -> Result<String, String> {
    let bindir = output(&mut Command::new("../scripts/llvm-bindir"))?;
    let headers = output(Command::new(Path::new(&bindir).join("llvm-config")).arg("--includedir"))?;
    if !Path::new(&headers).join("llvm/Plugins/PassPlugin.h").exists() {
        return Err(format!("LLVM 22's headers are not in {headers}: run scripts/setup, or install llvm-22-dev."));
    }
    Ok(headers)
}

fn output(command: &mut Command) -> Result<String, String> {
    let run = command.output().map_err(|error| format!("cannot run {command:?}: {error}"))?;
    let text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
    if run.status.success() { Ok(text(&run.stdout)) } else { Err(text(&run.stderr)) }
}

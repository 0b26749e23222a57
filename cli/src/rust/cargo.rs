//! `lathe cargo`: runs Cargo with this command as its rustc wrapper.

use super::wrapper::{self, BUILD_KEY, INNER_WRAPPER};
use crate::cache;
use crate::options::{self, Options};
use crate::plugin::Plugin;
use crate::process::{self, has_any, output, split_at_dashes};
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, ffi::OsString};

pub fn run(arguments: &[OsString]) -> Result<ExitCode> {
    let options = Options::for_compiler()?;
    let key = Plugin::key_of_all(&options)?;
    let executable = env::current_exe()?;
    let link = cache::folder()?.join(cache::key(&executable)).join(wrapper::LINK_NAME);
    cache::link(&link, &executable)?;

    let own = split_at_dashes(arguments).0;
    if !has_any(own, &["-q", "--quiet"]) {
        explain(own);
    }
    let mut command = Command::new("cargo");
    let inner = users_wrapper(own)?.unwrap_or_default();
    if !wrapper::is_this_command(inner.as_os_str()) {
        command.env(INNER_WRAPPER, inner);
    }
    command.env("RUSTC_WRAPPER", link).env(BUILD_KEY, key).env(options::VARIABLE, options.to_string());
    process::become_(command.args(arguments))
}

fn explain(arguments: &[OsString]) {
    eprintln!(
        "lathe: loading the plugin with -Zllvm-plugins. On stable Rust that takes RUSTC_BOOTSTRAP, which is set \
         for Cargo's own rustc calls alone; #![feature] stays off."
    );
    let names_profile = arguments.iter().any(|word| word.as_encoded_bytes().starts_with(b"--profile"));
    if has_any(arguments, &["build", "b", "run", "r", "test", "t"])
        && !has_any(arguments, &["-r", "--release"])
        && !names_profile
    {
        eprintln!("lathe: note: Lathe acts only at opt-level 2 and 3, so you probably want --release.");
    }
}

/// The wrapper that Cargo would use without Lathe.
fn users_wrapper(arguments: &[OsString]) -> Result<Option<PathBuf>> {
    let (text, base) = match env::var_os("RUSTC_WRAPPER") {
        Some(text) => (text, env::current_dir()?),
        None => match configured_wrapper(arguments) {
            Some((text, file)) => (text.into(), file.map_or_else(env::current_dir, Ok)?),
            None => return Ok(None),
        },
    };
    let is_path = text.as_encoded_bytes().contains(&b'/');
    Ok((!text.is_empty()).then(|| if is_path { base.join(text) } else { text.into() }))
}

/// `build.rustc-wrapper` as Cargo merges it, and the folder that it is relative to if it comes from a file.
/// A broken configuration is left for the real run to report.
fn configured_wrapper(arguments: &[OsString]) -> Option<(String, Option<PathBuf>)> {
    let starts = |word: &OsString, prefix: &str| word.as_encoded_bytes().starts_with(prefix.as_bytes());
    let selects_configuration = |&(index, word): &(usize, &OsString)| {
        (index == 0 && starts(word, "+"))
            || starts(word, "--config")
            || (index > 0 && arguments[index - 1] == "--config")
    };
    let ask = |format| {
        let mut cargo = Command::new("cargo");
        cargo.args(arguments.iter().enumerate().filter(selects_configuration).map(|(_, word)| word));
        cargo.args(["-Zunstable-options", "config", "get", "build.rustc-wrapper", format]);
        output(cargo.env("RUSTC_BOOTSTRAP", "1")).ok()
    };
    let text = serde_json::from_str(&ask("--format=json-value")?).ok()?;
    let origin = ask("--show-origin")?;
    let file = origin.lines().next()?.split_once(" # /").map(|(_, file)| Path::new("/").join(file));
    Some((text, file.and_then(|file| Some(file.parent()?.parent()?.to_owned()))))
}

//! Running other programs, and printing.

use anyhow::{Context, Result, ensure};
use std::ffi::{OsStr, OsString};
use std::os::unix::process::{CommandExt, parent_id};
use std::process::{Command, ExitCode, Stdio};
use std::{env, fmt::Display, fs, io, io::Write, path::PathBuf};

/// Replaces this process, so that output, exit status and signals are the program's own.
pub fn become_(command: &mut Command) -> Result<ExitCode> {
    Err(command.exec()).with_context(|| cannot_run(command))
}

pub fn cannot_run(command: &Command) -> String {
    format!("cannot run {}", command.get_program().display())
}

/// The standard output of a command that must succeed.
pub fn output(command: &mut Command) -> Result<String> {
    let run = command.stdin(Stdio::null()).output().with_context(|| cannot_run(command))?;
    let complaint = String::from_utf8_lossy(&run.stderr);
    ensure!(run.status.success(), "{} failed ({}): {}", command.get_program().display(), run.status, complaint.trim());
    Ok(String::from_utf8_lossy(&run.stdout).into_owned())
}

/// An environment variable, unless it is unset or empty.
pub fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

/// Whether a compiler's arguments hold one of the flags.
pub fn has_any(arguments: &[OsString], flags: &[&str]) -> bool {
    // In `-Xlinker -E` and the like, the flag is another tool's.
    let is_forwarded = |index: usize| index > 0 && arguments[index - 1].as_encoded_bytes().starts_with(b"-X");
    arguments.iter().enumerate().any(|(index, word)| flags.iter().any(|flag| word == flag) && !is_forwarded(index))
}

/// The arguments before `--`, and the rest.
pub fn split_at_dashes(arguments: &[OsString]) -> (&[OsString], &[OsString]) {
    arguments.split_at(arguments.iter().take_while(|word| *word != "--").count())
}

/// The program that started this one.
pub fn parent_program() -> Option<PathBuf> {
    fs::read_link(format!("/proc/{}/exe", parent_id())).ok()
}

pub fn prefixed(prefix: &str, value: impl AsRef<OsStr>) -> OsString {
    [OsStr::new(prefix), value.as_ref()].into_iter().collect()
}

pub fn shell_line(words: &[OsString]) -> Result<String> {
    // Most words stay bare, so that `$(lathe flags)` works in a shell, which does not remove quotes there.
    let is_plain = |word: &str| word.chars().all(|c| c.is_alphanumeric() || "-=_/.,+:@".contains(c));
    let quote = |word: &OsString| {
        let word = word.to_str().with_context(|| format!("{} is not UTF-8", word.display()))?;
        Ok(if is_plain(word) { word.to_owned() } else { shlex::try_quote(word)?.into_owned() })
    };
    Ok(words.iter().map(quote).collect::<Result<Vec<_>>>()?.join(" "))
}

/// Unlike `println!`, does not panic when the reader has gone.
pub fn print(text: impl Display) -> Result<ExitCode> {
    writeln!(io::stdout(), "{text}")?;
    Ok(ExitCode::SUCCESS)
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

//! Reads rustc's command line.

use itertools::Itertools;
use std::{ffi::OsString, fs};

/// rustc's arguments, with `@file` expanded and each flag apart from its value.
pub struct Invocation(Vec<String>);

impl Invocation {
    pub fn new(arguments: &[OsString]) -> Self {
        let expanded = arguments.iter().map(|word| word.to_string_lossy()).flat_map(|word| {
            let listed = word.strip_prefix('@').and_then(|file| fs::read_to_string(file).ok());
            listed.map_or_else(|| vec![word.into_owned()], |listed| listed.lines().map(String::from).collect())
        });
        let split = |word: String| match (word.strip_prefix("-C"), word.split_once('=')) {
            (Some(setting), _) if !setting.is_empty() => vec!["-C".to_owned(), setting.to_owned()],
            (_, Some((flag, value))) if flag.starts_with("--") => vec![flag.to_owned(), value.to_owned()],
            _ if word == "-O" => vec!["-C".to_owned(), "opt-level=3".to_owned()],
            _ if word == "-g" => vec!["-C".to_owned(), "debuginfo=2".to_owned()],
            _ => vec![word],
        };
        Self(expanded.flat_map(split).map(|word| if word == "--codegen" { "-C".to_owned() } else { word }).collect())
    }

    pub fn values(&self, flag: &str) -> impl Iterator<Item = &str> {
        self.0.iter().tuple_windows().filter(move |(word, _)| *word == flag).map(|(_, value)| value.as_str())
    }

    pub fn value(&self, flag: &str) -> Option<&str> {
        self.values(flag).last()
    }

    /// The last `-C name=value`.
    pub fn setting(&self, name: &str) -> Option<&str> {
        let settings = self.values("-C").map(|setting| setting.split_once('=').unwrap_or((setting, "yes")));
        settings.filter(|(found, _)| found.replace('_', "-") == name).map(|(_, value)| value).last()
    }

    pub fn generates_fast_code(&self) -> bool {
        let is_code = |kind: &str| !kind.starts_with("dep-info") && !kind.starts_with("metadata");
        matches!(self.setting("opt-level"), Some("2" | "3"))
            && self.values("--emit").flat_map(|kinds| kinds.split(',')).any(is_code)
    }

    pub fn has_source_lines(&self) -> bool {
        !matches!(self.setting("debuginfo"), None | Some("0" | "none"))
    }

    pub fn leaves_optimization_to_linker(&self) -> bool {
        let kinds = self.values("--crate-type").flat_map(|kinds| kinds.split(',')).collect_vec();
        let links = kinds.is_empty() || kinds.iter().any(|kind| !matches!(*kind, "lib" | "rlib" | "staticlib"));
        links && !matches!(self.setting("linker-plugin-lto"), None | Some("n" | "no" | "off" | "false"))
    }

    /// The arguments that decide which linker runs.
    pub fn linker_choice(&self) -> impl Iterator<Item = String> {
        // A linker that knows no LTO would stop at its flags.
        let is_choice =
            |setting: &&str| setting.starts_with("link") && !setting.replace('_', "-").contains("plugin-lto");
        let settings = self.values("-C").filter(is_choice).map(|setting| format!("-C{setting}"));
        let places =
            ["--target", "--sysroot"].into_iter().filter_map(|flag| Some(format!("{flag}={}", self.value(flag)?)));
        settings.chain(places)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process::prefixed;

    fn invocation(line: &str) -> Invocation {
        Invocation::new(&line.split(' ').map(OsString::from).collect_vec())
    }

    #[test]
    fn the_last_setting_wins_in_every_spelling() {
        for line in
            ["-Copt-level=0 -C opt-level=3", "-Copt-level=s -O", "--codegen=opt_level=3", "--codegen opt-level=3"]
        {
            assert_eq!(invocation(line).setting("opt-level"), Some("3"), "{line}");
        }
    }

    #[test]
    fn checks_and_small_builds_need_no_plugin() {
        assert!(invocation("--emit=dep-info,metadata,link -C opt-level=2").generates_fast_code());
        assert!(!invocation("--emit=dep-info,metadata -C opt-level=3").generates_fast_code());
        assert!(!invocation("--emit=dep-info,link -C opt-level=3 -Copt-level=z").generates_fast_code());
    }

    #[test]
    fn a_crate_is_linked_if_any_of_its_types_is() {
        let is_linked =
            |types: &str| invocation(&format!("-Clinker-plugin-lto {types}")).leaves_optimization_to_linker();
        for types in ["--test", "--crate-type cdylib --crate-type rlib", "--crate-type=rlib,cdylib,staticlib"] {
            assert!(is_linked(types), "{types}");
        }
        assert!(!is_linked("--crate-type=lib,staticlib"));
    }

    #[test]
    fn argument_files_are_read() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "--out-dir\nmy folder\r\n-g\n").unwrap();
        let invocation = Invocation::new(&[prefixed("@", file.path())]);
        assert_eq!(invocation.value("--out-dir"), Some("my folder"));
        assert!(invocation.has_source_lines());
    }
}

//! Edits the file in which rustc tells Cargo what a crate depends on.

use super::invocation::Invocation;
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::{env, fs};

pub struct Dependencies {
    file: PathBuf,
    lines: Vec<String>,
}

impl Dependencies {
    pub fn read(name: &str, invocation: &Invocation) -> Result<Option<Self>> {
        let Some(folder) = invocation.value("--out-dir") else { return Ok(None) };
        let file =
            Path::new(folder).join(format!("{name}{}.d", invocation.setting("extra-filename").unwrap_or_default()));
        let text = fs::read_to_string(&file).with_context(|| format!("cannot read {}", file.display()))?;
        Ok(Some(Self { file, lines: text.lines().map(String::from).collect() }))
    }

    pub fn has_variable(&self, name: &str) -> bool {
        self.lines.iter().any(|line| names_variable(line, name))
    }

    /// Records the value that Cargo has, which is what it compares with, as if the source had used `env!`.
    pub fn set_variable(&mut self, name: &str) {
        let escaped = |value: String| value.replace('\\', r"\\").replace('\n', r"\n").replace('\r', r"\r");
        let value = env::var(name).map(|value| format!("={}", escaped(value))).unwrap_or_default();
        self.lines.retain(|line| !names_variable(line, name));
        self.lines.push(format!("# env-dep:{name}{value}"));
    }

    /// Cargo reads the first rule only.
    pub fn add_file(&mut self, file: &Path) {
        if let Some(rule) = self.lines.iter_mut().find(|line| line.contains(": ")) {
            *rule += &format!(" {}", file.to_string_lossy().replace(' ', r"\ "));
        }
    }

    pub fn write(self) -> Result<()> {
        fs::write(&self.file, self.lines.join("\n") + "\n")
            .with_context(|| format!("cannot write {}", self.file.display()))
    }
}

fn names_variable(line: &str, name: &str) -> bool {
    line.strip_prefix("# env-dep:").is_some_and(|entry| entry.split('=').next() == Some(name))
}

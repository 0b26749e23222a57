//! The text of `LATHE_OPTIONS`. The plugin parses and checks it; the command only needs the report folder.

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use std::{fmt, path::Path};

pub const VARIABLE: &str = "LATHE_OPTIONS";

#[derive(Clone, Debug, Default)]
pub struct Options(Vec<String>);

impl Options {
    pub fn from_environment() -> Result<Self> {
        let text = std::env::var_os(VARIABLE).unwrap_or_default();
        Ok(Self::default().and(text.to_str().with_context(|| format!("{VARIABLE} is not UTF-8"))?))
    }

    /// The options for a compiler that is started here.
    pub fn for_compiler() -> Result<Self> {
        Self::from_environment()?.anchored_at(&std::env::current_dir()?)
    }

    /// Adds options, which win over the earlier ones.
    pub fn and(mut self, text: &str) -> Self {
        self.0.extend(text.split(';').map(str::trim).filter(|option| !option.is_empty()).map(String::from));
        self
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn report_folder(&self) -> Option<&Path> {
        self.0.iter().rev().find_map(|option| report_folder(option))
    }

    pub fn reporting_to(mut self, folder: &Path) -> Result<Self> {
        let text = folder.to_str().with_context(|| format!("the report folder {} is not UTF-8", folder.display()))?;
        ensure!(!text.contains(';'), "the report folder {text} cannot have a ';' in its path: that separates options");
        self.0.retain(|option| report_folder(option).is_none());
        Ok(self.and(&format!("report={text}")))
    }

    /// Makes the report folder absolute, since build tools run compilers in many folders.
    pub fn anchored_at(self, base: &Path) -> Result<Self> {
        match self.report_folder().map(|folder| base.join(folder)) {
            Some(folder) => self.reporting_to(&folder),
            None => Ok(self),
        }
    }
}

fn report_folder(option: &str) -> Option<&Path> {
    let (name, value) = option.split_once('=')?;
    (name.trim_end() == "report" && !value.is_empty()).then(|| Path::new(value.trim_start()))
}

impl fmt::Display for Options {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().format(";").fmt(out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn anchored(text: &str, base: &str) -> Result<String> {
        Ok(Options::default().and(text).anchored_at(Path::new(base))?.to_string())
    }

    #[test]
    fn the_last_report_folder_becomes_absolute() {
        assert_eq!(anchored("report=a; force ;report = my café\r\n", "/w").unwrap(), "force;report=/w/my café");
        assert_eq!(anchored("report=/a", "/w").unwrap(), "report=/a");
    }

    #[test]
    fn bad_options_are_left_for_the_plugin_to_name() {
        assert_eq!(anchored("report=;only=report=x;forse", "/w").unwrap(), "report=;only=report=x;forse");
    }

    #[test]
    fn a_folder_cannot_add_options() {
        assert!(anchored("report=r", "/w;force").unwrap_err().to_string().contains("cannot have a ';'"));
    }
}

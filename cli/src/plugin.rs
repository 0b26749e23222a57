//! The plugin, at a path that is named after its content and its options.
//!
//! That path is on every compiler's command line, so ccache, sccache and rustc's incremental cache miss
//! exactly when the plugin or the options have changed.

use crate::host::Tool;
use crate::options::{self, Options};
use crate::process::{prefixed, variable};
use crate::{cache, report};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::{borrow::Cow, env, ffi::OsString, fs};

const FILE_NAME: &str = "liblathe_plugin.so";
/// Empty unless the command was built on its own. See `build.rs`.
static CARRIED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/carried-plugin"));

pub struct Plugin {
    pub path: PathBuf,
    /// Names the library and the options together.
    pub key: String,
    /// Holds what depends on the library alone.
    pub folder: PathBuf,
    pub options: Options,
}

impl Plugin {
    pub fn from_environment() -> Result<Self> {
        Self::new(Options::from_environment()?.anchored_at(&env::current_dir()?)?)
    }

    pub fn new(options: Options) -> Result<Self> {
        let content = match source()? {
            Some(file) => fs::read(&file).with_context(|| format!("cannot read the plugin {}", file.display()))?.into(),
            None => Cow::Borrowed(CARRIED),
        };
        let library_key = cache::key(&content);
        let folder = cache::folder()?.join(&library_key);
        let mut path = folder.join(FILE_NAME);
        cache::store(&path, &content)?;

        // A cache hit writes no records, so a new report folder must miss, even under an old name.
        let report = options.report_folder().map(report::folder_identity).transpose()?;
        let key = cache::key((library_key, options.to_string(), report));
        if !options.is_empty() {
            path = folder.join(&key).join(FILE_NAME);
            cache::link(&path, &Path::new("..").join(FILE_NAME))?;
        }
        Ok(Self { path, key, folder, options })
    }

    pub fn flag_for(&self, tool: Tool) -> OsString {
        let flag = match tool {
            Tool::Clang | Tool::ClangXx | Tool::Flang => "-fpass-plugin=",
            Tool::Lld | Tool::Opt => "--load-pass-plugin=",
            Tool::Rustc => "-Zllvm-plugins=",
        };
        prefixed(flag, &self.path)
    }

    pub fn environment(&self) -> [(&'static str, String); 1] {
        [(options::VARIABLE, self.options.to_string())]
    }

    pub fn writes_report(&self) -> bool {
        self.options.report_folder().is_some()
    }
}

/// The file that the plugin comes from, or none if the command carries it.
pub fn source() -> Result<Option<PathBuf>> {
    let chosen = variable("LATHE_PLUGIN").map(PathBuf::from);
    if chosen.is_some() || !CARRIED.is_empty() {
        return Ok(chosen);
    }
    let command = env::current_exe()?;
    let places = [command.with_file_name(FILE_NAME), command.with_file_name("../lib").join(FILE_NAME)];
    let found = places.into_iter().find(|place| place.exists()).with_context(|| {
        format!(
            "{FILE_NAME} is neither beside {} nor in ../lib. Keep the two together, or set LATHE_PLUGIN to the library",
            command.display()
        )
    })?;
    Ok(Some(found))
}

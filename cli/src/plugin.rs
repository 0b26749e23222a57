//! The plugin, at a path that is named after its content and its options.
//!
//! That path is on every compiler's command line, so ccache, sccache and rustc's incremental cache miss
//! exactly when the plugin or the options have changed.

use crate::library::Library;
use crate::options::{self, Options};
use crate::process::prefixed;
use crate::tool::Tool;
use crate::versions::Version;
use crate::{cache, report};
use anyhow::Result;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

const FILE_NAME: &str = "liblathe_plugin.so";

pub struct Plugin {
    pub path: PathBuf,
    pub version: Version,
    /// The file that it was taken from.
    pub source: PathBuf,
    /// Names the library and the options together.
    pub key: String,
    /// Holds what depends on the library alone.
    pub folder: PathBuf,
    pub options: Options,
}

impl Plugin {
    pub fn new(library: Library, options: &Options) -> Result<Self> {
        let library_key = cache::key(&library.content);
        let folder = cache::folder()?.join(&library_key);
        let mut path = folder.join(FILE_NAME);
        cache::store(&path, &library.content)?;

        // A cache hit writes no records, so a new report folder must miss, even under an old name.
        let report = options.report_folder().map(report::folder_identity).transpose()?;
        let key = cache::key((library_key, options.to_string(), report));
        if !options.is_empty() {
            path = folder.join(&key).join(FILE_NAME);
            cache::link(&path, &Path::new("..").join(FILE_NAME))?;
        }
        Ok(Self { path, version: library.version, source: library.file, key, folder, options: options.clone() })
    }

    /// Changes with the options and with any version's library.
    pub fn key_of_all(options: &Options) -> Result<String> {
        let keys = Library::installed()?.into_iter().map(|library| Ok(Self::new(library, options)?.key));
        Ok(cache::key(keys.collect::<Result<Vec<_>>>()?))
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

//! Compiler caches, whether the command starts them or they start the command.

use crate::cache;
use crate::host::Host;
use crate::process::{has_any, output, parent_program, variable};
use anyhow::{Context, Result, ensure};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The words in front of the compiler, such as `ccache`. The cache then sees the plugin's path.
#[derive(Default)]
pub struct Launcher(pub Vec<OsString>);

impl Launcher {
    pub fn from_environment() -> Result<Self> {
        Ok(match variable("LATHE_LAUNCHER") {
            Some(name) => {
                let found = which::which(&name).ok();
                Self(vec![
                    found.with_context(|| format!("LATHE_LAUNCHER: there is no program {}", name.display()))?.into(),
                ])
            }
            None => Self::default(),
        })
    }

    pub fn command(&self, compiler: impl AsRef<OsStr>) -> Command {
        let mut words = self.0.iter().map(OsString::as_os_str).chain([compiler.as_ref()]);
        let mut command = Command::new(words.next().expect("there is a compiler"));
        command.args(words);
        command
    }
}

/// A cache that takes this command for the compiler, as in `ccache lathe cc`, and so cannot see the plugin's path.
pub enum Parent {
    Ccache(PathBuf),
    Sccache(PathBuf),
}

impl Parent {
    pub fn find() -> Option<Self> {
        let program = parent_program()?;
        match program.file_name()?.to_str()? {
            "ccache" => Some(Self::Ccache(program)),
            "sccache" => Some(Self::Sccache(program)),
            _ => None,
        }
    }

    /// The launcher and the extra flags that bring the plugin into the cache's key.
    pub fn arrange(self, host: &Host, arguments: &[OsString]) -> Result<(Launcher, Vec<OsString>)> {
        let plugin = &host.plugin;
        let preprocesses = has_any(arguments, &["-E"]);
        Ok(match self {
            // sccache reads `cc` as a second input file and steps aside, so it is started again, properly.
            Self::Sccache(program) if has_any(arguments, &["-c"]) && !preprocesses => {
                (Launcher(vec![program.into()]), Vec::new())
            }
            Self::Sccache(_) => Default::default(),
            Self::Ccache(program) => {
                refuse_blind_settings(&program)?;
                // The header's name lands in the preprocessed text, which ccache hashes. Its content turns off
                // direct mode, in which ccache would answer without running this command at all.
                let header = plugin.folder.join(format!("{}-{}.h", plugin.key, cache::file_key(&host.program)?));
                cache::store(&header, b"/* __TIME__ */\n")?;
                (Launcher::default(), if preprocesses { vec!["-include".into(), header.into()] } else { Vec::new() })
            }
        })
    }
}

fn refuse_blind_settings(ccache: &Path) -> Result<()> {
    let settings = output(Command::new(ccache).arg("--show-config"))?;
    ensure!(
        !settings.contains("depend_mode = true") && !settings.contains("time_macros"),
        "with depend_mode or the sloppiness time_macros, `ccache lathe cc` would reuse objects that were built with \
         other options.\nPut ccache behind the wrapper instead: CC='lathe cc' LATHE_LAUNCHER=ccache."
    );
    Ok(())
}

//! Builds the user's program twice, and puts either build in place.

use crate::options::{self, Options};
use crate::process::cannot_run;
use crate::report::records::{self, Record};
use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{ffi::OsStr, fmt, fs, io, time::SystemTime};

/// Selects no function, so that the build takes the same route but no pass of Lathe's changes a loop.
const NOTHING: &str = "only=$.";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Without,
    With,
}

impl fmt::Display for Side {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(if *self == Self::With { "with Lathe" } else { "without Lathe" })
    }
}

/// A file as each build left it.
struct Product {
    path: PathBuf,
    versions: [Version; 2],
}

struct Version {
    content: Vec<u8>,
    metadata: fs::Metadata,
}

pub struct Builds {
    products: Vec<Product>,
    pub records: Vec<Record>,
}

impl Builds {
    /// `find` names the files that the build makes, once they exist.
    pub fn new(script: &OsStr, find: impl Fn() -> Result<Vec<PathBuf>>) -> Result<Self> {
        let options = Options::from_environment()?;
        let stray = build(script, Side::Without, options.clone().and(NOTHING))?;
        ensure!(
            stray.is_empty(),
            "Lathe ran although it was told not to: the build must leave {} alone",
            options::VARIABLE
        );
        let paths = find()?;
        let before: Vec<_> = paths.iter().map(|path| Version::read(path)).try_collect()?;
        let records = build(script, Side::With, options)?;
        ensure!(
            !records.is_empty(),
            "the build compiled no loop with Lathe. It must go through the lathe command and rebuild each time, with \
             optimization and this command's LATHE_OPTIONS, as `lathe cargo build --release` and `make -B CC='lathe cc'` do"
        );
        let mut products = Vec::new();
        for (path, before) in paths.iter().zip(before) {
            let after = Version::read(path)?;
            let is_rebuilt = before.metadata.modified()? != after.metadata.modified()?;
            ensure!(
                is_rebuilt || before.content != after.content,
                "the build does not make {}. Name the programs and libraries that it makes with --product",
                path.display()
            );
            products.push(Product { path: path.canonicalize()?, versions: [before, after] });
        }
        Ok(Self { products, records })
    }

    /// Each run gets a new copy, so that neither build is lucky in its pages of memory every time.
    pub fn install(&self, side: Side) -> Result<()> {
        self.products.iter().try_for_each(|Product { path, versions }| {
            versions[side as usize].write(path, side).with_context(|| format!("cannot replace {}", path.display()))
        })
    }
}

impl Version {
    fn read(path: &Path) -> Result<Self> {
        let read = || anyhow::Ok(Self { content: crate::report::files::read(path)?, metadata: fs::metadata(path)? });
        read().with_context(|| format!("cannot read {} after the build", path.display()))
    }

    fn write(&self, path: &Path, side: Side) -> io::Result<()> {
        let mut draft = crate::cache::draft_in(&path.with_file_name(""))?;
        io::Write::write_all(&mut draft, &self.content)?;
        draft.as_file().set_permissions(self.metadata.permissions())?;
        // If an interruption leaves the build without Lathe in place, build tools must take it for out of date.
        let date = if side == Side::With { self.metadata.modified()? } else { SystemTime::UNIX_EPOCH };
        draft.as_file().set_modified(date)?;
        Ok(draft.persist(path).map(drop)?)
    }
}

fn build(script: &OsStr, side: Side, options: Options) -> Result<Vec<Record>> {
    eprintln!("lathe: building {side}");
    // Both builds report, so that they are compiled alike, and to a new folder, so that no cache answers.
    let folder = tempfile::tempdir()?;
    let mut command = Command::new("sh");
    command.arg("-c").arg(script).env(options::VARIABLE, options.reporting_to(folder.path())?.to_string());
    command.env("CCACHE_DISABLE", "1").stdin(Stdio::null()).stdout(io::stderr());
    let status = command.status().with_context(|| cannot_run(&command))?;
    ensure!(status.success(), "the build {side} failed ({status})");
    Ok(records::read(folder.path())?.records)
}

//! `lathe report`: turns the plugin's records into a summary and a page.

pub mod files;
mod heat;
mod html;
mod lines;
pub mod perf;
mod ranking;
pub mod records;
pub mod sites;
#[path = "../../../src/analysis/symbol.rs"]
pub mod symbol;
pub mod terminal;

use crate::options::Options;
use crate::process::{counted, print};
use crate::{cache, report::sites::Origin};
use anyhow::{Context, Result, ensure};
use heat::Heat;
use std::path::{Path, PathBuf};
use std::{hash::RandomState, process::ExitCode};

#[derive(clap::Args)]
pub struct Request {
    /// The folder of records [default: report= in LATHE_OPTIONS]
    folder: Option<PathBuf>,
    /// Where to write the page [default: index.html in the folder]
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Also list the loops of dependencies and system libraries
    #[arg(long)]
    all: bool,
    /// Lead with the hottest loops in this output of `perf record`, or in the .profdata file that guided the build
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
}

pub fn run(request: &Request) -> Result<ExitCode> {
    let options = Options::from_environment()?;
    let folder = request.folder.as_deref().or(options.report_folder());
    let folder = folder.context("name the folder of records: build with LATHE_OPTIONS=report=DIR, then give DIR")?;
    let records::Contents { records, damaged } = records::read(folder)?;
    damaged.iter().for_each(|error| eprintln!("lathe: error: {error:#}"));
    ensure!(
        !records.is_empty(),
        "{} has no usable records. Rebuild everything with LATHE_OPTIONS=report=DIR, at -O2 or -O3 or with --release",
        folder.display()
    );

    let read = |file: &PathBuf| {
        Heat::from_file(file, &records).with_context(|| format!("cannot use the profile {}", file.display()))
    };
    let heat = request.profile.as_ref().map(read).transpose()?.or_else(|| Heat::from_counts(&records));
    let report = sites::Report::new(&records, heat.as_ref(), if request.all { Origin::System } else { Origin::Own });
    let page = request.html.clone().unwrap_or_else(|| folder.join("index.html"));
    // Only a pipe that the user has named can be expected to have a reader.
    let is_fit = if request.html.is_some() { Ok(()) } else { files::refuse_special(&page) };
    let written = is_fit.and_then(|()| files::write(&page, &html::render(&report)));
    written.with_context(|| format!("cannot write {}", page.display()))?;
    print(format_args!("{}\nWrote {}", terminal::Summary(&report), page.display()))?;
    ensure!(damaged.is_empty(), "the report leaves out {} that could not be read", counted(damaged.len(), "record"));
    Ok(ExitCode::SUCCESS)
}

pub const IDENTITY_FILE: &str = "lathe-report-id";

/// A random name that a report folder gets when it is first used, and loses when it is deleted.
pub fn folder_identity(folder: &Path) -> Result<Vec<u8>> {
    let file = folder.join(IDENTITY_FILE);
    cache::store(&file, std::hash::BuildHasher::hash_one(&RandomState::new(), folder).to_string().as_bytes())?;
    files::read(&file).with_context(|| format!("cannot read {}", file.display()))
}

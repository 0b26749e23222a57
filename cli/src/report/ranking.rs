//! The hottest loops and functions of a report that has a profile.

use super::heat::LEAST_SHARE;
use super::sites::{File, Report, Site};
use super::symbol::demangle;
use itertools::Itertools;

const MAX_SPOTS: usize = 20;

pub struct Spot<'a> {
    pub share: f64,
    /// What the share is of, if that is not one loop.
    pub caption: Option<String>,
    pub sites: Vec<(&'a File<'a>, &'a Site<'a>)>,
}

/// The hottest first.
pub fn spots<'a>(report: &'a Report) -> Vec<Spot<'a>> {
    let Some(heat) = report.heat else { return Vec::new() };
    let sites = || report.files.iter().flat_map(|file| file.sites.iter().map(move |site| (file, site)));
    let name = |symbol: &str| {
        let mut records = sites().flat_map(|(_, site)| &site.results).map(|finding| finding.record);
        records.find(|record| record.symbol == symbol).map_or_else(|| demangle(symbol), |found| found.function.clone())
    };
    let is_hot = |(_, share): &(&String, &f64)| **share >= LEAST_SHARE;
    let loops = sites().map(|(file, site)| Spot { share: site.share, caption: None, sites: vec![(file, site)] });
    let functions = heat.undivided.iter().filter(is_hot).map(|(symbol, &share)| Spot {
        share,
        caption: Some(format!("all of {}", name(symbol))),
        sites: sites().filter(|(_, site)| site.symbols.contains(&**symbol)).collect(),
    });
    let others = heat.outside.iter().filter(is_hot).map(|(symbol, &share)| Spot {
        share,
        caption: Some(format!("outside recorded loops, in {}", name(symbol))),
        sites: Vec::new(),
    });
    let all = loops.filter(|spot| spot.share >= LEAST_SHARE).chain(functions).chain(others);
    all.sorted_by(|a, b| b.share.total_cmp(&a.share)).take(MAX_SPOTS).collect()
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

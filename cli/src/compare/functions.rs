//! Which functions gained or lost, and the loops that Lathe changed in them.

use super::statistics::Estimate;
use crate::process::counted;
use crate::report::records::{Outcome, Record};
use crate::report::{perf, sites::users_location, symbol};
use anyhow::Result;
use itertools::Itertools;
use std::{collections::HashMap, path::Path};

pub const SAMPLE_SECONDS: f64 = 0.0002;
/// A change of less than this part of the whole time is not listed.
const LEAST_SHARE: f64 = 0.01;
/// Nor is one of fewer samples, which can be the same in every run by chance.
const LEAST_SAMPLES: f64 = 5.0;
const MAX_LOOPS: usize = 5;

/// Seconds, by the original function's symbol.
pub type Times = HashMap<String, f64>;

/// The profile must be of a clock, whose events are nanoseconds.
pub fn times(profile: &Path) -> Result<Times> {
    let samples = perf::read(profile)?.into_iter().map(|(place, events)| (place.function(), events as f64 / 1e9));
    Ok(samples.into_grouping_map().sum())
}

/// `pairs` are profiles without and with Lathe. The largest change comes first.
pub fn changes(pairs: &[[Times; 2]], records: &[Record]) -> Vec<String> {
    let whole = Estimate::of(pairs.iter().map(|[without, _]| without.values().sum())).mean;
    let least = (whole * LEAST_SHARE).max(LEAST_SAMPLES * SAMPLE_SECONDS);
    let changed = pairs.iter().flatten().flat_map(Times::keys).sorted().dedup().filter_map(|name| {
        let time = |times: &Times| times.get(name).copied().unwrap_or_default();
        let gain = Estimate::of(pairs.iter().map(|[without, with]| time(without) - time(with)));
        let before = Estimate::of(pairs.iter().map(|[without, _]| time(without))).mean;
        (gain.is_beyond_noise() && gain.mean.abs() >= least).then_some((name, before, gain))
    });
    let mut lines = Vec::new();
    for (name, before, gain) in changed.sorted_by(|a, b| b.2.mean.abs().total_cmp(&a.2.mean.abs())) {
        let own = records.iter().filter(|record| symbol::original(&record.symbol) == name).collect_vec();
        lines.push(format!(
            "{} {:.1} ms ± {:.1}, from {:.1} to {:.1}: {}",
            if gain.mean > 0.0 { "gained" } else { "lost" },
            gain.mean.abs() * 1e3,
            gain.noise * 1e3,
            before * 1e3,
            (before - gain.mean).max(0.0) * 1e3,
            own.first().map_or_else(|| symbol::demangle(name), |record| record.function.clone())
        ));
        lines.extend(changed_loops(&own).iter().map(|line| format!("    {line}")));
    }
    lines
}

fn changed_loops(records: &[&Record]) -> Vec<String> {
    let loops = records.iter().flat_map(|&record| record.loops.iter().map(move |found| (record, found)));
    let lines = loops.filter(|(_, found)| found.outcome == Outcome::Transformed).map(|(record, found)| {
        let place = users_location(record, found).map_or(record.module.clone(), ToString::to_string);
        format!("{place}: {} (loop {})", found.message, found.id)
    });
    let mut lines = lines.unique().collect_vec();
    match lines.len() {
        0 => lines.push("Lathe changed no loop in it".to_owned()),
        1..=MAX_LOOPS => {}
        count => lines.splice(MAX_LOOPS.., [format!("and {}", counted(count - MAX_LOOPS, "more loop"))]).for_each(drop),
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gains_and_losses_are_listed_but_not_noise_or_trifles() {
        let times =
            |seconds: [f64; 4]| ["faster", "slower", "noisy", "tiny"].map(String::from).into_iter().zip(seconds);
        let pair = |noisy| [times([1.0, 1.0, 1.0, 0.01]).collect(), times([0.75, 1.5, noisy, 0.0]).collect()];
        let lines = changes(&[pair(0.2), pair(1.1), pair(0.5)], &[]);
        assert_eq!(
            lines.iter().step_by(2).collect_vec(),
            [
                "lost 500.0 ms ± 0.0, from 1000.0 to 1500.0: slower",
                "gained 250.0 ms ± 0.0, from 1000.0 to 750.0: faster"
            ]
        );
    }
}

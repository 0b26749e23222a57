//! The one parser for pass parameters and `LATHE_OPTIONS`.

use crate::analysis::Analyses;
use crate::ir::{Loop, Type};
use regex_lite::Regex;
use std::{ops::RangeInclusive, path::PathBuf};

pub const ENVIRONMENT_VARIABLE: &str = "LATHE_OPTIONS";
const VALID: &str = "force, vf=N, uf=N, verify, no-dispatch, no-speculate, no-vectorize, no-simplify, no-nests, \
                     only=REGEX, loops=LO..HI, report=DIR, print-plans, check-scev, narrow-counters, panic-in=REGEX";
const MAX_WIDTH: u32 = 64;
const MAX_UNROLL: u32 = 16;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub force: bool,
    pub vf: Option<u32>,
    pub uf: Option<u32>,
    pub verify: bool,
    pub no_dispatch: bool,
    pub no_speculate: bool,
    pub no_vectorize: bool,
    pub no_simplify: bool,
    pub no_nests: bool,
    pub only: Option<Regex>,
    pub loops: Option<RangeInclusive<u64>>,
    pub report: Option<PathBuf>,
    pub print_plans: bool,
    /// `lathe-simplify` adds run-time checks of what scalar evolution claims, and simplifies nothing.
    pub check_scev: bool,
    /// The counters that Lathe adds have 8 bits, so that a short loop shows one that overflows.
    pub narrow_counters: bool,
    /// Makes planning panic in matching functions, to test that the build survives it.
    pub panic_in: Option<Regex>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Source {
    #[strum(serialize = "LATHE_OPTIONS")]
    Environment,
    #[strum(serialize = "the pass's parameters")]
    Parameters,
}

#[derive(Debug, thiserror::Error)]
#[error("bad option '{option}' in {place}: {problem}. Options are separated by ';'. The valid ones are: {VALID}")]
pub struct OptionError {
    option: String,
    place: Source,
    problem: String,
}

impl Options {
    /// Parameters win over the environment.
    pub fn parse(environment: &str, parameters: &str) -> Result<Self, OptionError> {
        let mut options = Self::default();
        for (text, place) in [(environment, Source::Environment), (parameters, Source::Parameters)] {
            for option in text.split(';').map(str::trim).filter(|option| !option.is_empty()) {
                options.set(option, place).map_err(|problem| OptionError { option: option.into(), place, problem })?;
            }
        }
        Ok(options)
    }

    pub fn selects_function(&self, analyses: &Analyses) -> bool {
        self.only.as_ref().is_none_or(|only| only.is_match(&analyses.demangled_name()))
    }

    pub fn selects_loop(&self, analyses: &Analyses, target: Loop) -> bool {
        self.loops.as_ref().is_none_or(|range| range.contains(&analyses.loop_id(target)))
    }

    /// The type of an added counter that is narrower than what it counts, and the most that it may count.
    pub fn counter(&self) -> (Type, u32) {
        if self.narrow_counters { (Type::I8, i8::MAX as u32) } else { (Type::I32, i32::MAX as u32) }
    }

    fn set(&mut self, option: &str, place: Source) -> Result<(), String> {
        let (name, value) = match option.split_once('=') {
            Some((name, value)) => (name.trim_end(), Some(value.trim_start())),
            None => (option, None),
        };
        let flag = || value.map_or(Ok(true), |_| Err("it takes no value".to_owned()));
        let text = || value.filter(|value| !value.is_empty()).ok_or("it needs a value".to_owned());
        let regex = || Regex::new(text()?).map_err(|error| error.to_string());
        match name {
            "only" | "report" | "panic-in" if place == Source::Parameters => {
                return Err(format!("it can only be given in {ENVIRONMENT_VARIABLE}"));
            }
            "force" => self.force = flag()?,
            "verify" => self.verify = flag()?,
            "no-dispatch" => self.no_dispatch = flag()?,
            "no-speculate" => self.no_speculate = flag()?,
            "no-vectorize" => self.no_vectorize = flag()?,
            "no-nests" => self.no_nests = flag()?,
            "no-simplify" => self.no_simplify = flag()?,
            "print-plans" => self.print_plans = flag()?,
            "check-scev" => self.check_scev = flag()?,
            "narrow-counters" => self.narrow_counters = flag()?,
            "vf" => self.vf = Some(number_up_to(text()?, MAX_WIDTH)?),
            "uf" => self.uf = Some(number_up_to(text()?, MAX_UNROLL)?),
            "only" => self.only = Some(regex()?),
            "panic-in" => self.panic_in = Some(regex()?),
            "loops" => self.loops = Some(id_range(text()?)?),
            "report" => self.report = Some(text()?.into()),
            _ => return Err("there is no such option".to_owned()),
        }
        Ok(())
    }
}

fn number_up_to(text: &str, limit: u32) -> Result<u32, String> {
    let number = text.parse().ok().filter(|number| (1..=limit).contains(number));
    number.ok_or(format!("it needs a number from 1 to {limit}"))
}

/// Both ends are included, so that the largest id can be named.
fn id_range(text: &str) -> Result<RangeInclusive<u64>, String> {
    let id = |text: &str| match text.trim().strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => text.trim().parse().ok(),
    };
    let range = text.split_once("..").and_then(|(low, high)| Some(id(low)?..=id(high)?));
    range.filter(|range| !range.is_empty()).ok_or("it needs two 64-bit ids, the lower one first".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parameters_win_and_spaces_do_not_matter() {
        let options = Options::parse(" vf = 4 ; verify;report=my café ;\r\n", "vf=8;loops=3 .. 0xff").unwrap();
        assert_eq!((options.vf, options.verify, options.force), (Some(8), true, false));
        assert_eq!(options.report, Some("my café".into()));
        assert_eq!(options.loops, Some(3..=255));
    }

    #[test]
    fn errors_name_the_option_and_list_the_valid_ones() {
        for bad in ["forse", "vf", "vf=0", "uf=x", "vf=4096", "force=1", "loops=9..1", "loops=3", "only=(", "report="] {
            let message = Options::parse(bad, "").unwrap_err().to_string();
            assert!(message.contains(&format!("'{bad}' in LATHE_OPTIONS")) && message.contains(VALID), "{message}");
        }
        assert!(Options::parse("", "only=f").unwrap_err().to_string().contains("only be given in LATHE_OPTIONS"));
    }
}

//! A triple, and the options and features that pick one of its ABIs.

use crate::Error;
use crate::error::Result;
use crate::targets::{self, Call, Classifier, Family};

const DEFAULT_CLANG: u32 = 22;

/// A machine, a system and a choice among their ABIs.
#[derive(Clone, Debug)]
pub struct Target {
    family: &'static Family,
    pub(crate) arch: String,
    /// The vendor, system and environment of the triple, whichever it has.
    components: Vec<String>,
    options: Vec<&'static str>,
    features: Vec<String>,
    /// The release of clang to agree with, where releases differ.
    pub(crate) clang: u32,
}

impl Target {
    /// The default ABI of an LLVM triple such as `aarch64-linux-gnu`.
    pub fn new(triple: &str) -> Result<Self> {
        let mut components = triple.split('-').map(str::to_owned);
        let arch = components.next().unwrap_or_default();
        let family = targets::family_of(&arch).ok_or_else(|| Error::UnknownTarget(triple.to_owned()))?;
        Ok(Self {
            family,
            arch,
            components: components.collect(),
            options: Vec::new(),
            features: Vec::new(),
            clang: DEFAULT_CLANG,
        })
    }

    /// Selects an ABI by its `-mabi` name (`lp64d`, `elfv2`), or a variation such as
    /// `reg-struct-return`, `method` or `clang=23`. Of two options that conflict the later wins.
    pub fn add_option(&mut self, option: &str) -> Result<()> {
        if let Some(release) = option.strip_prefix("clang=").and_then(|number| number.parse().ok()) {
            self.clang = release;
            return Ok(());
        }
        let valid = || self.family.options.iter().copied().chain(["method"]);
        let unknown =
            || Error::UnknownOption { option: option.to_owned(), valid: valid().chain(["clang=<release>"]).collect() };
        self.options.push(valid().find(|&name| name == option).ok_or_else(unknown)?);
        Ok(())
    }

    /// Enables one of LLVM's target features, named without its `+`. Those that do not affect the
    /// ABI are harmless. Features are taken as given: one does not imply another.
    pub fn add_feature(&mut self, feature: &str) {
        self.features.push(feature.to_owned());
    }

    pub(crate) fn classifier(&self, call: Call) -> Result<Box<dyn Classifier>> {
        let family = self.family;
        if call.convention != crate::Convention::C && !family.conventions.contains(&call.convention) {
            return Err(Error::UnknownConvention(call.convention));
        }
        Ok((family.classifier)(self, call))
    }

    /// The last option given among some that exclude each other.
    pub(crate) fn choice(&self, among: &[&str]) -> Option<&'static str> {
        self.options.iter().copied().rfind(|option| among.contains(option))
    }

    pub(crate) fn has_option(&self, option: &str) -> bool {
        self.options.contains(&option)
    }

    pub(crate) fn has_feature(&self, feature: &str) -> bool {
        self.features.iter().any(|enabled| enabled == feature)
    }

    pub(crate) fn has_features(&self) -> bool {
        !self.features.is_empty()
    }

    pub(crate) fn is_soft_float(&self) -> bool {
        self.choice(&["soft-float", "hard-float"]).map_or_else(|| self.has_feature("soft-float"), |c| c == "soft-float")
    }

    /// Whether a component of the triple starts with one of these; versions follow the name.
    pub(crate) fn is(&self, names: &[&str]) -> bool {
        self.components.iter().any(|component| names.iter().any(|name| component.starts_with(name)))
    }

    /// Whether a component of the triple ends like this, as `gnueabihf` does with `hf`.
    pub(crate) fn environment_ends_with(&self, suffix: &str) -> bool {
        self.components.iter().any(|component| component.ends_with(suffix))
    }

    pub(crate) fn is_darwin(&self) -> bool {
        self.is(&["darwin", "macos", "ios", "tvos", "watchos", "xros", "visionos", "driverkit", "bridgeos"])
    }

    pub(crate) fn is_windows(&self) -> bool {
        self.is(&["windows", "win32", "mingw", "cygwin", "uefi"])
    }

    pub(crate) fn is_gnu_windows(&self) -> bool {
        self.is_windows() && self.is(&["gnu", "mingw", "cygwin", "cygnus"])
    }

    pub(crate) fn is_msvc(&self) -> bool {
        self.is_windows() && !self.is_gnu_windows() && !self.is(&["itanium"])
    }
}

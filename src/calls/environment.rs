//! Picks the ABI from what the module, the function and the mark say.

use lathe_abi::Target;

use super::{Lowered, Refusal, refuse};

/// LLVM no longer has a triple for Portable Native Client, so a mark can ask for its rules by name.
const PORTABLE: &str = "le32";

/// What a whole module says about its ABI.
pub struct Environment {
    pub triple: String,
    /// The host's version of LLVM, whose clang most likely compiles the other side of a call.
    pub release: u32,
    /// The `target-abi` flag.
    pub abi_name: Option<String>,
    /// The `NumRegisterParameters` flag.
    pub register_parameters: u64,
    /// The data layout aligns `double` to four bytes.
    pub short_double_align: bool,
}

impl Environment {
    /// The target for code with these features, under a mark with the value `options`.
    pub fn target(&self, features: &[String], options: &str) -> Lowered<Target> {
        let options: Vec<_> = options.split(',').map(str::trim).filter(|option| !option.is_empty()).collect();
        let mut target = if options.contains(&PORTABLE) { Target::new(PORTABLE)? } else { self.module_target()? };
        features.iter().for_each(|feature| target.add_feature(feature));
        for option in options.into_iter().filter(|&option| option != PORTABLE) {
            target.add_option(option)?;
        }
        Ok(target)
    }

    fn module_target(&self) -> Lowered<Target> {
        if self.triple.is_empty() {
            return refuse("the module has no target triple, so its C ABI is not known");
        }
        let mut target = Target::new(&self.triple)?;
        target.add_option(&format!("clang={}", self.release))?;
        // clang records `-mabi=apcs-gnu` nowhere but in the data layout.
        if self.short_double_align && ["arm", "thumb"].iter().any(|arch| self.triple.starts_with(arch)) {
            target.add_option("apcs-gnu")?;
        }
        let regparm = (self.register_parameters > 0).then(|| format!("regparm={}", self.register_parameters));
        for (flag, option) in [("target-abi", &self.abi_name), ("NumRegisterParameters", &regparm)] {
            let added = option.as_deref().map_or(Ok(()), |option| target.add_option(option));
            added.map_err(|cause| Refusal::from(cause).within(format!("module flag \"{flag}\"")))?;
        }
        Ok(target)
    }
}

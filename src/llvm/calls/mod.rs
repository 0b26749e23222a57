//! The pass `lathe-lower-calls`: reads the marks, has `crate::calls` plan each site, and rewrites the module.
//!
//! Every site is planned before anything changes, so a module with a bad mark is left as it was.

mod builder;
mod call;
mod function;
mod module;
mod read;
mod signature;
mod survey;
mod transfer;
mod type_strings;
mod types;
mod va_arg;

use super::handle::Module;
use crate::contain::contain;
use type_strings::Symbol;

pub const PASS: &str = "lathe-lower-calls";

/// More errors than this are counted but not shown.
const MAX_ERRORS: usize = 20;

fn survey(module: Module) -> Result<(Vec<survey::Work>, Vec<Symbol>), String> {
    let find = || Ok((survey::survey(module)?, type_strings::survey(module)?));
    // Skipping the pass would compile the wrong ABI, so even a fault of our own is an error here.
    let surveyed = contain(find).unwrap_or_else(|panic| Err(vec![format!("internal error: {panic}")]));
    surveyed.map_err(|mut errors| {
        let hidden = errors.len().saturating_sub(MAX_ERRORS);
        errors.truncate(MAX_ERRORS);
        errors.extend((hidden > 0).then(|| format!("and {hidden} more")));
        errors.iter().map(|error| format!("lathe: {error}")).collect::<Vec<_>>().join("\n")
    })
}

/// The error that the pass would report.
pub fn refusal(module: Module) -> Option<String> {
    survey(module).err()
}

/// Returns whether the module changed.
fn run(module: Module, linked: bool) -> bool {
    match survey(module) {
        // Linking replaces a declaration, mark and all, with its definition, and the calls no longer show what they need.
        Ok((work, _)) if linked && !work.is_empty() => {
            let name = work[0].function.value().name();
            module.error(&format!(
                "lathe: function '{name}' still has \"c-abi\" marks in the link; load the plugin when compiling it"
            ));
            false
        }
        Ok((work, symbols)) => {
            let changed = !work.is_empty() || !symbols.is_empty();
            symbols.into_iter().for_each(|symbol| symbol.record(module));
            work.into_iter().for_each(|work| function::rewrite(module, work));
            changed
        }
        Err(error) => {
            module.error(&error);
            false
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn lathe_lower_calls(module: Module, linked: bool) -> bool {
    contain(|| run(module, linked)).unwrap_or_else(|panic| {
        // SAFETY: this is the end of the pass.
        unsafe { super::abandon::abandon(module, None, &format!("fatal error while lowering calls: {panic}")) };
        true
    })
}

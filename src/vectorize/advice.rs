//! Suggests a change for a loop that was refused, but only after trying it: the change is made to a copy of the
//! function, and the loop is planned again.

use super::{Environment, Reason, Verdict, decide};
use crate::analysis::{Analyses, demangle};
use crate::host::{Aliasing, Footprint, Target};
use crate::ir::{Attributes, BinOp, Flags, Function, Intrinsic, Loop, Op, Value};
use crate::options::Options;
use std::collections::{BTreeMap, BTreeSet};

/// The functions that LLVM finds in glibc's vector library on x86-64, each also with an `f`.
const IN_LIBMVEC: [&str; 6] = ["cos", "exp", "log", "pow", "sin", "tan"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// C++ too.
    C,
    Fortran,
    StableRust,
    NightlyRust,
    /// Another, or several that were linked together.
    Unknown,
}

/// What decides which changes are open to the programmer.
pub struct Source {
    pub language: Language,
    pub has_libmvec: bool,
    pub parameters: BTreeSet<Value>,
}

/// The smallest first.
#[derive(Clone, Copy)]
enum Change {
    NoSanitizer,
    Speculate,
    Restrict,
    Reassociate,
    VectorLibrary,
    MoveCall,
}

const CHANGES: [Change; 6] = {
    use Change::*;
    [NoSanitizer, Speculate, Restrict, Reassociate, VectorLibrary, MoveCall]
};

pub struct Adviser<'a> {
    pub analyses: &'a Analyses,
    pub options: &'a Options,
    pub target: &'a dyn Target,
    pub aliasing: &'a dyn Aliasing,
    pub source: Source,
}

/// The function and its options after a change. Its blocks, and so its loops, keep their numbers.
struct Trial {
    function: Function,
    options: Options,
    restricted: BTreeSet<Value>,
}

impl Adviser<'_> {
    /// Plans the function again at most once for each kind of change.
    pub fn advise(&self, verdicts: &BTreeMap<Loop, Verdict>) -> BTreeMap<Loop, String> {
        let refused = verdicts.iter().filter_map(|(&id, verdict)| match verdict {
            Verdict::Refused(refusal) if !is_served(&refusal.reason) => Some((id, refusal)),
            _ => None,
        });
        let (mut open, mut advice) = (BTreeMap::from_iter(refused), BTreeMap::new());
        for change in CHANGES {
            let function = self.analyses.function.clone();
            let options = Options { print_plans: false, ..self.options.clone() };
            let mut trial = Trial { function, options, restricted: BTreeSet::new() };
            let offers = open.iter().filter_map(|(&id, refusal)| {
                Some((id, self.make(change, &mut trial, id, refusal.place, &refusal.reason)?))
            });
            let offers: Vec<_> = offers.collect();
            if offers.is_empty() {
                continue;
            }
            let after = self.plan(trial);
            for (id, text) in offers {
                let works = match (after.get(&id), change) {
                    // Sums kept by hand are for LLVM to join, which it does only in a loop with nothing else unusual.
                    (Some(Verdict::Vectorized(_)), Change::Reassociate) => self.source.language != Language::StableRust,
                    (Some(Verdict::Vectorized(_)), _) => true,
                    (Some(Verdict::Refused(refusal)), _) => refusal.reason == Reason::Ordinary,
                    _ => false,
                };
                if works {
                    open.remove(&id);
                    advice.insert(id, text);
                }
            }
        }
        advice
    }

    fn plan(&self, trial: Trial) -> BTreeMap<Loop, Verdict> {
        let analyses = Analyses::new(trial.function);
        let aliasing = Restricted { function: &analyses.function, pointers: trial.restricted, host: self.aliasing };
        decide(&Environment::new(&analyses, &trial.options, self.target, &aliasing))
    }

    /// Makes the change and describes it, unless the programmer cannot make it or it would change nothing.
    fn make(
        &self,
        change: Change,
        trial: &mut Trial,
        id: Loop,
        place: Option<Value>,
        reason: &Reason,
    ) -> Option<String> {
        let (function, language) = (&self.analyses.function, self.source.language);
        let insts = || self.analyses.instructions(id);
        Some(match change {
            Change::NoSanitizer if function.attributes.contains(Attributes::SANITIZED) => {
                trial.function.attributes.remove(Attributes::SANITIZED);
                "the sanitizer is the cause: a build without it vectorizes this loop".into()
            }
            Change::Speculate if self.options.no_speculate => {
                trial.options.no_speculate = false;
                "the option no-speculate is the cause: a build without it vectorizes this loop".into()
            }
            // Fortran's arguments and Rust's references are restrict already, and clang ignores it on local variables.
            Change::Restrict if language == Language::C => {
                insts().find(|&inst| matches!(function[inst].op, Op::Store { .. }))?;
                trial.restricted.clone_from(&self.source.parameters);
                let name = self.analyses.demangled_name();
                format!("if the arrays never overlap, declare the pointer parameters of {name} __restrict")
            }
            Change::Reassociate if *reason == Reason::FloatOrder => {
                let is_sum = place.is_some_and(|place| function[place].op == Op::Binary(BinOp::FAdd));
                let how = match language {
                    Language::C | Language::Fortran => "compile with -fassociative-math -fno-signed-zeros",
                    Language::NightlyRust if is_sum => "add with algebraic_add",
                    Language::StableRust if is_sum => {
                        "add chunks of 8 elements to an array of 8 sums, and those at the end"
                    }
                    _ => return None,
                };
                let floats = insts().filter(|&inst| function[inst].ty.is_float());
                floats.for_each(|inst| trial.function[inst].flags |= Flags::REASSOC | Flags::NSZ);
                format!("if the result may round differently, {how}")
            }
            Change::VectorLibrary if language == Language::C && self.source.has_libmvec => {
                let calls: Vec<_> = insts().filter(|&inst| is_in_libmvec(&function[inst].op)).collect();
                calls.first()?;
                for call in calls {
                    // The host knows no library that it was not given, so a slow vector instruction stands in.
                    let is_unary = function[call].args.len() == 1;
                    trial.function[call].op =
                        if is_unary { Op::Intrinsic(Intrinsic::Sqrt) } else { Op::Binary(BinOp::FDiv) };
                }
                "if errno is not read and results may round differently, compile with -fno-math-errno -fveclib=libmvec"
                    .into()
            }
            Change::MoveCall if matches!(reason, Reason::Call(_)) => {
                let call = place?;
                let Op::Call(callee) = &function[call].op else { return None };
                let name = demangle(&callee.name);
                let is_used = function.values.values().any(|user| user.args.contains(&call));
                let takes_pointer = function[call].args.iter().any(|&arg| function[arg].ty.is_ptr());
                // Through a pointer the call may compute for the loop, as `memset` and most Rust and Fortran calls do.
                (!is_used && !takes_pointer && !is_implicit(&name)).then_some(())?;
                trial.function[function[call].block?].insts.retain(|&inst| inst != call);
                format!("if the rest of the loop does not depend on it, call {name} in a loop of its own")
            }
            _ => return None,
        })
    }
}

/// Whether the loop, or its nest, gets vectors as it is.
fn is_served(reason: &Reason) -> bool {
    matches!(reason, Reason::Ordinary | Reason::InnerIsBetter | Reason::OuterIsBetter)
}

fn is_in_libmvec(op: &Op) -> bool {
    let Op::Call(callee) = op else { return false };
    callee.is_library && IN_LIBMVEC.contains(&callee.name.strip_suffix('f').unwrap_or(&callee.name))
}

/// Whether the compiler or its run-time library makes such calls, so that the source has none to move.
fn is_implicit(name: &str) -> bool {
    ["_", "llvm.", "core::", "alloc::", "std::"].iter().any(|prefix| name.starts_with(prefix))
}

/// The host's answers, had these pointers been declared `restrict`.
struct Restricted<'a> {
    function: &'a Function,
    pointers: BTreeSet<Value>,
    host: &'a dyn Aliasing,
}

impl Restricted<'_> {
    /// The pointers that `base` may be derived from, if all are known.
    fn roots(&self, base: Value) -> Option<BTreeSet<Value>> {
        let (mut seen, mut roots, mut work) = (BTreeSet::new(), BTreeSet::new(), vec![base]);
        while let Some(value) = work.pop() {
            let inst = &self.function[value];
            match inst.op {
                _ if !seen.insert(value) => {}
                Op::Index(_) => work.push(inst.args[0]),
                Op::Select => work.extend(&inst.args[1..]),
                Op::Phi(_) => work.extend(&inst.args),
                Op::Input | Op::Alloca { .. } | Op::Load { .. } => _ = roots.insert(value),
                _ => return None,
            }
        }
        Some(roots)
    }
}

impl Aliasing for Restricted<'_> {
    fn may_alias(&self, a: Footprint, b: Footprint, scopes: &[Value]) -> bool {
        let are_apart = self
            .roots(a.base)
            .zip(self.roots(b.base))
            .is_some_and(|(a, b)| a.is_disjoint(&b) && (a.is_subset(&self.pointers) || b.is_subset(&self.pointers)));
        !are_apart && self.host.may_alias(a, b, scopes)
    }
}

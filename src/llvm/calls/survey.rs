//! Finds every mark in a module and plans its edit, changing nothing.

use super::read::{MARK, WrittenSignature, import_convention, is_private_convention};
use super::signature::Lowering;
use crate::calls::{Edit, Environment, Form, Lowered, Marked, Object, Plan, Refusal, VaPlan, refuse};
use crate::llvm::handle::{Attributes, Call, Function, Module, Value};
use lathe_abi::{Convention, Mode, Target};
use llvm_sys::core::{LLVMIsACallInst, LLVMIsAInlineAsm, LLVMIsAVAArgInst};
use rustc_hash::FxHashMap;

/// Calls to declarations whose names start with this are `va_arg`s.
const VA_ARG: &str = "c.va_arg";

/// Everything to change in one function.
pub struct Work {
    pub function: Function,
    pub signature: Option<Change>,
    pub calls: Vec<(Call, Change)>,
    pub va_args: Vec<VaArgSite>,
}

pub enum Change {
    Lower(Box<Lowering>),
    Unmark,
}

pub struct VaArgSite {
    pub instruction: Value,
    /// The operand that is the `va_list`, and the one that has `sret`.
    pub list: u32,
    pub destination: Option<u32>,
    pub plan: VaPlan,
}

impl Change {
    pub fn plan(&self) -> Option<&Plan> {
        if let Self::Lower(lowering) = self { Some(&lowering.plan) } else { None }
    }
}

/// The work for each function that needs any, or the errors.
pub fn survey(module: Module) -> Result<Vec<Work>, Vec<String>> {
    let mut survey = Survey::new(module);
    let mut all: Vec<_> = module.functions().map(|function| survey.body(function)).collect();
    for work in &mut all {
        work.signature = survey.signature(work.function);
    }
    let signatures: FxHashMap<_, _> =
        all.iter().filter_map(|work| Some((work.function, work.signature.as_ref()?))).collect();
    if survey.errors.is_empty() {
        all.iter().for_each(|work| survey.check_calls(work, &signatures));
    }
    all.retain(|work| work.signature.is_some() || !work.calls.is_empty() || !work.va_args.is_empty());
    if survey.errors.is_empty() { Ok(all) } else { Err(survey.errors) }
}

pub fn mark(attributes: impl Into<Attributes>) -> Option<String> {
    attributes.into().string(MARK)
}

fn is_declaration(function: Function) -> bool {
    function.first_instruction().is_none()
}

pub fn is_va_arg(function: Function) -> bool {
    is_declaration(function) && function.value().name().starts_with(VA_ARG)
}

/// The attributes that choose a function's target features.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Processor {
    cpu: String,
    features: String,
    soft_float: bool,
}

impl Processor {
    fn of(function: Function) -> Self {
        let read = |key| Attributes::from(function).string(key).unwrap_or_default();
        Self {
            cpu: read("target-cpu"),
            features: read("target-features"),
            soft_float: read("use-soft-float") == "true",
        }
    }

    fn enabled_features(&self, module: Module) -> Vec<String> {
        let mut enabled =
            if *self == Self::default() { Vec::new() } else { module.implied_features(&self.cpu, &self.features) };
        let listed = || self.features.split(',').map(str::trim);
        if enabled.is_empty() {
            enabled.extend(listed().filter_map(|feature| feature.strip_prefix('+')).map(str::to_owned));
        }
        if self.soft_float || listed().any(|feature| feature == "-hard-float") {
            enabled.push("soft-float".to_owned());
        }
        enabled
    }
}

struct Survey {
    module: Module,
    environment: Environment,
    targets: FxHashMap<(Processor, String), Lowered<Target>>,
    /// A declaration without features of its own is lowered as its first caller needs it.
    first_callers: FxHashMap<Function, Function>,
    errors: Vec<String>,
}

impl Survey {
    fn new(module: Module) -> Self {
        let (targets, first_callers) = Default::default();
        Self { module, environment: module.environment(), targets, first_callers, errors: Vec::new() }
    }

    fn target(&mut self, function: Function, options: String) -> Lowered<&Target> {
        let entry = self.targets.entry((Processor::of(function), options));
        let target = entry.or_insert_with_key(|(processor, options)| {
            self.environment.target(&processor.enabled_features(self.module), options)
        });
        target.as_ref().map_err(Refusal::clone)
    }

    fn note<T>(&mut self, outcome: Lowered<T>, place: impl FnOnce() -> String) -> Option<T> {
        outcome.map_err(|cause| self.errors.push(cause.within(place()).to_string())).ok()
    }

    fn lower(&mut self, written: &WrittenSignature, features_of: Function, options: String) -> Lowered<Change> {
        let module = self.module;
        let target = self.target(features_of, options)?;
        let plan = written.site(module)?.plan(target)?;
        Ok(Change::Lower(Box::new(Lowering::new(plan, written))))
    }

    fn signature(&mut self, function: Function) -> Option<Change> {
        let options = mark(function)?;
        if is_private_convention(function) || is_va_arg(function) {
            return Some(Change::Unmark);
        }
        let borrows_features = is_declaration(function) && Processor::of(function) == Processor::default();
        let features_of = self.first_callers.get(&function).copied().filter(|_| borrows_features).unwrap_or(function);
        let change = match is_intrinsic(function) {
            true => refuse("an intrinsic has no C calling convention"),
            false => self.lower(&WrittenSignature::of_function(function), features_of, options),
        };
        self.note(change, || format!("function '{}'", function.value().name()))
    }

    fn body(&mut self, function: Function) -> Work {
        let mut work = Work { function, signature: None, calls: Vec::new(), va_args: Vec::new() };
        let is_marked = mark(function).is_some();
        for instruction in function.instructions() {
            let call = instruction.as_call();
            let callee = call.and_then(Call::direct_callee);
            if callee.is_some_and(is_va_arg) || (is_marked && instruction.is(LLVMIsAVAArgInst)) {
                let site = self.va_arg(function, instruction);
                work.va_args.extend(self.note(site, || format!("va_arg in function '{}'", function.value().name())));
            } else if let Some(call) = call.filter(|&call| mark(call).is_some() || callee.and_then(mark).is_some()) {
                let change = self.call(function, call, callee);
                work.calls.extend(self.note(change, || call_place(function, call)).map(|change| (call, change)));
            }
        }
        work
    }

    fn call(&mut self, caller: Function, call: Call, callee: Option<Function>) -> Lowered<Change> {
        if call.callee().is(LLVMIsAInlineAsm) || callee.is_some_and(is_intrinsic) {
            return refuse("inline assembly and intrinsics have no C calling convention");
        }
        if let Some(callee) = callee {
            if is_private_convention(callee) {
                return Ok(Change::Unmark);
            }
            self.first_callers.entry(callee).or_insert(caller);
        }
        let options: Vec<_> = callee.and_then(mark).into_iter().chain(mark(call)).collect();
        self.lower(&WrittenSignature::of_call(call, callee), caller, options.join(","))
    }

    fn va_arg(&mut self, function: Function, instruction: Value) -> Lowered<VaArgSite> {
        let (marked, list, destination) = match instruction.as_call() {
            None => {
                let shape = self.module.shape(instruction.ty())?;
                (Marked { shape, form: Form::Value, description: None, unsigned: false }, 0, None)
            }
            Some(call) => {
                let written = WrittenSignature::of_call(call, call.direct_callee());
                let destination = written.result_argument().map(|index| index as u32);
                let count = 1 + usize::from(destination.is_some());
                let list = u32::from(destination == Some(0));
                let takes_list = written.arguments.len() == count && written.arguments[list as usize].ty.is_pointer();
                match written.marked_result(self.module)? {
                    Some(result) if takes_list && instruction.is(LLVMIsACallInst) && !call.is_musttail() => {
                        (result, list, destination)
                    }
                    _ => {
                        return refuse(format!(
                            "{VA_ARG} needs a plain `call` with a pointer to the list, and a result or `sret`"
                        ));
                    }
                }
            }
        };
        let convention = import_convention(function.convention()).unwrap_or(Convention::C);
        let options: Vec<_> = mark(function).into_iter().chain(instruction.as_call().and_then(mark)).collect();
        let plan = VaPlan::new(&marked, self.target(function, options.join(","))?, convention)?;
        Ok(VaArgSite { instruction, list, destination, plan })
    }

    /// Checks what needs the plans of both ends of a call.
    fn check_calls(&mut self, work: &Work, signatures: &FxHashMap<Function, &Change>) {
        let own = work.signature.as_ref().and_then(Change::plan);
        let plans: FxHashMap<_, _> =
            work.calls.iter().filter_map(|(call, change)| Some((call.value(), change.plan()?))).collect();
        if own.is_none() && plans.is_empty() {
            return;
        }
        for call in work.function.instructions().filter_map(Value::as_call) {
            let plan = plans.get(&call.value()).copied();
            let callee = call
                .direct_callee()
                .filter(|&callee| !is_declaration(callee) && callee.prototype().ty == call.prototype().ty);
            let theirs = callee.and_then(|callee| signatures.get(&callee)?.plan());
            let outcome = match (plan, theirs) {
                (Some(plan), Some(theirs)) if !plan.agrees_with(theirs) => refuse(
                    "the call and the definition pass a value differently; their descriptions, options or target features differ",
                ),
                _ if call.is_musttail() => check_musttail(work.function, own, call, plan),
                _ => Ok(()),
            };
            self.note(outcome, || call_place(work.function, call));
        }
    }
}

fn is_intrinsic(function: Function) -> bool {
    function.value().name().starts_with("llvm.")
}

fn call_place(caller: Function, call: Call) -> String {
    let callee = call
        .direct_callee()
        .map_or("indirect call".to_owned(), |callee| format!("call to '{}'", callee.value().name()));
    format!("{callee} in function '{}'", caller.value().name())
}

/// A `musttail` call reuses its caller's frame and hands on its result untouched.
fn check_musttail(caller: Function, own: Option<&Plan>, call: Call, plan: Option<&Plan>) -> Lowered<()> {
    let (Some(own), Some(plan)) = (own, plan) else {
        let changes = |plan: &Plan| !plan.keeps_type() || plan.parameters.iter().any(|p| p.flags.in_register);
        return if own.or(plan).is_some_and(changes) {
            refuse("`musttail` needs both the function and the call marked")
        } else {
            Ok(())
        };
    };
    if !plan.agrees_with(own) {
        return refuse("`musttail` needs the function and the call to pass every value in the same way");
    }
    let arguments = call.arguments();
    if plan.result_argument.is_some_and(|index| arguments[index] != caller.parameters()[index]) {
        return refuse("`musttail` must pass on the function's own `sret` pointer");
    }
    let outlives_frame = |(index, edit): (usize, &Edit)| match edit.object() {
        Some(object) if object.layout.is_nontrivial() => true,
        Some(object) if object.mode == Mode::Reference => {
            plan.parameters[..plan.fixed].iter().any(|p| p.source() == Some(index))
        }
        Some(object) => !matches!(object.mode, Mode::Borrowed { .. }),
        None => true,
    };
    let realigned = |object: &Object| matches!(object.form, Form::Memory { align } if align > object.layout.align());
    if !plan.arguments.iter().enumerate().all(outlives_frame)
        || own.result.object().is_some_and(|o| o.travels_by_address() && realigned(o))
    {
        return refuse("`musttail` cannot pass a pointer to a copy in the caller's frame");
    }
    Ok(())
}

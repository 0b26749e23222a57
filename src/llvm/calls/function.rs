//! Rewrites one function: its signature, how it receives its arguments, its calls and its returns.

use super::builder::{Address, Builder};
use super::read::WrittenSignature;
use super::signature::Lowering;
use super::survey::{Change, Work};
use super::transfer::Transfers;
use super::{call, va_arg};
use crate::calls::{Carries, Edit, Form, Object, Plan};
use crate::llvm::handle::{Attributes, Call, Function, Module, Value};
use lathe_abi::Mode;
use llvm_sys::core::LLVMIsAReturnInst;

pub fn rewrite(module: Module, Work { mut function, signature, calls, va_args }: Work) {
    let mut transfers = Transfers::default();
    let mut result = None;
    match &signature {
        Some(Change::Lower(lowering)) => (function, result) = retype(module, function, lowering, &mut transfers),
        Some(Change::Unmark) => WrittenSignature::of_function(function).remove_marks(),
        None => {}
    }
    let plans = signature.iter().chain(calls.iter().map(|(_, change)| change)).filter_map(Change::plan);
    if plans.flat_map(Plan::objects).any(|object| !object.pieces().is_empty() && object.layout.size() > 32) {
        // With this the x86 backend might split a 512-bit piece that the front end never saw.
        Attributes::from(function).remove_string("min-legal-vector-width");
    }
    let returns = plain_returns(function);
    let builder = |position| Builder::before(module, function, position);
    for site in &va_args {
        va_arg::expand(builder(site.instruction), site, &mut transfers);
        // The arguments are reached through pointers in the list, which is more than `argmem`.
        Attributes::from(function).remove(&["memory"]);
    }
    for (call, change) in calls {
        match change {
            Change::Lower(lowering) => call::rewrite(builder(call.value()), function, call, &lowering, &mut transfers),
            Change::Unmark => WrittenSignature::of_call(call, None).remove_marks(),
        }
    }
    if let (Some(Change::Lower(lowering)), Some(result)) = (&signature, result) {
        returns.into_iter().for_each(|old| result.deliver(builder(old), lowering, &mut transfers));
    }
    transfers.finish();
}

/// The returns that no `musttail` call precedes. Those are rewritten with their call.
fn plain_returns(function: Function) -> Vec<Value> {
    let mut after_musttail = false;
    let is_plain = |instruction: &Value| {
        after_musttail |= instruction.as_call().is_some_and(Call::is_musttail);
        instruction.is(LLVMIsAReturnInst) && !std::mem::take(&mut after_musttail)
    };
    function.instructions().filter(is_plain).collect()
}

/// Replaces `old` with a function of the lowered type whose body starts by rebuilding the old parameters.
fn retype(
    module: Module,
    old: Function,
    lowering: &Lowering,
    transfers: &mut Transfers,
) -> (Function, Option<ResultPlaces>) {
    let new = old.retype(lowering.function_type(module));
    new.set_convention(lowering.convention);
    lowering.set_attributes(module, old.into(), new.into());
    if !lowering.plan.keeps_type() {
        new.value().drop_metadata(&["callback"]);
    }
    // A naked function has no frame, and may not use its parameters.
    let start = new.first_instruction().filter(|_| !Attributes::from(new).has("naked"));
    let result =
        start.and_then(|start| receive_all(&Builder::before(module, new, start), old, new, lowering, transfers));
    if lowering.plan.objects().any(|object| object.form != Form::Value) {
        // What the body knew as its caller's memory may now be a slot of its own.
        new.instructions().filter_map(Value::as_call).for_each(Call::drop_tail);
    }
    old.erase();
    (new, result)
}

fn receive_all(
    builder: &Builder,
    old: Function,
    new: Function,
    lowering: &Lowering,
    transfers: &mut Transfers,
) -> Option<ResultPlaces> {
    let plan = &lowering.plan;
    let (old_parameters, new_parameters) = (old.parameters(), new.parameters());
    for ((&old, edit), incoming) in old_parameters.iter().zip(&plan.arguments).zip(lowering.group(&new_parameters)) {
        match (edit, incoming.as_slice()) {
            // The old `sret` pointer.
            (Edit::Keep, []) => {}
            (Edit::Keep, [new, ..]) => substitute(old, *new),
            (Edit::Split, _) => substitute(old, builder.aggregate(old.ty(), incoming)),
            (Edit::Convert(object), _) => receive(builder, object, old, &incoming, transfers),
        }
    }
    let object = plan.result.object()?;
    let outgoing = result_address(new, lowering).map(|pointer| Address { pointer, align: object.layout.align() });
    let local = plan.result_argument.and_then(|index| {
        let usable =
            outgoing.filter(|outgoing| outgoing.align >= object.needed_align() || object.layout.is_nontrivial());
        let place = usable.unwrap_or_else(|| builder.object_slot(object));
        let old = old_parameters[index];
        substitute(old, builder.cast_pointer(place.pointer, old.ty()));
        usable.is_none().then_some(place.pointer)
    });
    Some(ResultPlaces { outgoing, local })
}

/// The `sret` parameter of a lowered function.
pub fn result_address(function: Function, lowering: &Lowering) -> Option<Value> {
    let position = lowering.plan.parameters.iter().position(|parameter| parameter.carries == Carries::ResultAddress)?;
    Some(function.parameters()[position])
}

fn substitute(old: Value, new: Value) {
    new.take_name(old);
    old.replace_with(new);
}

fn receive(builder: &Builder, object: &Object, old: Value, incoming: &[Value], transfers: &mut Transfers) {
    let arrived = object.travels_by_address().then(|| Address { pointer: incoming[0], align: object.passed_align() });
    let serves_as_variable = |arrived: &Address| {
        object.layout.is_nontrivial()
            || (arrived.align >= object.needed_align() && !matches!(object.mode, Mode::Borrowed { .. }))
    };
    let place =
        arrived.filter(|arrived| object.form == Form::Value || serves_as_variable(arrived)).unwrap_or_else(|| {
            let slot = builder.object_slot(object);
            match arrived {
                Some(arrived) => builder.copy(arrived, slot, object.layout.size()),
                None => builder.store_pieces(object, incoming, slot),
            }
            slot
        });
    match object.form {
        Form::Value => transfers.replace(builder, object, old, place, &old.users().collect::<Vec<_>>()),
        Form::Memory { .. } => substitute(old, builder.cast_pointer(place.pointer, old.ty())),
    }
}

/// Where a converted result is built, and where it must go.
#[derive(Clone, Copy)]
struct ResultPlaces {
    /// The caller's memory, if the ABI returns through a pointer.
    outgoing: Option<Address>,
    /// The slot that stands in for the front end's `sret` pointer, if the caller's memory cannot.
    local: Option<Value>,
}

impl ResultPlaces {
    /// Rewrites the `ret` at the builder's position.
    fn deliver(self, builder: Builder, lowering: &Lowering, transfers: &mut Transfers) {
        let object = lowering.plan.result.object().expect("the result is converted");
        let pieces = match (self.local.or(builder.position().operand(0)), self.outgoing) {
            (None, _) => Vec::new(),
            (Some(value), None) => transfers.pieces(&builder, object, value),
            (Some(value), Some(outgoing)) => {
                transfers.write(&builder, object, value, outgoing, |_| {});
                Vec::new()
            }
        };
        let returned = match pieces[..] {
            [] => None,
            [piece] => Some(piece),
            _ => Some(builder.aggregate(lowering.return_type(builder.module), pieces)),
        };
        builder.replace_return(returned);
    }
}

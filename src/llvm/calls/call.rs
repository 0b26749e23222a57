//! Rewrites one call or invoke.

use super::builder::{Address, Builder};
use super::function::result_address;
use super::signature::Lowering;
use super::transfer::Transfers;
use crate::calls::{Carries, Edit, Form, Object, Parameter};
use crate::llvm::handle::{Call, Function, Value};
use lathe_abi::Mode;
use llvm_sys::core::LLVMIsAInvokeInst;

/// Metadata that describes the result of a call, or its arguments by position.
const ABOUT_OLD_TYPE: &[&str] = &["range", "fpmath", "tbaa", "alias.scope", "noalias", "callback"];

/// The builder is just before the call, which is in the already lowered function `caller`.
pub fn rewrite(builder: Builder, caller: Function, old: Call, lowering: &Lowering, transfers: &mut Transfers) {
    let mut site = CallSite { builder, old, lowering, transfers, slots: Vec::new() };
    let result_place = if old.is_musttail() { None } else { site.result_place() };
    let result_pointer =
        if old.is_musttail() { result_address(caller, lowering) } else { result_place.map(|place| place.pointer) };
    let mut arguments = site.arguments(result_pointer);
    if old.is_musttail() {
        site.reuse_incoming_copies(caller, &mut arguments);
    }
    let module = site.builder.module;
    let converts_result = lowering.plan.result.object().is_some();
    let follows = match old.value().is(LLVMIsAInvokeInst) {
        true => (converts_result || !site.slots.is_empty()).then(|| old.split_normal_edge()),
        false => old.value().next(),
    };

    let new = old.retype(lowering.function_type(module), &arguments);
    new.set_convention(lowering.convention);
    lowering.set_attributes(module, old.into(), new.into());
    if !lowering.plan.keeps_type() {
        new.value().drop_metadata(ABOUT_OLD_TYPE);
    }
    if lowering.plan.objects().any(Object::travels_by_address) {
        new.drop_tail();
    }
    if !converts_result && !old.value().ty().is_void() {
        new.value().take_name(old.value());
        old.value().replace_with(new.value());
    }
    match follows {
        Some(ret) if old.is_musttail() => {
            site.builder.at(ret).replace_return(Some(new.value()).filter(|new| !new.ty().is_void()))
        }
        Some(next) => site.finish(next, new.value(), result_place),
        None => {}
    }
    old.value().erase();
}

struct CallSite<'a> {
    builder: Builder,
    old: Call,
    lowering: &'a Lowering,
    transfers: &'a mut Transfers,
    /// The stack slots that live for this call only.
    slots: Vec<Address>,
}

impl CallSite<'_> {
    /// The front end's `sret` pointer.
    fn destination(&self, object: &Object) -> Option<Address> {
        let Form::Memory { align } = object.form else { return None };
        Some(Address { pointer: self.old.arguments()[self.lowering.plan.result_argument?], align })
    }

    /// The memory in which a converted result arrives, or is put together.
    fn result_place(&mut self) -> Option<Address> {
        let object = self.lowering.plan.result.object()?;
        let usable = |place: &Address| {
            let suits = place.align >= object.layout.align() && self.is_stack_pointer(place.pointer);
            object.travels_by_address() && (suits || object.layout.is_nontrivial())
        };
        self.destination(object).filter(usable).or_else(|| {
            let slot = self.builder.object_slot(object);
            self.builder.start_lifetime(slot);
            self.slots.push(slot);
            Some(slot)
        })
    }

    fn arguments(&mut self, result_pointer: Option<Value>) -> Vec<Value> {
        let lowering = self.lowering;
        let converted = self
            .old
            .arguments()
            .into_iter()
            .zip(&lowering.plan.arguments)
            .map(|(old, edit)| self.convert(old, edit).into_iter());
        let mut converted: Vec<_> = converted.collect();
        let builder = &self.builder;
        let argument = |parameter: &Parameter| {
            let ty = lowering.parameter_type(builder.module, &parameter.carries);
            let value = parameter.source().map_or(result_pointer, |index| converted[index].next());
            match (&parameter.carries, value) {
                (Carries::Padding(_), _) => ty.undefined(),
                (Carries::Address(_) | Carries::ResultAddress, Some(pointer)) => builder.cast_pointer(pointer, ty),
                (_, value) => value.expect("each parameter has a value"),
            }
        };
        lowering.plan.parameters.iter().map(argument).collect()
    }

    /// The new arguments that carry one old one.
    fn convert(&mut self, old: Value, edit: &Edit) -> Vec<Value> {
        match edit {
            Edit::Keep => vec![old],
            Edit::Split => vec![self.builder.extract(old, 0), self.builder.extract(old, 1)],
            Edit::Convert(object) if !object.travels_by_address() => self.transfers.pieces(&self.builder, object, old),
            Edit::Convert(object) if self.is_passed_in_place(object, old) => vec![old],
            Edit::Convert(object) => {
                let slot = self.builder.object_slot(object);
                self.transfers.write(&self.builder, object, old, slot, |builder| builder.start_lifetime(slot));
                self.slots.push(slot);
                vec![slot.pointer]
            }
        }
    }

    /// A GPU's stack has an address space of its own, into which no other pointer can be cast.
    fn is_stack_pointer(&self, pointer: Value) -> bool {
        let module = self.builder.module;
        pointer.ty() == module.pointer(module.stack_space())
    }

    /// Whether the front end's own pointer can be passed: the backend copies what it points to, or nobody may.
    fn is_passed_in_place(&self, object: &Object, pointer: Value) -> bool {
        let backend_copies = match (object.form, &object.mode) {
            (Form::Memory { align }, Mode::Stack { align: needed }) => {
                align >= *needed && self.is_stack_pointer(pointer)
            }
            _ => false,
        };
        backend_copies || object.layout.is_nontrivial()
    }

    /// A `musttail` call ends the frame, so its copies move into those that the caller was given.
    /// All were staged first, since one may be made from another.
    fn reuse_incoming_copies(&self, caller: Function, arguments: &mut [Value]) {
        let plan = &self.lowering.plan;
        for ((parameter, argument), incoming) in plan.parameters.iter().zip(arguments).zip(caller.parameters()) {
            let object = parameter.source().and_then(|index| plan.arguments[index].object());
            if let Some(object) =
                object.filter(|object| object.mode == Mode::Reference && !object.layout.is_nontrivial())
            {
                let at = |pointer| Address { pointer, align: object.layout.align() };
                self.builder.copy(at(*argument), at(incoming), object.layout.size());
                *argument = incoming;
            }
        }
    }

    /// Hands the result to the front end and frees the call's slots, before the instruction `next`.
    fn finish(&mut self, next: Value, returned: Value, result_place: Option<Address>) {
        let mut end = next;
        if let Some((object, place)) = self.lowering.plan.result.object().zip(result_place) {
            let builder = self.builder.at(next);
            let pieces = match object.pieces().len() as u32 {
                1 => vec![returned],
                count => (0..count).map(|index| builder.extract(returned, index)).collect(),
            };
            builder.store_pieces(object, &pieces, place);
            match self.destination(object) {
                Some(destination) if destination.pointer == place.pointer => {}
                Some(destination) => builder.copy(place, destination, object.layout.size()),
                None => {
                    end = next.as_plain_store_of(self.old.value()).and_then(|_| next.next()).unwrap_or(next);
                    self.transfers.replace(&builder, object, self.old.value(), place, &[next]);
                }
            }
        }
        self.slots.iter().for_each(|&slot| self.builder.at(end).end_lifetime(slot));
    }
}

//! Moves a C object between the front end's form and the ABI's, through a stack slot that the optimizer removes.

use super::builder::{Address, Builder};
use crate::calls::{Form, Object, Shape, ShapeKind};
use crate::llvm::handle::{Type, Value};
use itertools::Itertools;
use lathe_abi::{Piece, Repr};
use llvm_sys::core::{LLVMIsAAddrSpaceCastInst, LLVMIsAAllocaInst, LLVMIsAGetElementPtrInst};
use rustc_hash::FxHashSet;

/// Larger objects go to the stack on every target, so their registers are not worth guarding field by field.
const LARGEST_GUARDED: u64 = 256;

/// The conversions in one function.
#[derive(Default)]
pub struct Transfers {
    /// The slots that hold what arrived from the other side of a call.
    received: FxHashSet<Value>,
    /// Loads of whole objects, ours or the front end's, that may turn out to be unneeded.
    loads: Vec<Value>,
    /// Stores that copies have replaced.
    stores: Vec<Value>,
}

/// The bytes that a scalar is widened to in memory, if it does not fill them.
fn storage_size(object: &Object) -> Option<u64> {
    matches!(object.shape.kind, ShapeKind::Int(bits) if u64::from(bits) != object.layout.size() * 8)
        .then(|| object.layout.size())
}

impl Builder {
    /// A slot with room for the object in every form.
    pub fn object_slot(&self, object: &Object) -> Address {
        let pieces = object.pieces().iter().map(|piece| (piece.offset, self.module.export(&piece.repr)));
        let (mut size, mut align) =
            (object.layout.size().max(object.shape.size), object.needed_align().max(object.passed_align()));
        for (offset, ty) in pieces {
            size = size.max(offset + self.module.size_of(ty));
            align = align.max(self.module.align_of(ty));
        }
        self.stack_slot(size, align)
    }

    /// The type that holds a piece in memory. LLVM defines no layout for an integer that ends inside a byte.
    fn piece_storage(&self, object: &Object, piece: &Piece) -> Type {
        let ty = self.module.export(&piece.repr);
        match piece.repr {
            Repr::Int(_) if object.is_bit_int() && object.pieces().len() == 1 => self.module.int(object.layout.size()),
            Repr::Int(bits) if bits % 8 != 0 => self.module.int(self.module.size_of(ty)),
            _ => ty,
        }
    }

    pub fn load_pieces(&self, object: &Object, from: Address) -> Vec<Value> {
        let load = |piece: &Piece| {
            let stored = self.load(self.piece_storage(object, piece), self.offset(from, piece.offset));
            self.resize(stored, self.module.export(&piece.repr), false)
        };
        object.pieces().iter().map(load).collect()
    }

    pub fn store_pieces(&self, object: &Object, values: &[Value], to: Address) {
        for (piece, &value) in object.pieces().iter().zip(values) {
            self.store(
                self.resize(value, self.piece_storage(object, piece), object.is_signed()),
                self.offset(to, piece.offset),
            );
        }
    }

    /// Stores a value with each `i1` as a whole byte, which a plain store does not promise.
    fn store_bytes(&self, value: Value, shape: &Shape, to: Address) {
        match shape.kind {
            _ if !shape.contains(Shape::is_bit) => self.store(value, to),
            ShapeKind::Int(_) => self.store(self.resize(value, self.module.int(1), false), to),
            _ => (0..)
                .zip(shape.parts())
                .for_each(|(i, (at, part))| self.store_bytes(self.extract(value, i), part, self.offset(to, at))),
        }
    }

    fn load_bytes(&self, ty: Type, shape: &Shape, from: Address) -> Value {
        let part = |(index, (at, part))| self.load_bytes(self.module.part_type(ty, index), part, self.offset(from, at));
        match shape.kind {
            _ if !shape.contains(Shape::is_bit) => self.load(ty, from),
            ShapeKind::Int(_) => self.resize(self.load(self.module.int(1), from), ty, false),
            _ => self.aggregate(ty, (0..).zip(shape.parts()).map(part)),
        }
    }

    /// Keeps one poison field, or poison padding, from spoiling the rest of its register.
    fn guard(&self, object: &Object, slot: Address) {
        let shapes = object
            .pieces()
            .iter()
            .filter_map(|p| Some((p.offset, self.module.shape(self.piece_storage(object, p)).ok()?)));
        let shapes: Vec<_> = shapes.collect();
        let lanes: Vec<_> = shapes.iter().flat_map(|(at, shape)| shape.leaves(*at)).map(|(bytes, _)| bytes).collect();
        let runs = object.runs();
        let fields_in = |lane| runs.iter().filter(|run| run.is_data && overlap(&run.bytes, lane)).count();
        for run in &runs {
            let (address, ty) =
                (|| self.offset(slot, run.bytes.start), self.module.int(run.bytes.end - run.bytes.start));
            match lanes.iter().filter(|lane| overlap(&run.bytes, lane)).map(fields_in).max() {
                Some(1..) if !run.is_data => self.store(ty.undefined(), address()),
                Some(2..) => self.store(self.freeze(self.load(ty, address())), address()),
                _ => {}
            }
        }
    }
}

fn overlap(a: &std::ops::Range<u64>, b: &std::ops::Range<u64>) -> bool {
    a.start < b.end && b.start < a.end
}

impl Transfers {
    /// Writes the front end's `value` to memory. `prepare` runs just before, wherever that is.
    pub fn write(
        &mut self,
        builder: &Builder,
        object: &Object,
        value: Value,
        to: Address,
        prepare: impl FnOnce(&Builder),
    ) {
        // Copying where the value was loaded gives the same code as C does. In another block, one
        // copy might have to serve a call that runs many times and changes it.
        let load = value
            .as_plain_load()
            .filter(|_| object.shape.is_aggregate() && value.block() == builder.position().block());
        let source = match (object.form, load) {
            (Form::Memory { align }, _) => Some((builder.position(), Address { pointer: value, align })),
            (Form::Value, Some(load)) => {
                self.loads.push(value);
                Some((value, load.into()))
            }
            (Form::Value, None) => None,
        };
        let builder = builder.at(source.map_or(builder.position(), |(position, _)| position));
        prepare(&builder);
        match (source, storage_size(object)) {
            (Some((_, from)), _) => builder.copy(from, to, object.layout.size()),
            (None, Some(size)) => {
                builder.store(builder.resize(value, builder.module.int(size), object.is_signed()), to)
            }
            (None, None) => builder.store_bytes(value, &object.shape, to),
        }
        if object.layout.size() <= LARGEST_GUARDED && source.is_none_or(|(_, from)| self.may_hold_poison(from)) {
            builder.guard(object, to);
        }
    }

    /// Memory outside the frame holds C objects, and is read as C reads it.
    fn may_hold_poison(&self, address: Address) -> bool {
        let origin = address.pointer.origin(&[LLVMIsAGetElementPtrInst, LLVMIsAAddrSpaceCastInst]);
        origin.is(LLVMIsAAllocaInst) && !self.received.contains(&origin)
    }

    /// The front end's `value` as the ABI's pieces.
    pub fn pieces(&mut self, builder: &Builder, object: &Object, value: Value) -> Vec<Value> {
        if object.pieces().is_empty() {
            return Vec::new();
        }
        let slot = builder.object_slot(object);
        self.write(builder, object, value, slot, |builder| builder.start_lifetime(slot));
        let pieces = builder.load_pieces(object, slot);
        builder.end_lifetime(slot);
        pieces
    }

    /// Replaces the SSA value `old` with the object at `from`. The instructions in `stores` run
    /// while that memory still holds it; those that only store `old` become copies.
    pub fn replace(&mut self, builder: &Builder, object: &Object, old: Value, from: Address, stores: &[Value]) {
        self.received.insert(from.pointer);
        let new = match storage_size(object) {
            Some(size) => builder.resize(builder.load(builder.module.int(size), from), old.ty(), false),
            None => builder.load_bytes(old.ty(), &object.shape, from),
        };
        new.take_name(old);
        old.replace_with(new);
        for &store in stores.iter().filter(|_| object.shape.is_aggregate()) {
            if let Some(to) = store.as_plain_store_of(new) {
                builder.at(store).copy(from, to.into(), object.layout.size());
                self.stores.push(store);
                self.loads.extend(new.as_plain_load().map(|_| new));
            }
        }
    }

    /// Erases the loads and stores that copies have replaced. Until now they could serve as positions.
    pub fn finish(self) {
        self.stores.into_iter().for_each(Value::erase);
        self.loads.into_iter().unique().filter(|load| !load.is_used()).for_each(Value::erase);
    }
}

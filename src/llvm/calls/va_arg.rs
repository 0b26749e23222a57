//! Expands `va_arg`. Choices between registers and the stack are `select`s, so control flow stays as it is.

use super::builder::{Address, Builder};
use super::survey::VaArgSite;
use super::transfer::Transfers;
use crate::calls::Form;
use crate::ir::{BinOp, CastOp, IntPred};
use crate::llvm::handle::Value;
use lathe_abi::{Bank, Content, Float, Part, Repr, Scalar, Slot, Type, VaSource};

/// The builder is just before the site's instruction.
pub fn expand(builder: Builder, site: &VaArgSite, transfers: &mut Transfers) {
    let (object, fetch) = (&site.plan.object, &site.plan.fetch);
    let operand = |index| site.instruction.operand(index).expect("the survey found this operand");
    let module = builder.module;
    let pointer_size = module.size_of(module.pointer(0));
    let list = List {
        builder: &builder,
        start: Address { pointer: operand(site.list), align: module.align_of(module.pointer(0)) },
        pointer_size,
    };
    let parts = match &fetch.source {
        VaSource::Nothing => Vec::new(),
        VaSource::Stack(slot) => list.on_stack(slot),
        VaSource::Registers(banks, slot) => list.in_registers(banks, slot),
        VaSource::Window(slot) => list.in_window(slot),
        VaSource::Indexed(slot) => list.by_index(slot),
    };

    let destination = match (object.form, site.destination) {
        (Form::Memory { align }, Some(index)) => Address { pointer: operand(index), align },
        _ => builder.object_slot(object),
    };
    for (from, part) in parts {
        match (fetch.content, &object.ty) {
            (Content::Pointer, _) => {
                let copy = Address {
                    pointer: builder.load(module.pointer(0), from),
                    align: object.layout.align().min(pointer_size),
                };
                builder.copy(copy, destination, object.layout.size());
            }
            (Content::Double, &Type::Scalar(Scalar::Float(format))) => {
                let wide = builder.load(module.export(&Repr::Float(Float::Double)), from);
                builder.store(builder.cast(CastOp::FpTrunc, wide, module.export(&Repr::Float(format))), destination);
            }
            _ => builder.copy(from, builder.offset(destination, part.to), part.size),
        }
    }
    if object.form == Form::Value {
        transfers.replace(
            &builder,
            object,
            site.instruction,
            destination,
            &site.instruction.users().collect::<Vec<_>>(),
        );
    }
    site.instruction.erase();
}

/// A `va_list`. Each way of reading it advances it, and gives the parts with their addresses.
struct List<'a> {
    builder: &'a Builder,
    start: Address,
    pointer_size: u64,
}

type Found = Vec<(Address, Part)>;

impl List<'_> {
    fn field(&self, offset: u64) -> Address {
        self.builder.offset(self.start, offset)
    }

    fn pointer_at(&self, offset: u64) -> Value {
        self.builder.load(self.builder.module.pointer(0), self.field(offset))
    }

    fn plus(&self, value: Value, amount: u64) -> Value {
        self.builder.binary(BinOp::Add, value, self.builder.constant(value.ty(), amount as i64))
    }

    fn round_up(&self, value: Value, multiple: u64) -> Value {
        if multiple == 1 {
            return value;
        }
        self.builder.binary(
            BinOp::And,
            self.plus(value, multiple - 1),
            self.builder.constant(value.ty(), -(multiple as i64)),
        )
    }

    fn at_most(&self, value: Value, limit: i64) -> Value {
        self.builder.compare(IntPred::Sle, value, self.builder.constant(value.ty(), limit))
    }

    /// Where the slot starts and ends, if it is the next after `cursor`.
    fn span(&self, cursor: Value, slot: &Slot) -> (Address, Value) {
        let pointer = if slot.align > slot.unit { self.builder.align_up(cursor, slot.align) } else { cursor };
        let start = Address { pointer, align: slot.align };
        (start, self.builder.offset(start, slot.size).pointer)
    }

    fn parts(&self, start: Address, slot: &Slot) -> Found {
        slot.parts.iter().map(|&part| (self.builder.offset(start, part.from), part)).collect()
    }

    fn choose(&self, condition: Value, then: Address, otherwise: Address) -> Address {
        Address {
            pointer: self.builder.select(condition, then.pointer, otherwise.pointer),
            align: then.align.min(otherwise.align),
        }
    }

    fn on_stack(&self, slot: &Slot) -> Found {
        let (start, end) = self.span(self.pointer_at(slot.cursor), slot);
        self.builder.store(end, self.field(slot.cursor));
        self.parts(start, slot)
    }

    fn in_registers(&self, banks: &[Bank], slot: &Slot) -> Found {
        let builder = self.builder;
        let read = |bank: &Bank| builder.load(builder.module.int(bank.counter_size), self.field(bank.counter));
        let counters: Vec<_> = banks.iter().map(|bank| self.round_up(read(bank), bank.round)).collect();
        let each_fits = banks.iter().zip(&counters).map(|(bank, &counter)| self.at_most(counter, bank.last));
        let Some(fits) = each_fits.reduce(|all, one| builder.binary(BinOp::And, all, one)) else {
            return self.on_stack(slot);
        };

        let cursor = self.pointer_at(slot.cursor);
        let (stacked, end) = self.span(cursor, slot);
        builder.store(builder.select(fits, cursor, end), self.field(slot.cursor));
        let stacked = builder.offset(stacked, slot.parts[0].from);

        let mut found = Vec::new();
        for (bank, counter) in banks.iter().zip(counters) {
            let unused = bank.exhausted.map_or(counter, |exhausted| builder.constant(counter.ty(), exhausted));
            builder.store(builder.select(fits, self.plus(counter, bank.step), unused), self.field(bank.counter));
            let area = self.pointer_at(bank.area);
            let index = builder.resize(counter, builder.index_type(area), true);
            let offset = builder.binary(BinOp::Mul, index, builder.constant(index.ty(), bank.scale as i64));
            let saved = Address { pointer: builder.advance(area, offset), align: slot.unit };
            let place = |part: &Part| {
                self.choose(fits, builder.offset(saved, bank.bias + part.from), builder.offset(stacked, part.to))
            };
            found.extend(bank.parts.iter().map(|part| (place(part), *part)));
        }
        found
    }

    fn in_window(&self, slot: &Slot) -> Found {
        let builder = self.builder;
        let (next, limit, overflow) = (0, self.pointer_size, 2 * self.pointer_size);
        let (saved, saved_end) = self.span(self.pointer_at(next), slot);
        let cursor = self.pointer_at(overflow);
        let (stacked, stacked_end) = self.span(cursor, slot);
        let fits = builder.compare(IntPred::Ule, saved_end, self.pointer_at(limit));
        builder.store(builder.select(fits, saved_end, stacked_end), self.field(next));
        builder.store(builder.select(fits, cursor, stacked_end), self.field(overflow));
        self.parts(self.choose(fits, saved, stacked), slot)
    }

    fn by_index(&self, slot: &Slot) -> Found {
        const REGISTER_BYTES: i64 = 24;
        const FIRST_STACK_INDEX: i64 = 32;
        let builder = self.builder;
        let index = self.round_up(builder.load(builder.module.int(4), self.field(slot.cursor)), slot.align);
        let fits = self.at_most(self.plus(index, slot.size), REGISTER_BYTES);
        let first = builder.constant(index.ty(), FIRST_STACK_INDEX);
        let stack_index = builder.select(self.at_most(index, FIRST_STACK_INDEX), first, index);
        let index = builder.select(fits, index, stack_index);
        builder.store(self.plus(index, slot.size), self.field(slot.cursor));
        let area = builder.select(fits, self.pointer_at(self.pointer_size), self.pointer_at(0));
        self.parts(Address { pointer: builder.advance(area, index), align: slot.unit }, slot)
    }
}

//! Writes fragments into the host's function.

use super::constants::Context;
use super::handle::{self, Attributes, Builder, Location, block_before, terminator};
use super::{ffi, import::ValueMap};
use crate::ir::{Block, Dominators, Flags, Function, Inst, Int, Intrinsic, Marker, MaskedOp, Op, Sign, Type, Value};
use cranelift_entity::SecondaryMap;
use inkwell::{InlineAsmDialect, module::Linkage, values::FastMathFlags};

/// Changes one function. The picture of it in `host` stays as it was imported.
pub struct Editor<'a> {
    pub context: Context,
    pub host: &'a Function,
    pub map: &'a mut ValueMap,
    pub builder: Builder,
}

/// What the values and blocks of one fragment became.
#[derive(Default)]
pub struct Emitted {
    pub values: SecondaryMap<Value, Option<handle::Value>>,
    starts: SecondaryMap<Block, Option<handle::Block>>,
    ends: SecondaryMap<Block, Option<handle::Block>>,
}

impl<'a> Editor<'a> {
    pub fn new(context: Context, host: &'a Function, map: &'a mut ValueMap) -> Self {
        Self { context, host, builder: Builder::at_end_of(map.blocks[host.entry()]), map }
    }

    /// Runs `fragment` just before the host instruction `before`, and gives its results.
    /// The block that held `before` keeps its identity as a target, but may end earlier.
    pub fn splice(&mut self, fragment: &Function, before: Value) -> Vec<handle::Value> {
        let (before, mut results) = (self.host_value(before), Vec::new());
        let (head, tail) = open_before(before);
        self.emit(fragment, head, tail, before.location(), |editor, _, _, args| {
            results = args.to_vec();
            editor.builder.jump(tail)
        });
        results
    }

    /// Emits `fragment` at the end of the unfinished block `head`, with its other blocks before `next`.
    /// `special` emits the instructions that connect it to its surroundings, such as `Return`.
    pub fn emit(
        &mut self,
        fragment: &Function,
        head: handle::Block,
        next: handle::Block,
        location: Option<Location>,
        mut special: impl FnMut(&mut Self, &Emitted, Value, &[handle::Value]) -> handle::Value,
    ) {
        if fragment.values.values().any(|inst| matches!(inst.op, Op::FCmp(_))) {
            self.keep_signs_of_zeros();
        }
        let order = Dominators::new(fragment).order().to_vec();
        let mut emitted = Emitted::default();
        for &block in &order {
            emitted.starts[block] = Some(if block == fragment.entry() { head } else { block_before(next, "lathe") });
        }
        for &block in &order {
            self.builder.go_to_end(emitted.start(block));
            for &value in &fragment[block].insts {
                let inst = &fragment[value];
                self.builder.locate(inst.origin.and_then(|origin| self.map.values[origin]?.location()).or(location));
                let used = if matches!(inst.op, Op::Phi(_)) { &[][..] } else { &inst.args[..] };
                let args: Vec<_> = used.iter().map(|&arg| self.operand(fragment, &mut emitted, arg)).collect();
                emitted.values[value] = Some(match inst.op {
                    Op::Jump | Op::Branch => self.jump(fragment, block, &emitted, &args),
                    Op::Return | Op::Finish | Op::ScalarRest | Op::ScalarRun | Op::ScalarStart | Op::Result(_) => {
                        special(self, &emitted, value, &args)
                    }
                    Op::CpuLevel | Op::DetectCpu | Op::Version(_) => special(self, &emitted, value, &args),
                    _ => self.instruction(inst, &args),
                });
            }
            emitted.ends[block] = Some(self.builder.block());
        }
        for phi in order.iter().flat_map(|&block| fragment.phis(block)) {
            for (from, value) in fragment.incoming(phi) {
                if let Some(from) = emitted.ends[from] {
                    let value = self.operand(fragment, &mut emitted, value);
                    emitted.values[phi].expect("all phis are emitted").phi().add(from, value);
                }
            }
        }
    }

    /// In a function that is declared free of NaN, the x86 backend turns `a <= b ? a : b` into a minimum that gives the
    /// other zero. New code has such selects where the original branched, so the function gives that declaration up.
    fn keep_signs_of_zeros(&self) {
        if self.context.attribute("no-signed-zeros-fp-math").as_deref() != Some("true") {
            handle::Attributes::from(self.context.function).remove_string("no-nans-fp-math");
        }
    }

    /// Ends the builder's block with a jump to one of the host's, whose phis get these values.
    pub fn leave_to(&mut self, exit: Block, values: &[handle::Value]) -> handle::Value {
        for (phi, &value) in self.host.phis(exit).zip(values) {
            self.host_value(phi).phi().add(self.builder.block(), value);
        }
        self.builder.jump(self.map.blocks[exit])
    }

    /// Before new code goes round a loop: makes the rest of the function forget the `noalias` scopes declared in it.
    pub fn confine_scopes(&mut self, blocks: &[Block]) {
        let insts = blocks.iter().flat_map(|&block| &self.host[block].insts);
        if insts.into_iter().any(|&inst| self.host[inst].op == Op::Marker(Marker::ScopeDecl)) {
            let blocks: Vec<_> = blocks.iter().map(|&block| self.map.blocks[block]).collect();
            // SAFETY: the list is passed with its length, and is not empty.
            unsafe { ffi::lathe_confine_scopes(blocks.as_ptr(), blocks.len()) }
        }
    }

    /// The LLVM value for one of the host's. A step of a split address is rebuilt next to the whole.
    pub fn host_value(&mut self, value: Value) -> handle::Value {
        if let Some(known) = self.map.values[value] {
            return known;
        }
        let inst = &self.host[value];
        let args: Vec<_> = inst.args.iter().map(|&arg| self.host_value(arg)).collect();
        let Some(block) = inst.block else { return self.instruction(inst, &args) };
        let later = self.host[block].insts.iter().skip_while(|&&other| other != value).skip(1);
        let whole = later.copied().find_map(|other| self.map.values[other]).expect("a step precedes its address");
        let builder = std::mem::replace(&mut self.builder, Builder::before(whole));
        let step = self.instruction(inst, &args);
        self.builder = builder;
        *self.map.values[value].insert(step)
    }

    fn operand(&mut self, fragment: &Function, emitted: &mut Emitted, value: Value) -> handle::Value {
        *emitted.values[value].get_or_insert_with(|| {
            assert!(fragment[value].op.is_leaf(), "{value} is used before it is defined in\n{fragment}");
            self.instruction(&fragment[value], &[])
        })
    }

    fn jump(&mut self, fragment: &Function, block: Block, emitted: &Emitted, args: &[handle::Value]) -> handle::Value {
        let data = &fragment[block];
        let target = |index: usize| emitted.start(data.succs[index]);
        let jump = match args {
            [condition] => self.builder.branch(*condition, target(0), target(1)),
            _ => self.builder.jump(target(0)),
        };
        if !data.weights.is_empty() {
            self.context.set_branch_weights(jump, &data.weights);
        }
        if data.hints.is_vectorized {
            self.context.mark_vectorized(jump, data.hints);
        }
        jump
    }

    fn instruction(&mut self, inst: &Inst, args: &[handle::Value]) -> handle::Value {
        let (context, b) = (self.context, &self.builder);
        let (ty, zero) = (|| context.export_type(inst.ty), |ty| context.export_type(ty).zero());
        let value = match &inst.op {
            Op::Const(int) => return context.export_constant(int, inst.ty),
            Op::ConstVector(lanes) => return context.export_vector(lanes.iter().cloned(), inst.ty),
            Op::Poison => return ty().poison(),
            Op::Host(value) => return self.host_value(*value),
            Op::Data(bytes) => return self.data(bytes),
            Op::Binary(op) => b.binary(*op, args[0], args[1]),
            Op::Cast(op) => b.cast(*op, args[0], ty()),
            Op::FNeg => b.negate(args[0]),
            Op::ICmp(pred) => b.compare(*pred, args[0], args[1]),
            Op::FCmp(pred) => b.compare_floats(*pred, args[0], args[1]),
            Op::Select => b.select(args[0], args[1], args[2]),
            Op::Freeze => b.freeze(args[0]),
            Op::Index(1) => b.index(context.export_type(Type::I8), args[0], args[1]),
            Op::Index(scale) => {
                let scale = u64::try_from(*scale).expect("scales are not negative");
                b.index(context.module.byte_array(scale), args[0], args[1])
            }
            Op::Overflow(op, sign) => {
                let name = format!("{}{op}.with.overflow", if *sign == Sign::Signed { 's' } else { 'u' });
                b.extract(b.intrinsic(&name, handle::Type::structure(&[args[0].ty(), ty()]), args, 0), 1)
            }
            Op::Intrinsic(which) if which.has_poison_argument() => {
                b.intrinsic(which.name(), ty(), &[args[0], zero(Type::BOOL)], 0)
            }
            Op::Intrinsic(which) => b.intrinsic(which.name(), ty(), args, 0),
            Op::Masked { operation: operation @ MaskedOp::FirstFault, align } => {
                self.first_result(operation.name(), &[ty(), context.export_type(Type::I32)], args, *align)
            }
            Op::Deinterleave(count) => {
                self.first_result(&format!("vector.deinterleave{count}"), &vec![ty(); *count as usize], args, 0)
            }
            Op::Sibling(index) => b.extract(args[0].operand(0).expect("a first result is a part of a call"), *index),
            Op::Stateful(name) => b.intrinsic(name, ty(), args, 0),
            Op::Masked { operation, align } => b.intrinsic(operation.name(), ty(), args, *align),
            Op::Phi(_) => b.phi(ty(), c"").value(),
            Op::ExtractLane => b.extract_lane(args[0], args[1]),
            Op::InsertLane => b.insert_lane(args[0], args[1], args[2]),
            Op::Shuffle(lanes) => b.shuffle(
                args[0],
                args[1],
                context.export_vector(lanes.iter().map(|&lane| Int::new(32, lane)), Type::I32),
            ),
            Op::Splat => {
                let first = b.insert_lane(ty().poison(), args[0], zero(Type::I64));
                b.shuffle(first, ty().poison(), zero(inst.ty.with_element(Type::I32)))
            }
            &Op::Alloca { bytes, align } => context.function.stack_slot(bytes, align.into()),
            &Op::Scratch { bytes, align } => {
                // With a constant size it would join the frame if its block were merged into the entry.
                let bytes = self.hide(context.export_constant(&Int::new(inst.ty.bits(), bytes), inst.ty.as_int()));
                b.allocate(context.export_type(Type::I8), Some(bytes), align.into())
            }
            Op::Hide => self.hide(args[0]),
            &Op::Load { align } => b.load(ty(), args[0], align.into()),
            &Op::SpeculativeLoad { align } => {
                let load = b.load(ty(), args[0], align.into());
                load.instruction().set_volatile(true).expect("a load can be volatile");
                load
            }
            &Op::Store { align } => b.store(args[1], args[0], align.into()),
            Op::Fence => self.fence(args[0]),
            Op::Copy => b.copy((args[0], 1), (args[1], 1), args[2]),
            Op::Call(_) => self.copy_of_call(inst.origin.expect("a call has an origin"), args),
            Op::VectorCall(name) => self.vector_call(name, ty(), args),
            Op::Unreachable => b.unreachable(),
            op => panic!("a fragment cannot hold `{op}`"),
        };
        if matches!(inst.op, Op::VectorCall(_) | Op::Intrinsic(Intrinsic::Vector(_)) | Op::Stateful(_)) {
            ffi::lathe_keep_vectors_legal(value);
        }
        // A folded result may be an older instruction, which must keep its own flags.
        let is_new = || self.builder.block().get_last_instruction().map(handle::Value::of) == Some(value);
        if inst.flags.intersects(Flags::FAST_MATH) && is_new() && !args.contains(&value) {
            let flags = FastMathFlags::from_bits_truncate((inst.flags & Flags::FAST_MATH).bits().into());
            // One that cannot have them, such as a select of integers, does without.
            _ = value.instruction().set_fast_math_flags(flags);
        }
        value
    }

    /// Calls an intrinsic that has several results.
    fn first_result(&self, name: &str, results: &[handle::Type], args: &[handle::Value], align: u32) -> handle::Value {
        self.builder.extract(self.builder.intrinsic(name, handle::Type::structure(results), args, align), 0)
    }

    fn data(&self, bytes: &[u8]) -> handle::Value {
        let contents = self.context.llvm.const_string(bytes, false);
        let global = self.context.module.inkwell().add_global(contents.get_type(), None, "lathe.table");
        global.set_initializer(&contents);
        global.set_constant(true);
        global.set_linkage(Linkage::Private);
        global.set_unnamed_addr(true);
        global.set_alignment(16);
        handle::Value::of(global)
    }

    /// The constraints must name the one operand, and the result if there is one.
    fn empty_assembly(&self, constraints: &str, result: handle::Type, operand: handle::Value) -> handle::Call {
        let (ty, has_effects) = (result.function(&[operand.ty()], false), constraints.contains('~'));
        let (llvm, dialect) = (self.context.llvm, Some(InlineAsmDialect::ATT));
        let assembly =
            llvm.create_inline_asm(ty, String::new(), constraints.into(), has_effects, false, dialect, false);
        let call = self.builder.call(ty, handle::Value::of(assembly), &[operand]);
        promise(call, &["nounwind", "willreturn", "nofree"]);
        call
    }

    fn fence(&self, address: handle::Value) -> handle::Value {
        ffi::lathe_forget_memory_promises(self.context.function);
        self.empty_assembly("r,~{memory}", self.context.module.void(), address).value()
    }

    fn hide(&self, value: handle::Value) -> handle::Value {
        promise(self.empty_assembly("=r,0", value.ty(), value), &["memory"])
    }

    fn copy_of_call(&mut self, origin: Value, args: &[handle::Value]) -> handle::Value {
        let origin = self.host_value(origin);
        let call = self.builder.copy_of(origin, args);
        ffi::lathe_drop_poison_promises(call.instruction());
        call
    }

    fn vector_call(&self, name: &str, result: handle::Type, args: &[handle::Value]) -> handle::Value {
        let (ty, module) =
            (result.function(&Vec::from_iter(args.iter().map(|arg| arg.ty())), false), self.context.module);
        let callee =
            module.inkwell().get_function(name).unwrap_or_else(|| module.inkwell().add_function(name, ty, None));
        promise(self.builder.call(ty, handle::Value::of(callee), args), &["nounwind", "willreturn", "memory"])
    }
}

impl Emitted {
    fn start(&self, block: Block) -> handle::Block {
        self.starts[block].expect("the block is reachable")
    }
}

/// Splits the instruction's block before it. Gives the first part, which has no terminator, and the second.
pub fn open_before(inst: handle::Value) -> (handle::Block, handle::Block) {
    let (head, tail) = (inst.block(), inst.split_block());
    terminator(head).erase();
    (head, tail)
}

/// Each attribute gets the value 0, which for `memory` means none.
fn promise(call: handle::Call, attributes: &[&str]) -> handle::Value {
    attributes.iter().for_each(|name| Attributes::from(call).add(name));
    call.value()
}

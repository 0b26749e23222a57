//! Writes fragments into the host's function.

use super::constants::{Context, export_predicate};
use super::ffi::{self, Text};
use super::import::{BINARY_OPS, CAST_OPS, ValueMap, present};
use crate::ir::{Block, Dominators, Flags, Function, Inst, Int, Intrinsic, Marker, MaskedOp, Op, Sign, Type, Value};
use cranelift_entity::SecondaryMap;
use llvm_sys::{
    LLVMInlineAsmDialect, LLVMLinkage, LLVMRealPredicate, LLVMUnnamedAddr, core::*, debuginfo::*, prelude::*,
};
use std::ffi::{CString, c_char};

const UNNAMED: *const c_char = c"".as_ptr();

/// Changes one function. The picture of it in `host` stays as it was imported.
pub struct Editor<'a> {
    pub context: Context,
    pub host: &'a Function,
    pub map: &'a mut ValueMap,
    pub builder: LLVMBuilderRef,
}

/// What the values and blocks of one fragment became.
#[derive(Default)]
pub struct Emitted {
    pub values: SecondaryMap<Value, Option<LLVMValueRef>>,
    starts: SecondaryMap<Block, Option<LLVMBasicBlockRef>>,
    ends: SecondaryMap<Block, Option<LLVMBasicBlockRef>>,
}

impl<'a> Editor<'a> {
    pub fn new(context: Context, host: &'a Function, map: &'a mut ValueMap) -> Self {
        // SAFETY: the context is live; `drop` frees the builder.
        Self { context, host, map, builder: unsafe { LLVMCreateBuilderInContext(context.llvm) } }
    }

    /// Runs `fragment` just before the host instruction `before`, and gives its results.
    /// The block that held `before` keeps its identity as a target, but may end earlier.
    pub fn splice(&mut self, fragment: &Function, before: Value) -> Vec<LLVMValueRef> {
        let before = self.host_value(before);
        let mut results = Vec::new();
        // SAFETY: `before` is an instruction, so it has a block; the jump that the split adds is replaced.
        unsafe {
            let (head, tail) = (LLVMGetInstructionParent(before), ffi::lathe_split_block(before));
            LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(head));
            self.emit(fragment, head, tail, LLVMInstructionGetDebugLoc(before), |editor, _, _, args| {
                results = args.to_vec();
                LLVMBuildBr(editor.builder, tail)
            });
        }
        results
    }

    /// Emits `fragment` at the end of the unfinished block `head`, with its other blocks before `next`.
    /// `special` emits the instructions that connect it to its surroundings, such as `Return`.
    pub fn emit(
        &mut self,
        fragment: &Function,
        head: LLVMBasicBlockRef,
        next: LLVMBasicBlockRef,
        location: LLVMMetadataRef,
        mut special: impl FnMut(&mut Self, &Emitted, Value, &[LLVMValueRef]) -> LLVMValueRef,
    ) {
        let order = Dominators::new(fragment).order().to_vec();
        let mut emitted = Emitted::default();
        for &block in &order {
            // SAFETY: `next` is a block of the function.
            let new = || unsafe { LLVMInsertBasicBlockInContext(self.context.llvm, next, c"lathe".as_ptr()) };
            emitted.starts[block] = Some(if block == fragment.entry() { head } else { new() });
        }
        for &block in &order {
            // SAFETY: the block was just made, or is `head`.
            unsafe { LLVMPositionBuilderAtEnd(self.builder, emitted.start(block)) };
            for &value in &fragment[block].insts {
                let inst = &fragment[value];
                self.locate(inst.origin, location);
                let used = if matches!(inst.op, Op::Phi(_)) { &[][..] } else { &inst.args[..] };
                let mut args: Vec<_> = used.iter().map(|&arg| self.operand(fragment, &mut emitted, arg)).collect();
                emitted.values[value] = Some(match inst.op {
                    Op::Jump | Op::Branch => self.jump(fragment, block, &emitted, &args),
                    Op::Return | Op::Finish | Op::ScalarRun | Op::ScalarStart | Op::Result(_) => {
                        special(self, &emitted, value, &args)
                    }
                    Op::CpuLevel | Op::DetectCpu | Op::Version(_) => special(self, &emitted, value, &args),
                    _ => self.instruction(inst, &mut args),
                });
            }
            // SAFETY: the builder is positioned.
            emitted.ends[block] = Some(unsafe { LLVMGetInsertBlock(self.builder) });
        }
        for phi in order.iter().flat_map(|&block| fragment.phis(block)) {
            for (from, value) in fragment.incoming(phi) {
                if let Some(from) = emitted.ends[from] {
                    let value = self.operand(fragment, &mut emitted, value);
                    add_incoming(emitted.values[phi].expect("all phis are emitted"), from, value);
                }
            }
        }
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
    pub fn host_value(&mut self, value: Value) -> LLVMValueRef {
        if let Some(known) = self.map.values[value] {
            return known;
        }
        let inst = &self.host[value];
        let mut args: Vec<_> = inst.args.iter().map(|&arg| self.host_value(arg)).collect();
        let Some(block) = inst.block else { return self.instruction(inst, &mut args) };
        let later = self.host[block].insts.iter().skip_while(|&&other| other != value).skip(1);
        let whole = later.copied().find_map(|other| self.map.values[other]).expect("a step precedes its address");
        // SAFETY: `whole` is an instruction that the step's operands dominate.
        unsafe {
            let aside = LLVMCreateBuilderInContext(self.context.llvm);
            LLVMPositionBuilderBefore(aside, whole);
            let builder = std::mem::replace(&mut self.builder, aside);
            let step = self.instruction(inst, &mut args);
            LLVMDisposeBuilder(std::mem::replace(&mut self.builder, builder));
            *self.map.values[value].insert(step)
        }
    }

    fn locate(&mut self, origin: Option<Value>, fallback: LLVMMetadataRef) {
        let origin = origin.and_then(|origin| self.map.values[origin]);
        // SAFETY: the location is read only from an instruction, and may be null.
        unsafe {
            let own =
                origin.and_then(|origin| present(LLVMInstructionGetDebugLoc(present(LLVMIsAInstruction(origin))?)));
            LLVMSetCurrentDebugLocation2(self.builder, own.unwrap_or(fallback));
        }
    }

    fn operand(&mut self, fragment: &Function, emitted: &mut Emitted, value: Value) -> LLVMValueRef {
        *emitted.values[value].get_or_insert_with(|| {
            assert!(fragment[value].op.is_leaf(), "{value} is used before it is defined in\n{fragment}");
            self.instruction(&fragment[value], &mut [])
        })
    }

    fn jump(&mut self, fragment: &Function, block: Block, emitted: &Emitted, args: &[LLVMValueRef]) -> LLVMValueRef {
        let data = &fragment[block];
        let target = |index: usize| emitted.start(data.succs[index]);
        // SAFETY: the builder is at the end of an unfinished block.
        let jump = unsafe {
            match args {
                [condition] => LLVMBuildCondBr(self.builder, *condition, target(0), target(1)),
                _ => LLVMBuildBr(self.builder, target(0)),
            }
        };
        if !data.weights.is_empty() {
            self.context.set_branch_weights(jump, &data.weights);
        }
        if data.hints.is_vectorized {
            self.context.mark_vectorized(jump, data.hints);
        }
        jump
    }

    fn instruction(&mut self, inst: &Inst, args: &mut [LLVMValueRef]) -> LLVMValueRef {
        let (context, b) = (self.context, self.builder);
        let ty = || context.export_type(inst.ty);
        // SAFETY: fragments are checked for types and operand counts before they are emitted.
        unsafe {
            let value = match &inst.op {
                Op::Const(int) => return context.export_constant(int, inst.ty),
                Op::ConstVector(lanes) => return context.export_vector(lanes.iter().cloned(), inst.ty),
                Op::Poison => return LLVMGetPoison(ty()),
                Op::Host(value) => return self.host_value(*value),
                Op::Data(bytes) => return self.data(bytes),
                Op::Binary(op) => LLVMBuildBinOp(b, opcode(&BINARY_OPS, *op), args[0], args[1], UNNAMED),
                Op::Cast(op) => LLVMBuildCast(b, opcode(&CAST_OPS, *op), args[0], ty(), UNNAMED),
                Op::FNeg => LLVMBuildFNeg(b, args[0], UNNAMED),
                Op::ICmp(pred) => LLVMBuildICmp(b, export_predicate(*pred), args[0], args[1], UNNAMED),
                Op::FCmp(pred) => {
                    // The enumeration's sixteen values are the sixteen sets of outcomes.
                    let pred = std::mem::transmute::<u32, LLVMRealPredicate>(pred.bits().into());
                    LLVMBuildFCmp(b, pred, args[0], args[1], UNNAMED)
                }
                Op::Select => LLVMBuildSelect(b, args[0], args[1], args[2], UNNAMED),
                Op::Freeze => LLVMBuildFreeze(b, args[0], UNNAMED),
                Op::Index(scale) => self.index(*scale, args),
                Op::Overflow(op, sign) => {
                    let name = format!("{}{op}.with.overflow", if *sign == Sign::Signed { 's' } else { 'u' });
                    let pair = LLVMStructTypeInContext(context.llvm, [LLVMTypeOf(args[0]), ty()].as_mut_ptr(), 2, 0);
                    LLVMBuildExtractValue(b, self.intrinsic(&name, pair, args, 0), 1, UNNAMED)
                }
                Op::Intrinsic(which) if which.has_poison_argument() => {
                    self.intrinsic(which.name(), ty(), &[args[0], LLVMConstNull(context.export_type(Type::BOOL))], 0)
                }
                Op::Intrinsic(which) => self.intrinsic(which.name(), ty(), args, 0),
                Op::Masked { operation: operation @ MaskedOp::FirstFault, align } => {
                    self.first_result(operation.name(), &mut [ty(), context.export_type(Type::I32)], args, *align)
                }
                Op::Deinterleave(count) => {
                    self.first_result(&format!("vector.deinterleave{count}"), &mut vec![ty(); *count as usize], args, 0)
                }
                Op::Sibling(index) => LLVMBuildExtractValue(b, LLVMGetOperand(args[0], 0), *index, UNNAMED),
                Op::Stateful(name) => self.intrinsic(name, ty(), args, 0),
                Op::Masked { operation, align } => self.intrinsic(operation.name(), ty(), args, *align),
                Op::Phi(_) => LLVMBuildPhi(b, ty(), UNNAMED),
                Op::ExtractLane => LLVMBuildExtractElement(b, args[0], args[1], UNNAMED),
                Op::InsertLane => LLVMBuildInsertElement(b, args[0], args[1], args[2], UNNAMED),
                Op::Shuffle(lanes) => {
                    let lanes = context.export_vector(lanes.iter().map(|&lane| Int::new(32, lane)), Type::I32);
                    LLVMBuildShuffleVector(b, args[0], args[1], lanes, UNNAMED)
                }
                Op::Splat => {
                    let zero = |ty| LLVMConstNull(context.export_type(ty));
                    let first = LLVMBuildInsertElement(b, LLVMGetPoison(ty()), args[0], zero(Type::I64), UNNAMED);
                    LLVMBuildShuffleVector(
                        b,
                        first,
                        LLVMGetPoison(ty()),
                        zero(inst.ty.with_element(Type::I32)),
                        UNNAMED,
                    )
                }
                Op::Alloca { bytes, align } => self.stack_slot(*bytes, *align),
                Op::Scratch { bytes, align } => {
                    // With a constant size it would join the frame if its block were merged into the entry.
                    let bytes = self.hide(context.export_constant(&Int::new(inst.ty.bits(), *bytes), inst.ty.as_int()));
                    let scratch = LLVMBuildArrayAlloca(b, context.export_type(Type::I8), bytes, UNNAMED);
                    LLVMSetAlignment(scratch, *align);
                    scratch
                }
                Op::Hide => self.hide(args[0]),
                Op::Load { align } | Op::SpeculativeLoad { align } => {
                    let load = LLVMBuildLoad2(b, ty(), args[0], UNNAMED);
                    LLVMSetAlignment(load, *align);
                    LLVMSetVolatile(load, matches!(inst.op, Op::SpeculativeLoad { .. }).into());
                    load
                }
                Op::Store { align } => {
                    let store = LLVMBuildStore(b, args[1], args[0]);
                    LLVMSetAlignment(store, *align);
                    store
                }
                Op::Fence => self.fence(args[0]),
                Op::Copy => LLVMBuildMemCpy(b, args[0], 1, args[1], 1, args[2]),
                Op::Call(_) => self.copy_of_call(inst.origin.expect("a call has an origin"), args),
                Op::VectorCall(name) => self.vector_call(name, ty(), args),
                Op::Unreachable => LLVMBuildUnreachable(b),
                op => panic!("a fragment cannot hold `{op}`"),
            };
            if matches!(inst.op, Op::VectorCall(_) | Op::Intrinsic(Intrinsic::Vector(_)) | Op::Stateful(_)) {
                ffi::lathe_keep_vectors_legal(value);
            }
            // A folded result may be an older instruction, which must keep its own flags.
            let is_new = || LLVMGetLastInstruction(LLVMGetInsertBlock(b)) == value && !args.contains(&value);
            if inst.flags.intersects(Flags::FAST_MATH) && is_new() && LLVMCanValueUseFastMathFlags(value) != 0 {
                LLVMSetFastMathFlags(value, (inst.flags & Flags::FAST_MATH).bits().into());
            }
            value
        }
    }

    fn intrinsic(&self, name: &str, result: LLVMTypeRef, args: &[LLVMValueRef], align: u32) -> LLVMValueRef {
        let name = format!("llvm.{name}");
        // SAFETY: the name and the arguments outlive the call and are passed with their lengths.
        unsafe { ffi::lathe_build_intrinsic(self.builder, Text::new(&name), result, args.as_ptr(), args.len(), align) }
    }

    /// Calls an intrinsic that has several results.
    fn first_result(&self, name: &str, results: &mut [LLVMTypeRef], args: &[LLVMValueRef], align: u32) -> LLVMValueRef {
        // SAFETY: the types are passed with their count, and the call returns a structure of them.
        unsafe {
            let all = LLVMStructTypeInContext(self.context.llvm, results.as_mut_ptr(), results.len() as u32, 0);
            LLVMBuildExtractValue(self.builder, self.intrinsic(name, all, args, align), 0, UNNAMED)
        }
    }

    fn index(&self, scale: i64, args: &mut [LLVMValueRef]) -> LLVMValueRef {
        let scale = u64::try_from(scale).expect("scales are not negative");
        // SAFETY: the arguments are a pointer and an integer, or vectors of them.
        unsafe {
            let byte = self.context.export_type(Type::I8);
            let element = if scale == 1 { byte } else { LLVMArrayType2(byte, scale) };
            LLVMBuildGEP2(self.builder, element, args[0], &mut args[1], 1, UNNAMED)
        }
    }

    fn data(&self, bytes: &[u8]) -> LLVMValueRef {
        // SAFETY: the bytes are passed with their length, and the global gets a matching initializer.
        unsafe {
            let contents = LLVMConstStringInContext2(self.context.llvm, bytes.as_ptr().cast(), bytes.len(), 1);
            let global = LLVMAddGlobal(self.context.module, LLVMTypeOf(contents), c"lathe.table".as_ptr());
            LLVMSetInitializer(global, contents);
            LLVMSetGlobalConstant(global, 1);
            LLVMSetLinkage(global, LLVMLinkage::LLVMPrivateLinkage);
            LLVMSetUnnamedAddress(global, LLVMUnnamedAddr::LLVMGlobalUnnamedAddr);
            LLVMSetAlignment(global, 16);
            global
        }
    }

    fn stack_slot(&self, bytes: u64, align: u32) -> LLVMValueRef {
        // SAFETY: the slot goes first in the entry block, where it dominates everything.
        unsafe {
            let (aside, entry) =
                (LLVMCreateBuilderInContext(self.context.llvm), LLVMGetEntryBasicBlock(self.context.function));
            LLVMPositionBuilder(aside, entry, LLVMGetFirstInstruction(entry));
            let slot = LLVMBuildAlloca(aside, LLVMArrayType2(self.context.export_type(Type::I8), bytes), UNNAMED);
            LLVMSetAlignment(slot, align);
            LLVMDisposeBuilder(aside);
            slot
        }
    }

    fn empty_assembly(&self, constraints: &str, result: LLVMTypeRef, mut operand: LLVMValueRef) -> LLVMValueRef {
        let (signature, dialect) = (signature(result, &[operand]), LLVMInlineAsmDialect::LLVMInlineAsmDialectATT);
        let (text, size, has_effects) = (constraints.as_ptr().cast(), constraints.len(), constraints.contains('~'));
        // SAFETY: the callers' constraints name the one operand, and the result if there is one.
        unsafe {
            let asm = LLVMGetInlineAsm(signature, UNNAMED, 0, text, size, has_effects.into(), 0, dialect, 0);
            let call = LLVMBuildCall2(self.builder, signature, asm, &mut operand, 1, UNNAMED);
            self.promise(call, &["nounwind", "willreturn", "nofree"]);
            call
        }
    }

    fn fence(&self, address: LLVMValueRef) -> LLVMValueRef {
        // SAFETY: the function is live.
        unsafe { ffi::lathe_forget_memory_promises(self.context.function) };
        self.empty_assembly("r,~{memory}", self.context.export_type(Type::VOID), address)
    }

    fn hide(&self, value: LLVMValueRef) -> LLVMValueRef {
        // SAFETY: the value is live.
        let call = self.empty_assembly("=r,0", unsafe { LLVMTypeOf(value) }, value);
        self.promise(call, &["memory"]);
        call
    }

    fn promise(&self, call: LLVMValueRef, attributes: &[&str]) {
        for name in attributes {
            // SAFETY: `call` is a call; all these attributes take the value 0, `memory` meaning none.
            unsafe {
                let kind = LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len());
                let attribute = LLVMCreateEnumAttribute(self.context.llvm, kind, 0);
                LLVMAddCallSiteAttribute(call, llvm_sys::LLVMAttributeFunctionIndex, attribute);
            }
        }
    }

    fn copy_of_call(&mut self, origin: Value, args: &[LLVMValueRef]) -> LLVMValueRef {
        let origin = self.host_value(origin);
        // SAFETY: the origin is a call with as many arguments, of the same types.
        unsafe {
            let call = LLVMInstructionClone(origin);
            (0..).zip(args).for_each(|(index, &arg)| LLVMSetOperand(call, index, arg));
            LLVMInsertIntoBuilder(self.builder, call);
            ffi::lathe_drop_poison_promises(call);
            call
        }
    }

    fn vector_call(&self, name: &str, result: LLVMTypeRef, args: &mut [LLVMValueRef]) -> LLVMValueRef {
        let (name, signature) = (CString::new(name).expect("library names hold no NUL"), signature(result, args));
        // SAFETY: the call is made with the signature of its arguments.
        unsafe {
            let known = present(LLVMGetNamedFunction(self.context.module, name.as_ptr()));
            let callee = known.unwrap_or_else(|| LLVMAddFunction(self.context.module, name.as_ptr(), signature));
            let call = LLVMBuildCall2(self.builder, signature, callee, args.as_mut_ptr(), args.len() as u32, UNNAMED);
            self.promise(call, &["nounwind", "willreturn", "memory"]);
            call
        }
    }
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        // SAFETY: `new` made the builder.
        unsafe { LLVMDisposeBuilder(self.builder) }
    }
}

impl Emitted {
    fn start(&self, block: Block) -> LLVMBasicBlockRef {
        self.starts[block].expect("the block is reachable")
    }
}

pub fn add_incoming(phi: LLVMValueRef, mut from: LLVMBasicBlockRef, mut value: LLVMValueRef) {
    // SAFETY: `phi` is a phi, and both lists have one entry.
    unsafe { LLVMAddIncoming(phi, &mut value, &mut from, 1) }
}

fn opcode<T: PartialEq>(table: &[(T, llvm_sys::LLVMOpcode)], op: T) -> llvm_sys::LLVMOpcode {
    table.iter().find(|pair| pair.0 == op).expect("all operations are listed").1
}

fn signature(result: LLVMTypeRef, args: &[LLVMValueRef]) -> LLVMTypeRef {
    // SAFETY: the arguments are live values, and the list is passed with its length.
    unsafe {
        let mut types: Vec<_> = args.iter().map(|&arg| LLVMTypeOf(arg)).collect();
        LLVMFunctionType(result, types.as_mut_ptr(), types.len() as u32, 0)
    }
}

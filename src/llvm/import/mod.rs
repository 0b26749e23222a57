//! Reads an LLVM function into `ir`. Whatever is not understood becomes `Op::Opaque`.

mod instructions;

pub use instructions::{BINARY_OPS, CAST_OPS};

use super::constants::Context;
use super::ffi::{self, Text};
use crate::ir::{Attributes, Block, Flags, Function, Inst, Layout, Op, Type, Value};
use cranelift_entity::{PrimaryMap, SecondaryMap};
use llvm_sys::{LLVMAttributeFunctionIndex, core::*, prelude::*, target::*};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::{cell::OnceCell, iter::successors};

pub const HEAT_ATTRIBUTE: &str = "lathe-heat";
const MAX_TABLE_BYTES: usize = 8192;

/// The way back from `ir` to LLVM.
#[derive(Default)]
pub struct ValueMap {
    /// `None` for the steps that a `getelementptr` was split into, and their constants.
    pub values: SecondaryMap<Value, Option<LLVMValueRef>>,
    pub blocks: PrimaryMap<Block, LLVMBasicBlockRef>,
}

pub fn import(context: Context) -> (Function, ValueMap) {
    // SAFETY: the context's function and module are live.
    let (name, big_endian) = unsafe {
        let order = LLVMByteOrder(LLVMGetModuleDataLayout(context.module));
        (
            Text::fetch(|size| LLVMGetValueName2(context.function, size)),
            matches!(order, LLVMByteOrdering::LLVMBigEndian),
        )
    };
    let layout = Layout { big_endian, pointer: context.pointer_type(0) };
    let heat = context.attribute(HEAT_ATTRIBUTE).and_then(|heat| heat.parse().ok());
    let function = Function { name, layout, heat, attributes: attributes(context), ..Function::default() };
    let (map, values, blocks, hint_kinds) = Default::default();
    let mut importer = Importer { context, function, map, values, blocks, hint_kinds };
    importer.reserve();
    importer.find_blocks();
    for block in importer.map.blocks.keys() {
        for inst in instructions_of(importer.map.blocks[block]) {
            importer.instruction(block, inst);
        }
    }
    (importer.function, importer.map)
}

pub fn instructions_of(block: LLVMBasicBlockRef) -> impl Iterator<Item = LLVMValueRef> {
    // SAFETY: the block is live, and each step is from an instruction that is still in it.
    let (first, next) =
        (unsafe { LLVMGetFirstInstruction(block) }, |&inst: &_| present(unsafe { LLVMGetNextInstruction(inst) }));
    successors(present(first), next)
}

pub fn present<T>(pointer: *mut T) -> Option<*mut T> {
    (!pointer.is_null()).then_some(pointer)
}

struct Importer {
    context: Context,
    function: Function,
    map: ValueMap,
    values: FxHashMap<LLVMValueRef, Value>,
    blocks: FxHashMap<LLVMBasicBlockRef, Block>,
    hint_kinds: OnceCell<Vec<u32>>,
}

impl Importer {
    /// Growing the tables step by step would take a good part of the whole import.
    fn reserve(&mut self) {
        // SAFETY: the function is live.
        let (blocks, insts) = unsafe {
            (LLVMCountBasicBlocks(self.context.function) as usize, ffi::lathe_instruction_count(self.context.function))
        };
        let values = insts + insts / 4;
        self.function.blocks.reserve(blocks);
        self.blocks.reserve(blocks);
        self.function.values.reserve(values);
        self.values.reserve(values);
        self.function.facts = SecondaryMap::with_capacity(values);
        self.map.values = SecondaryMap::with_capacity(values);
    }

    /// Numbers the reachable blocks, the entry first, and connects them.
    fn find_blocks(&mut self) {
        let panic_kind = self.context.metadata_kind("lathe.panic");
        // SAFETY: a definition has an entry block.
        let mut work = vec![self.new_block(unsafe { LLVMGetEntryBasicBlock(self.context.function) })];
        while let Some(block) = work.pop() {
            // SAFETY: valid IR ends each block in a terminator.
            let (terminator, succs) = unsafe {
                let terminator = LLVMGetBasicBlockTerminator(self.map.blocks[block]);
                let succs = (0..LLVMGetNumSuccessors(terminator)).map(|n| LLVMGetSuccessor(terminator, n));
                (terminator, SmallVec::<[_; 2]>::from_iter(succs))
            };
            let weights = self.context.branch_weights(terminator);
            // SAFETY: the host is live, and the block is in its function.
            let heat = unsafe { ffi::lathe_heat(self.context.host, self.map.blocks[block]) };
            // SAFETY: a terminator is an instruction.
            self.function[block].returns_to_panic = unsafe { !LLVMGetMetadata(terminator, panic_kind).is_null() };
            self.function[block].heat = (heat >= 0.0).then_some(heat);
            if weights.len() == succs.len() {
                self.function[block].weights = weights;
            }
            self.function[block].hints = self.context.loop_hints(terminator);
            for succ in succs {
                let known = self.blocks.get(&succ).copied();
                let succ = known.unwrap_or_else(|| *work.push_mut(self.new_block(succ)));
                self.function.connect(block, succ);
            }
        }
    }

    fn new_block(&mut self, llvm: LLVMBasicBlockRef) -> Block {
        self.map.blocks.push(llvm);
        let block = self.function.blocks.push(Default::default());
        self.blocks.insert(llvm, block);
        block
    }

    /// The handle of any value. An instruction that is not yet read gets its contents later.
    fn value(&mut self, llvm: LLVMValueRef) -> Value {
        if let Some(&value) = self.values.get(&llvm) {
            return value;
        }
        // SAFETY: `llvm` is a live value, and these accept any.
        let (ty, is_poison) = unsafe { (self.context.import_type(LLVMTypeOf(llvm)), LLVMIsPoison(llvm) != 0) };
        let other = if is_poison { Op::Poison } else { Op::Input };
        let value = self.unmapped(self.context.import_constant(llvm).map_or(other, Op::Const), ty, &[], None);
        self.values.insert(llvm, value);
        self.map.values[value] = Some(llvm);
        self.read_facts(value, llvm);
        value
    }

    fn unmapped(&mut self, op: Op, ty: Type, args: &[Value], block: Option<Block>) -> Value {
        self.function.push(Inst { op, ty, args: args.into(), flags: Flags::empty(), block, origin: None })
    }

    fn read_facts(&mut self, value: Value, llvm: LLVMValueRef) {
        let (ty, context) = (self.function[value].ty, self.context);
        let mut bounds = [std::ptr::null_mut(); 2];
        // SAFETY: each query gets the type of value that it is for.
        unsafe {
            if ty.is_ptr() && !ty.is_vector() {
                let facts = &mut self.function.facts[value];
                facts.dereferenceable = ffi::lathe_dereferenceable(context.host, llvm);
                facts.trailing_zeros = ffi::lathe_alignment_bits(context.host, llvm);
                let is_defined = present(LLVMIsAGlobalVariable(llvm)).is_some_and(has_final_size);
                let slot = present(LLVMIsAAllocaInst(llvm));
                let is_slot = slot.is_some_and(|slot| instructions::has_fixed_size(LLVMGetAllocatedType(slot)));
                facts.is_object = facts.dereferenceable > 0 && (is_defined || is_slot);
                let mut table = Text::new("");
                ffi::lathe_constant_array(llvm, &mut table);
                let is_little_endian = cfg!(target_endian = "little") && !self.function.layout.big_endian;
                if is_little_endian && (1..=MAX_TABLE_BYTES).contains(&table.size) {
                    facts.contents = Some(std::slice::from_raw_parts(table.data.cast::<u8>(), table.size).into());
                }
            } else if ty.is_int() && !ty.is_vector() && ffi::lathe_range(llvm, &mut bounds) {
                self.function.facts[value].range =
                    context.import_constant(bounds[0]).zip(context.import_constant(bounds[1]));
            }
        }
    }
}

/// Whether no other definition, which may be larger, can take the global's place at link time.
fn has_final_size(global: LLVMValueRef) -> bool {
    use llvm_sys::LLVMLinkage::*;
    // SAFETY: `global` is a global variable.
    let (is_declaration, linkage) = unsafe { (LLVMIsDeclaration(global) != 0, LLVMGetLinkage(global)) };
    let is_final = matches!(
        linkage,
        LLVMExternalLinkage | LLVMInternalLinkage | LLVMPrivateLinkage | LLVMLinkOnceODRLinkage | LLVMWeakODRLinkage
    );
    is_final && !is_declaration
}

fn attributes(context: Context) -> Attributes {
    const NAMES: [(Attributes, &[&str]); 7] = [
        (Attributes::MUST_PROGRESS, &["mustprogress"]),
        (Attributes::OPTIMIZE_SIZE, &["optsize", "minsize"]),
        (Attributes::COLD, &["cold"]),
        (Attributes::HOT, &["hot"]),
        (Attributes::STRICT_FP, &["strictfp"]),
        (Attributes::NO_IMPLICIT_FLOAT, &["noimplicitfloat"]),
        (
            Attributes::SANITIZED,
            &[
                "sanitize_address",
                "sanitize_hwaddress",
                "sanitize_memory",
                "sanitize_memtag",
                "sanitize_numerical_stability",
                "sanitize_thread",
                "sanitize_type",
            ],
        ),
    ];
    // SAFETY: the name is passed with its length, and the function is live.
    let has = |name: &&str| unsafe {
        let kind = LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len());
        !LLVMGetEnumAttributeAtIndex(context.function, LLVMAttributeFunctionIndex, kind).is_null()
    };
    NAMES.into_iter().filter(|(_, names)| names.iter().any(has)).map(|(flag, _)| flag).collect()
}

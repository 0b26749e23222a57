//! Reads an LLVM function into `ir`. Whatever is not understood becomes `Op::Opaque`.

mod instructions;

use super::constants::Context;
use super::ffi;
use super::handle::{self, Text, present};
use crate::ir::{Attributes, Block, Flags, Function, Inst, Layout, Op, Type, Value};
use cranelift_entity::{PrimaryMap, SecondaryMap};
use llvm_sys::{core::*, prelude::*, target::*};
use rustc_hash::FxHashMap;
use std::cell::OnceCell;

pub const HEAT_ATTRIBUTE: &str = "lathe-heat";
const MAX_TABLE_BYTES: usize = 8192;

/// The way back from `ir` to LLVM.
#[derive(Default)]
pub struct ValueMap {
    /// `None` for the steps that a `getelementptr` was split into, and their constants.
    pub values: SecondaryMap<Value, Option<handle::Value>>,
    pub blocks: PrimaryMap<Block, handle::Block>,
}

pub fn import(context: Context) -> (Function, ValueMap) {
    let name = context.function.value().name();
    // SAFETY: the module is live.
    let order = unsafe { LLVMByteOrder(LLVMGetModuleDataLayout(context.module.raw())) };
    let big_endian = matches!(order, LLVMByteOrdering::LLVMBigEndian);
    let layout = Layout { big_endian, pointer: context.pointer_type(0) };
    let heat = context.attribute(HEAT_ATTRIBUTE).and_then(|heat| heat.parse().ok());
    let function = Function { name, layout, heat, attributes: attributes(context), ..Function::default() };
    let (map, values, blocks, hint_kinds) = Default::default();
    let mut importer = Importer { context, function, map, values, blocks, hint_kinds };
    importer.reserve();
    importer.find_blocks();
    for block in importer.map.blocks.keys() {
        for inst in handle::instructions(importer.map.blocks[block]) {
            importer.instruction(block, inst.raw());
        }
    }
    (importer.function, importer.map)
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
        let function = self.context.function;
        let (blocks, insts) = (function.0.count_basic_blocks() as usize, ffi::lathe_instruction_count(function));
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
        let mut work = vec![self.new_block(self.context.function.0.get_first_basic_block().expect("it has a body"))];
        while let Some(block) = work.pop() {
            let terminator = handle::terminator(self.map.blocks[block]);
            let succs = terminator.successors();
            let weights = self.context.branch_weights(terminator);
            let heat = ffi::lathe_heat(self.context.host, self.map.blocks[block]);
            self.function[block].returns_to_panic = terminator.instruction().get_metadata(panic_kind).is_some();
            self.function[block].heat = (heat >= 0.0).then_some(heat);
            if weights.len() == succs.len() {
                self.function[block].weights = weights;
            }
            self.function[block].hints = self.context.loop_hints(terminator);
            for succ in succs {
                let known = self.blocks.get(&succ.as_mut_ptr()).copied();
                let succ = known.unwrap_or_else(|| *work.push_mut(self.new_block(succ)));
                self.function.connect(block, succ);
            }
        }
    }

    fn new_block(&mut self, llvm: handle::Block) -> Block {
        self.map.blocks.push(llvm);
        let block = self.function.blocks.push(Default::default());
        self.blocks.insert(llvm.as_mut_ptr(), block);
        block
    }

    /// The handle of any value. An instruction that is not yet read gets its contents later.
    fn value(&mut self, llvm: LLVMValueRef) -> Value {
        if let Some(&value) = self.values.get(&llvm) {
            return value;
        }
        // SAFETY: `llvm` is a live value, and these accept any.
        let (handle, is_poison) = unsafe { (handle::Value::new(llvm), LLVMIsPoison(llvm) != 0) };
        let ty = self.context.import_type(handle.ty().raw());
        let other = if is_poison { Op::Poison } else { Op::Input };
        let value = self.unmapped(self.context.import_constant(llvm).map_or(other, Op::Const), ty, &[], None);
        self.values.insert(llvm, value);
        self.map.values[value] = Some(handle);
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
                if is_little_endian && (1..=MAX_TABLE_BYTES).contains(&table.bytes().len()) {
                    facts.contents = Some(table.bytes().into());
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
    let has = |name: &&str| handle::Attributes::from(context.function).has(name);
    NAMES.into_iter().filter(|(_, names)| names.iter().any(has)).map(|(flag, _)| flag).collect()
}

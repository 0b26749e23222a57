//! Reads one instruction.

use super::Importer;
use crate::ir::{BinOp, Block, Callee, Effects, Flags, FloatPred, Int, Intrinsic, Marker, Op, Sign, Value};
use crate::llvm::constants::import_predicate;
use crate::llvm::ffi;
use crate::llvm::handle::release::{self, type_kind};
use crate::llvm::handle::{BINARY_OPS, CAST_OPS, Text, present};
use crate::llvm::metadata::attached_kinds;
use llvm_sys::{LLVMAtomicOrdering, LLVMGEPFlagInBounds, LLVMGEPFlagNUSW, LLVMGEPFlagNUW, LLVMTypeKind};
use llvm_sys::{LLVMOpcode::*, core::*, prelude::*, target::*};
use smallvec::SmallVec;
use std::rc::Rc;

type Args = SmallVec<[Value; 3]>;

/// Metadata that only tells the optimizer more. Any other, such as `nontemporal`, is part of what an access means.
const ACCESS_HINTS: &[&str; 21] = &[
    "DIAssignID",
    "alias.scope",
    "align",
    "annotation",
    "captures",
    "dbg",
    "dereferenceable",
    "dereferenceable_or_null",
    "invariant.group",
    "invariant.load",
    "llvm.access.group",
    "llvm.mem.parallel_loop_access",
    "noalias",
    "noalias.addrspace",
    "nofpclass",
    "nonnull",
    "noundef",
    "prof",
    "range",
    "tbaa",
    "tbaa.struct",
];

impl Importer {
    pub(super) fn instruction(&mut self, block: Block, inst: LLVMValueRef) {
        let value = self.value(inst);
        let (op, args) = self.understand(block, inst).unwrap_or_else(|| {
            let args = self.operands(inst, usize::MAX);
            (Op::Opaque(effects(inst)), args)
        });
        let data = &mut self.function[value];
        (data.op, data.args, data.flags, data.block) = (op, args, flags(inst), Some(block));
        self.function[block].insts.push(value);
        // SAFETY: the test accepts any value.
        self.function[block].starts_funclet |= !unsafe { LLVMIsAFuncletPadInst(inst) }.is_null();
    }

    /// The first `limit` operands, without blocks and metadata.
    fn operands(&mut self, inst: LLVMValueRef, limit: usize) -> Args {
        use LLVMTypeKind::*;
        let mut args = Args::new();
        // SAFETY: the indices are in range.
        unsafe {
            for operand in (0..LLVMGetNumOperands(inst) as u32).take(limit).map(|n| LLVMGetOperand(inst, n)) {
                if !matches!(type_kind(LLVMTypeOf(operand)), LLVMLabelTypeKind | LLVMMetadataTypeKind) {
                    args.push(self.value(operand));
                }
            }
        }
        args
    }

    fn understand(&mut self, block: Block, inst: LLVMValueRef) -> Option<(Op, Args)> {
        // SAFETY: each accessor is called only for the opcode that it is for.
        unsafe {
            let opcode = release::opcode(inst);
            let is_simple = || {
                LLVMGetVolatile(inst) == 0
                    && LLVMGetOrdering(inst) == LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic
                    && self.has_only_hints(inst)
            };
            let op = match opcode {
                LLVMPHI => return Some(self.phi(inst)),
                LLVMCall => return Some(self.call(inst)),
                LLVMGetElementPtr => return self.address(block, inst),
                LLVMExtractValue => return self.overflow_part(inst),
                LLVMAlloca => return self.stack_slot(block, inst),
                LLVMStore if is_simple() => {
                    let args = self.operands(inst, 2).into_iter().rev().collect();
                    return Some((Op::Store { align: LLVMGetAlignment(inst) }, args));
                }
                LLVMSwitch => {
                    let mut args = self.operands(inst, 1);
                    args.extend(
                        (1..LLVMGetNumSuccessors(inst)).map(|case| self.value(release::lathe_case_value(inst, case))),
                    );
                    return Some((Op::Switch, args));
                }
                LLVMLoad if is_simple() => Op::Load { align: LLVMGetAlignment(inst) },
                LLVMBr if LLVMGetNumSuccessors(inst) == 2 => Op::Branch,
                LLVMBr => Op::Jump,
                LLVMRet => Op::Return,
                LLVMUnreachable => Op::Unreachable,
                LLVMFNeg => Op::FNeg,
                LLVMICmp => Op::ICmp(import_predicate(LLVMGetICmpPredicate(inst))),
                LLVMFCmp => Op::FCmp(FloatPred::from_bits_truncate(LLVMGetFCmpPredicate(inst) as u8)),
                LLVMSelect => Op::Select,
                LLVMFreeze => Op::Freeze,
                _ => {
                    let binary = BINARY_OPS.iter().find(|pair| pair.1 == opcode).map(|pair| Op::Binary(pair.0));
                    binary.or_else(|| CAST_OPS.iter().find(|pair| pair.1 == opcode).map(|pair| Op::Cast(pair.0)))?
                }
            };
            Some((op, self.operands(inst, usize::MAX)))
        }
    }

    /// Whether a copy of the access may do without all its metadata.
    fn has_only_hints(&self, access: LLVMValueRef) -> bool {
        let hints = || self.hint_kinds.get_or_init(|| ACCESS_HINTS.map(|name| self.context.metadata_kind(name)).into());
        attached_kinds(access).iter().all(|kind| hints().contains(kind))
    }

    fn phi(&mut self, inst: LLVMValueRef) -> (Op, Args) {
        // SAFETY: `inst` is a phi, and the indices are in range.
        let edges = unsafe {
            Vec::from_iter(
                (0..LLVMCountIncoming(inst)).map(|n| (LLVMGetIncomingBlock(inst, n), LLVMGetIncomingValue(inst, n))),
            )
        };
        let mut edges: Vec<_> =
            edges.into_iter().filter_map(|(from, value)| Some((*self.blocks.get(&from)?, value))).collect();
        edges.sort_by_key(|edge| edge.0);
        edges.dedup_by_key(|edge| edge.0);
        let (blocks, args) = edges.into_iter().map(|(from, value)| (from, self.value(value))).unzip();
        (Op::Phi(blocks), args)
    }

    fn call(&mut self, inst: LLVMValueRef) -> (Op, Args) {
        let base = intrinsic_name(inst);
        let mut args = self.operands(inst, usize::MAX);
        // SAFETY: `inst` is a call.
        let (count, has_bundles, is_library) = unsafe {
            let is_library = base.is_none() && ffi::lathe_is_library_call(self.context.host, inst);
            (LLVMGetNumArgOperands(inst) as usize, LLVMGetNumOperandBundles(inst) != 0, is_library)
        };
        let known = base.as_deref().and_then(|base| match base {
            "assume" => Some((Op::Marker(Marker::Assume), 1)),
            "lifetime.start" | "lifetime.end" => {
                // In LLVM 21 a size comes before the object.
                args.drain(..count - 1);
                Some((Op::Marker(Marker::Lifetime), 1))
            }
            "experimental.noalias.scope.decl" => Some((Op::Marker(Marker::ScopeDecl), 0)),
            "pseudoprobe" | "donothing" => Some((Op::Marker(Marker::Hint), 0)),
            "memcpy" if self.function.constant(args[3]).is_some_and(Int::is_zero) && self.has_only_hints(inst) => {
                Some((Op::Copy, 3))
            }
            _ => {
                let which = base.parse::<Intrinsic>().ok().filter(|which| which.effects().is_empty())?;
                Some((Op::Intrinsic(which), count - usize::from(which.has_poison_argument())))
            }
        });
        match known {
            // Bundles hold uses too.
            Some((op @ Op::Marker(_), _)) if has_bundles => (op, args),
            Some((op, count)) => (op, args[..count].into()),
            // The callee of an indirect call is a use that `Call` has no place for.
            None => match callee_name(inst) {
                name if name.is_empty() || has_bundles => (Op::Opaque(effects(inst)), args),
                // The last operand is the callee.
                name => {
                    let callee = Callee { name, is_library, effects: effects(inst) };
                    (Op::Call(Rc::new(callee)), args[..args.len() - 1].into())
                }
            },
        }
    }

    /// Either half of an `llvm.*.with.overflow`.
    fn overflow_part(&mut self, inst: LLVMValueRef) -> Option<(Op, Args)> {
        // SAFETY: an `extractvalue` has one operand and at least one index.
        let (call, part) = unsafe { (present(LLVMIsACallInst(LLVMGetOperand(inst, 0)))?, *LLVMGetIndices(inst)) };
        let name = intrinsic_name(call)?;
        let (sign, op) = name.strip_suffix(".with.overflow")?.split_at(1);
        let sign = if sign == "s" { Sign::Signed } else { Sign::Unsigned };
        let op = [BinOp::Add, BinOp::Sub, BinOp::Mul].into_iter().find(|known| known.to_string() == op)?;
        Some((if part == 0 { Op::Binary(op) } else { Op::Overflow(op, sign) }, self.operands(call, 2)))
    }

    fn stack_slot(&mut self, block: Block, inst: LLVMValueRef) -> Option<(Op, Args)> {
        let bytes = self.function.facts[self.values[&inst]].dereferenceable;
        // SAFETY: `inst` is an `alloca`.
        let align = unsafe { LLVMGetAlignment(inst) };
        (self.function.facts[self.values[&inst]].is_object && block == self.function.entry())
            .then(|| (Op::Alloca { bytes, align }, Args::new()))
    }

    /// A `getelementptr` as one `Index` per step. All but the last are added to the block here.
    fn address(&mut self, block: Block, inst: LLVMValueRef) -> Option<(Op, Args)> {
        let ty = self.function[self.values[&inst]].ty;
        if ty.is_vector() || !ty.is_ptr() {
            return None;
        }
        let args = self.operands(inst, usize::MAX);
        let mut steps = Vec::new();
        // SAFETY: the walk follows the indices as LLVM does, and gives up on scalable types.
        unsafe {
            let layout = LLVMGetModuleDataLayout(self.context.module.raw());
            let mut current = LLVMGetGEPSourceElementType(inst);
            if !has_fixed_size(current) {
                return None;
            }
            for (position, &index) in args[1..].iter().enumerate() {
                if position > 0 && type_kind(current) == LLVMTypeKind::LLVMStructTypeKind {
                    let field = self.function.constant(index)?.to_u64()? as u32;
                    let offset = Int::new(ty.bits(), LLVMOffsetOfElement(layout, current, field));
                    steps.push((self.unmapped(Op::Const(offset), ty.as_int(), &[], None), 1));
                    current = LLVMStructGetTypeAtIndex(current, field);
                    continue;
                }
                if position > 0 {
                    // Lanes of a vector are not spaced as elements of an array are.
                    (type_kind(current) == LLVMTypeKind::LLVMArrayTypeKind).then_some(())?;
                    current = LLVMGetElementType(current);
                }
                steps.push((index, i64::try_from(LLVMABISizeOfType(layout, current)).ok()?));
            }
        }
        let (last, scale) = steps.pop()?;
        let mut base = args[0];
        for (index, scale) in steps {
            if !self.function.constant(index).is_some_and(Int::is_zero) {
                base = self.unmapped(Op::Index(scale), ty, &[base, index], Some(block));
            }
        }
        Some((Op::Index(scale), Args::from_slice(&[base, last])))
    }
}

pub(super) fn has_fixed_size(ty: LLVMTypeRef) -> bool {
    use LLVMTypeKind::*;
    // SAFETY: each accessor is called on the kind of type that it is for.
    unsafe {
        match type_kind(ty) {
            LLVMScalableVectorTypeKind | LLVMTargetExtTypeKind => false,
            LLVMArrayTypeKind => has_fixed_size(LLVMGetElementType(ty)),
            // A sized struct that holds a scalable type holds nothing else.
            LLVMStructTypeKind => {
                LLVMCountStructElementTypes(ty) == 0 || has_fixed_size(LLVMStructGetTypeAtIndex(ty, 0))
            }
            _ => true,
        }
    }
}

fn callee_name(call: LLVMValueRef) -> String {
    // SAFETY: `call` is a call, and the name is read only from a function.
    unsafe {
        let callee = present(LLVMIsAFunction(LLVMGetCalledValue(call)));
        callee.map(|callee| Text::fetch(|size| LLVMGetValueName2(callee, size))).unwrap_or_default()
    }
}

/// The called intrinsic's name, without `llvm.` and type suffixes.
fn intrinsic_name(call: LLVMValueRef) -> Option<String> {
    // SAFETY: `call` is a call, and the name is asked only for a real intrinsic.
    unsafe {
        let id = LLVMGetIntrinsicID(present(LLVMIsAFunction(LLVMGetCalledValue(call)))?);
        (id != 0).then(|| Text::fetch(|size| LLVMIntrinsicGetName(id, size)).split_off("llvm.".len()))
    }
}

fn effects(inst: LLVMValueRef) -> Effects {
    // SAFETY: `inst` is an instruction.
    Effects::from_bits_truncate(unsafe { ffi::lathe_effects(inst) }) | Effects::TRAPS
}

fn flags(inst: LLVMValueRef) -> Flags {
    let flag = |is_set: bool, flag: Flags| if is_set { flag } else { Flags::empty() };
    // SAFETY: each accessor is called only for the opcodes that it is for.
    unsafe {
        match release::opcode(inst) {
            LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMTrunc => {
                flag(LLVMGetNUW(inst) != 0, Flags::NUW) | flag(LLVMGetNSW(inst) != 0, Flags::NSW)
            }
            LLVMUDiv | LLVMSDiv | LLVMLShr | LLVMAShr => flag(LLVMGetExact(inst) != 0, Flags::EXACT),
            LLVMOr => flag(LLVMGetIsDisjoint(inst) != 0, Flags::DISJOINT),
            LLVMZExt | LLVMUIToFP => flag(LLVMGetNNeg(inst) != 0, Flags::NNEG),
            LLVMICmp => flag(LLVMGetICmpSameSign(inst) != 0, Flags::SAMESIGN),
            LLVMGetElementPtr => {
                let known = [
                    (LLVMGEPFlagInBounds, Flags::INBOUNDS),
                    (LLVMGEPFlagNUSW, Flags::NSW),
                    (LLVMGEPFlagNUW, Flags::NUW),
                ];
                known.into_iter().map(|(bit, ours)| flag(LLVMGEPGetNoWrapFlags(inst) & bit != 0, ours)).collect()
            }
            _ if LLVMCanValueUseFastMathFlags(inst) != 0 => {
                Flags::from_bits_truncate(LLVMGetFastMathFlags(inst) as u16) & Flags::FAST_MATH
            }
            _ => Flags::empty(),
        }
    }
}

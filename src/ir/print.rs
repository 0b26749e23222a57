//! Text for operations and functions, in LLVM's spelling where it has one.

use super::{FloatPred, Function, Op};
use itertools::Itertools;
use std::fmt;

impl fmt::Display for FloatPred {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const NAMES: [&str; 16] = [
            "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une",
            "true",
        ];
        f.write_str(NAMES[usize::from(self.bits())])
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Const(int) => int.fmt(f),
            Self::ConstVector(lanes) => write!(f, "<{}>", lanes.iter().format(", ")),
            Self::Host(value) => write!(f, "host {value}"),
            Self::Data(bytes) => write!(f, "data of {} bytes", bytes.len()),
            Self::Binary(op) => op.fmt(f),
            Self::ICmp(pred) => write!(f, "icmp {pred}"),
            Self::FCmp(pred) => write!(f, "fcmp {pred}"),
            Self::Cast(op) => op.fmt(f),
            Self::Index(scale) => write!(f, "index x{scale}"),
            Self::Overflow(op, sign) => write!(f, "{sign} {op} overflows"),
            Self::Intrinsic(which) => f.write_str(which.name()),
            Self::Phi(blocks) => write!(f, "phi [{}]", blocks.iter().format(", ")),
            Self::Shuffle(lanes) => write!(f, "shuffle <{}>", lanes.iter().format(", ")),
            Self::Call(callee) => write!(f, "call @{}", callee.name),
            Self::VectorCall(name) => write!(f, "call @{name}"),
            Self::Masked { operation, .. } => f.write_str(operation.name()),
            Self::Stateful(name) => f.write_str(name),
            Self::Marker(marker) => marker.fmt(f),
            _ => f.write_str(self.into()),
        }
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (block, data) in &self.blocks {
            writeln!(f, "{block}:")?;
            for &value in &data.insts {
                let args = self[value].args.iter().map(|&arg| match &self[arg].op {
                    op if op.is_leaf() && *op != Op::Input => op.to_string(),
                    _ => arg.to_string(),
                });
                writeln!(f, "  {value}: {} = {} {}", self[value].ty, self[value].op, args.format(", "))?;
            }
            writeln!(f, "  -> {}", data.succs.iter().format(", "))?;
        }
        Ok(())
    }
}

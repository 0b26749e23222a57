//! Checkers that share no logic with what they check.

pub mod code;
#[cfg(test)]
mod example;
pub mod flow;
pub mod interpreter;
pub mod nest;
pub mod plan;
mod scalable;
pub mod scev;
mod signature;

/// Returns the fault unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $fault:expr) => {
        let holds: bool = $condition;
        if !holds {
            return Err($fault);
        }
    };
}
use ensure;

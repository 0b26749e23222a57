//! Polynomials over the integers, and sets of integer points that affine ones bound.
//!
//! Unlike scalar evolution's expressions these never wrap. Whoever makes one from an expression must see to that.

mod poly;
mod system;

pub use poly::{Counter, Monomial, Param, Poly, Var};
pub use system::{Extent, gcd, is_empty};

//! CRCs by carry-less multiplication. A piece of 16 bytes of input, times a constant, is a piece that has the same effect
//! further on. So a few registers stand for all the input so far, and only they go through the tables, after the loop.
//!
//! No polynomial is recognized. The constants are solutions of linear equations on the step's matrix, so a step that has
//! them can be folded, whatever it is.

use super::Generator;
use crate::host::Features;
use crate::ir::{BinOp, CastOp, Emit, Int, Lanes, Sign, Type, Value};
use crate::plan::{BitMatrix, Kind, Node};
use itertools::Itertools;

const PIECE_BYTES: u32 = 16;
const PIECE: Type = Type::I64.vector(Lanes::fixed(2));

#[derive(Clone, Copy)]
pub(super) struct Folding {
    /// A piece is multiplied with its inputs in reverse order, as a CRC that takes the highest bit first needs.
    is_reversed: bool,
    /// The state has the effect of these bits of the next piece: its own, this many places up.
    place: u32,
    /// For the halves of a piece: what moves them by one piece, and by one block.
    factors: [[u64; 2]; 2],
}

/// What each bit of a piece has done to the state by the piece's end.
fn effects(matrix: &BitMatrix, size: u32, is_reversed: bool) -> Vec<u64> {
    let lanes = PIECE_BYTES / size;
    let effect = |(lane, bit): (u32, u32)| {
        let column = matrix.of_input.get(bit as usize).copied().unwrap_or(0);
        matrix.carry(column, if is_reversed { lane } else { lanes - 1 - lane })
    };
    (0..lanes).cartesian_product(0..8 * size).map(effect).collect()
}

/// The factor whose product with each bit of a half has that bit's effect `steps` later.
fn factor(matrix: &BitMatrix, effects: &[u64], half: usize, steps: u32) -> Option<u64> {
    let wanted = effects[64 * half..][..64].iter().map(|&effect| matrix.carry(effect, steps)).collect_vec();
    // Gaussian elimination. Bit `k` of the factor adds the effects from `k` on.
    let mut basis: Vec<(Vec<u64>, u64)> = Vec::new();
    let reduce = |basis: &[(Vec<u64>, u64)], mut row: Vec<u64>, mut bits: u64| {
        for (known, known_bits) in basis {
            let lead = known.iter().position(|&word| word != 0).expect("a row of the basis is not zero");
            if row[lead] >> known[lead].trailing_zeros() & 1 == 1 {
                row.iter_mut().zip(known).for_each(|(word, other)| *word ^= other);
                bits ^= known_bits;
            }
        }
        (row, bits)
    };
    let is_zero = |row: &[u64]| row.iter().all(|&word| word == 0);
    for bit in 0..64 {
        let reduced = reduce(&basis, effects[bit..][..64].to_vec(), 1 << bit);
        basis.extend(Some(reduced).filter(|(row, _)| !is_zero(row)));
    }
    let (rest, bits) = reduce(&basis, wanted, 0);
    is_zero(&rest).then_some(bits)
}

/// The bits of the state that matter to the next one.
fn significant(matrix: &BitMatrix) -> u64 {
    matrix.of_state.iter().positions(|&column| column != 0).map(|bit| 1 << bit).sum()
}

impl Generator<'_, '_> {
    /// Needs a loop that runs at least one block, as it does where no guard can stop it.
    pub(super) fn folding(&self, node: Node, matrix: &BitMatrix) -> Option<Folding> {
        let (size, total) = (self.plan[*self.plan[node].args.get(1)?].ty.bytes(), self.width.total());
        let is_long = size * total >= 2 * PIECE_BYTES && (size * total).is_multiple_of(PIECE_BYTES);
        let has_guards = !self.plan.find(|kind| matches!(kind, Kind::Guard(_))).is_empty();
        (self.unit.features.contains(Features::PCLMUL) && is_long && !has_guards && matrix.constant == 0)
            .then_some(())?;
        let (lanes, bits) = (PIECE_BYTES / size, u64::BITS - significant(matrix).leading_zeros());
        [false, true].into_iter().find_map(|is_reversed| {
            let (effects, place) =
                (effects(matrix, size, is_reversed), if is_reversed { 8 * PIECE_BYTES - bits } else { 0 });
            (0..bits).all(|bit| effects[(place + bit) as usize] == matrix.carry(1 << bit, lanes)).then_some(())?;
            let [near, far] = [lanes, total]
                .map(|steps| Some([factor(matrix, &effects, 0, steps)?, factor(matrix, &effects, 1, steps)?]));
            Some(Folding { is_reversed, place, factors: [near?, far?] }).filter(|_| bits > 0)
        })
    }

    /// Holds the pieces that stand for all input up to the block's end.
    pub(super) fn fold_inputs(&mut self, node: Node, matrix: &BitMatrix, folding: Folding) {
        let (start, inputs) = (self.states[&node][0], self.vector(self.plan.term(node)));
        let inputs = self.map(&inputs, Self::freeze);
        let (inputs, zero) = (self.concatenate(&inputs), self.int(PIECE, 0));
        let pieces = self.split(inputs, PIECE_BYTES / self.type_of(inputs).bytes());
        for (index, piece) in pieces.into_iter().enumerate() {
            let earlier = self.carry(|this| {
                if index > 0 {
                    return zero;
                }
                let start = this.freeze(start);
                let start = this.binary_imm(BinOp::And, start, significant(matrix));
                let start = this.resize(start, 8 * PIECE_BYTES, Sign::Unsigned);
                let start = this.binary_imm(BinOp::Shl, start, folding.place);
                this.cast(CastOp::Bitcast, start, PIECE)
            });
            let piece = self.oriented(piece, folding);
            let piece = self.cast(CastOp::Bitcast, piece, PIECE);
            let (sum, holder) = (self.binary(BinOp::Xor, earlier, piece), self.hold(node, |_| zero));
            let moved = self.moved(sum, folding.factors[1]);
            self.carry_on(earlier, moved);
            self.carry_on(holder, sum);
        }
    }

    /// The state that the held pieces stand for.
    pub(super) fn unfold(&mut self, node: Node, matrix: &BitMatrix, held: &[Value]) -> Value {
        let (folding, ty) =
            (self.folding(node, matrix).expect("the inputs were folded"), self.plan[self.plan.term(node)].ty);
        let last = held[1..].iter().fold(held[0], |earlier, &piece| {
            let moved = self.moved(earlier, folding.factors[0]);
            self.binary(BinOp::Xor, moved, piece)
        });
        let inputs = self.reinterpret(last, ty);
        let (inputs, zero) = (self.oriented(inputs, folding), self.int(self.plan[node].ty, 0));
        self.absorb(matrix, zero, &[inputs])
    }

    fn oriented(&mut self, inputs: Value, folding: Folding) -> Value {
        if folding.is_reversed { self.reverse(inputs) } else { inputs }
    }

    fn moved(&mut self, piece: Value, factors: [u64; 2]) -> Value {
        let factors = self.constants(Type::I64, factors.into_iter().map(|factor| Int::new(64, factor)));
        let [low, high] = [0x00, 0x11].map(|halves| {
            let halves = self.int(Type::I8, halves);
            self.named("x86.pclmulqdq", PIECE, &[piece, factors, halves])
        });
        self.binary(BinOp::Xor, low, high)
    }
}

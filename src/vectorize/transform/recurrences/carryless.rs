//! Cycles that are linear over GF(2): CRCs by bits or by table, shift registers and xorshift generators.

use crate::ir::{BinOp, CastOp, Emit, IntPred, Op, Sign, Type};
use crate::plan::{BitMatrix, Kind, Mapping, Node, Plan, Retry, Status};
use crate::vectorize::context::Context;
use crate::vectorize::transform::bits::{self, Bit};
use itertools::Itertools;

/// A generator's table has a row of a block's states for each value of each four bits.
const MAX_GENERATOR_BYTES: u32 = 16 << 10;

/// Needs a step with no input, or else a state that the loop has no other use for. Leaves a `Carryless` recipe.
pub fn as_carryless(plan: &mut Plan, cx: &Context, phi: Node) -> Option<()> {
    let ([start, next], ty) = (plan.args(phi), plan[phi].ty);
    (ty.is_int() && matches!(ty.bits(), 8 | 16 | 32 | 64) && !plan.layout.big_endian).then_some(())?;
    // A state may be kept in a wider variable.
    let widths = [ty.bits(), 32, 24, 16, 8].into_iter().unique().filter(|&bits| bits <= ty.bits());
    let (matrix, bits, inputs) = (input_choices(plan, cx, phi).into_iter().cartesian_product(widths))
        .find_map(|(inputs, bits)| Some((matrix(plan, cx, phi, bits, &inputs)?, bits, inputs)))?;

    let mut trial = plan.clone();
    if bits < ty.bits() {
        let fits = trial.icmp_imm(IntPred::Ult, start, 1_u64 << bits);
        trial.require(fits, Retry::Later);
    }
    let input = join(&mut trial, &inputs);
    let args = [start].into_iter().chain(input).collect_vec();
    let states = trial.insert_before(phi, Kind::Carryless(matrix.into()), ty, &args);
    if input.is_some() {
        let [old, new] = [phi, states].map(|node| trial.float(Kind::Final, ty, &[node]));
        trial.replace(old, new);
    } else {
        let after = trial.float(Kind::Part(1), ty, &[states]);
        trial.substitute_all(Mapping::from_iter([(phi, states), (next, after)]));
        trial.max_lanes = trial.max_lanes.min(MAX_GENERATOR_BYTES / (4 * ty.bits() * ty.bytes()));
    }
    trial.sweep();
    (trial[phi].status == Status::Erased).then(|| *plan = trial)
}

/// What may be the step's inputs: the values that are loaded, or else the last ones that do not depend on the state.
fn input_choices(plan: &Plan, cx: &Context, phi: Node) -> [Vec<Node>; 2] {
    let dependents = plan.dependents(phi);
    [false, true].map(|stops_early| {
        let (mut seen, mut inputs, mut work) =
            (std::collections::BTreeSet::from([phi]), Vec::new(), vec![plan.next(phi)]);
        while let Some(node) = work.pop() {
            let is_passed = dependents.contains(&node) || !stops_early || plan[node].ty.is_ptr();
            match plan.op(node) {
                _ if !seen.insert(node) => {}
                Some((Op::Const(_), _)) => {}
                Some((op, args)) if is_passed && !args.is_empty() || *op == Op::Cast(CastOp::ZExt) => work.extend(args),
                None if is_passed && cx.constant_table(plan, node).is_some() => work.push(plan.address(node)),
                _ => inputs.extend(Some(node).filter(|&node| plan[node].ty.is_int() && !dependents.contains(&node))),
            }
        }
        inputs
    })
}

/// The step as a matrix, if it is linear in the inputs and the state's low `bits`, and leaves the other bits clear.
fn matrix(plan: &Plan, cx: &Context, phi: Node, bits: u32, inputs: &[Node]) -> Option<BitMatrix> {
    let (whole, input_bits) = (plan[phi].ty.bits(), inputs.iter().map(|&input| plan[input].ty.bits()).sum::<u32>());
    (input_bits <= u64::BITS).then_some(())?;
    let state = (0..whole).map(|bit| if bit < bits { Bit::variable(bit) } else { Bit::constant(false) }).collect();
    let mut variables = (whole..).map(Bit::variable);
    let given = inputs.iter().map(|&input| (input, variables.by_ref().take(plan[input].ty.bits() as usize).collect()));
    let next = bits::evaluate(plan, cx, plan.next(phi), given.chain([(phi, state)]).collect());
    let (mut columns, mut constant) = (vec![0_u64; (whole + input_bits) as usize], 0);
    for (row, bit) in (0..).zip(&next) {
        for &product in bit.products()? {
            (row < bits && product.count_ones() <= 1).then_some(())?;
            *columns.get_mut(product.trailing_zeros() as usize).unwrap_or(&mut constant) |= 1 << row;
        }
    }
    let of_input = columns.split_off(whole as usize);
    Some(BitMatrix { of_state: columns, of_input, constant })
}

/// The inputs side by side in one integer, the first at the bottom.
fn join(plan: &mut Plan, inputs: &[Node]) -> Option<Node> {
    let bits = inputs.iter().map(|&input| plan[input].ty.bits()).sum::<u32>().next_power_of_two().max(8);
    let (mut joined, mut place) = (plan.int(Type::int(bits), 0), 0);
    for &input in inputs {
        let own = if inputs.len() > 1 { plan.freeze(input) } else { input };
        let own = plan.resize(own, bits, Sign::Unsigned);
        let own = plan.binary_imm(BinOp::Shl, own, place);
        (joined, place) = (plan.binary(BinOp::Or, joined, own), place + plan[input].ty.bits());
    }
    (place > 0).then_some(joined)
}

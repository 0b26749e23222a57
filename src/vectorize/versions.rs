//! Gives a loop a fast path for each likely size of its records, such as the channels of a sample or the bytes of a pixel.
//! With the size known, an inner loop over the fields is unrolled, and a dependence on the record before has a distance.

use super::context::Environment;
use super::policy::{tune, worth};
use super::{Choice, UNROLLINGS, Verdict, prepare, realize};
use crate::ir::{Builder, Emit, Function, IntPred, Loop, Op, Value};
use std::iter::successors;

const MAX_STORES: usize = 4;
/// The likeliest first.
const FIELDS: [u32; 5] = [4, 2, 3, 1, 8];
/// The odds that a loop of this shape has such a size, and is not a matrix or a long delay.
pub(super) const ODDS: f32 = 0.5;

/// A quick test that spares most loops a further plan: there is an inner loop, or a load at an unknown distance from a
/// store to the same array.
pub fn may_apply(env: &Environment, id: Loop, levels: u32) -> bool {
    let function = env.function();
    let addresses = |is_wanted: fn(&Op) -> bool| {
        env.analyses
            .instructions(id)
            .filter(|&inst| is_wanted(&function[inst].op))
            .map(|inst| function[inst].args[0])
            .collect::<Vec<_>>()
    };
    let root = |address: Value| {
        successors(Some(address), |&value| matches!(function[value].op, Op::Index(_)).then(|| function[value].args[0]))
            .last()
    };
    let (loads, stores) =
        (addresses(|op| matches!(op, Op::Load { .. })), addresses(|op| matches!(op, Op::Store { .. })));
    let is_apart = |(from, to): (Value, Value)| {
        root(from) == root(to) && {
            let mut scev = env.scev();
            let [from, to] = [from, to].map(|address| scev.expr(address));
            let distance = scev.sub(to, from);
            scev.as_constant(distance).is_none() && scev.is_invariant(distance, id)
        }
    };
    levels == 2 || levels == 1 && stores.len() <= MAX_STORES && itertools::iproduct!(loads, stores).any(is_apart)
}

/// Puts the versions that pay in front of whatever the nest has got so far.
pub fn add(env: &Environment, id: Loop, general: Verdict) -> Verdict {
    let (mut versions, mut growth) = (Vec::new(), 0);
    for fields in FIELDS {
        match choose(env, id, fields, growth) {
            Ok((unknown, choice)) => {
                growth += choice.estimate.growth;
                versions.push((unknown, fields, choice));
            }
            Err(failed @ Verdict::Failed(_)) => return failed,
            Err(_) if versions.is_empty() => return general,
            Err(_) => {}
        }
    }
    let (host, scalar) = (env.function(), &versions[0].2.scalar);
    let mut code = Builder::new(host.layout);
    let (starts, join) =
        (scalar.phis.iter().filter_map(|&phi| host.incoming_from(phi, scalar.preheader)), code.new_block());
    let starts: Vec<_> = starts.map(|start| code.host(host, start)).collect();
    let results: Vec<_> = starts.iter().map(|&start| code.phi(join, code.type_of(start))).collect();
    let finish = |code: &mut Builder, fragment: Option<&Function>| {
        let values = fragment.map_or_else(|| starts.clone(), |fragment| code.inline(fragment));
        results.iter().zip(values).for_each(|(&phi, value)| code.add_incoming(phi, code.block, value));
        code.jump(join);
    };
    for (unknown, fields, choice) in &versions {
        let unknown = code.host(host, *unknown);
        let unknown = code.freeze(unknown);
        let (applies, [own, others]) =
            (code.icmp_imm(IntPred::Eq, unknown, *fields), [(); 2].map(|()| code.new_block()));
        code.branch(applies, own, others);
        code.block = own;
        finish(&mut code, Some(&choice.code));
        code.block = others;
    }
    finish(&mut code, if let Verdict::Vectorized(choice) = &general { Some(&choice.code) } else { None });
    code.block = join;
    Verdict::Vectorized(Box::new(Choice { code: code.finish(&results), ..versions.swap_remove(0).2 }))
}

/// The estimate for the likeliest size, if the loop would get versions.
pub fn forecast(env: &Environment, id: Loop, levels: u32) -> Option<tune::Estimate> {
    (may_apply(env, id, levels) && super::check_allowed(env, id, levels, 0.0).is_ok()).then_some(())?;
    choose(env, id, FIELDS[0], 0).ok().map(|(_, choice)| choice.estimate)
}

/// `earlier` is the size of the versions so far.
fn choose(env: &Environment, id: Loop, fields: u32, earlier: usize) -> Result<(Value, Choice), Verdict> {
    let (cx, plan) = prepare(env, id, Some(fields))?;
    let unknown = plan.record_size.expect("the plan is a version");
    let estimate = tune::tune(&plan, &cx, UNROLLINGS)?;
    worth::check(&plan, &cx, &tune::Estimate { growth: earlier + estimate.growth, ..estimate })?;
    Ok((unknown, realize(cx, plan, estimate)?))
}

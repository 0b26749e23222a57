//! Gives a loop a fast path for each likely size of its records, such as the channels of a sample or the bytes of a pixel.
//! With the size known, an inner loop over the fields is unrolled, and a dependence on the record before has a distance.

use super::context::{Context, Surroundings, Version};
use super::policy::{tune, worth};
use super::{Choice, UNROLLINGS, Verdict, build, codegen, transform};
use crate::ir::{Builder, Emit, Function, IntPred, Loop, Op, Value};
use crate::plan::Shapes;
use crate::verify;
use std::iter::successors;

const MAX_STORES: usize = 4;
/// The likeliest first.
const FIELDS: [u32; 5] = [4, 2, 3, 1, 8];
/// The odds that a loop of this shape has such a size, and is not a matrix or a long delay.
const ODDS: f32 = 0.5;

/// A quick test that spares most loops a further plan: there is an inner loop, or a load at an unknown distance from a
/// store to the same array.
pub fn may_apply(around: &mut Surroundings, id: Loop, levels: u32) -> bool {
    let function = around.function();
    let addresses = |is_wanted: fn(&Op) -> bool| {
        let insts = around.analyses.loops[id].blocks.iter().flat_map(|&block| &function[block].insts);
        insts.filter(|&&inst| is_wanted(&function[inst].op)).map(|&inst| function[inst].args[0]).collect::<Vec<_>>()
    };
    let root = |address: Value| {
        successors(Some(address), |&value| matches!(function[value].op, Op::Index(_)).then(|| function[value].args[0]))
            .last()
    };
    let (loads, stores) =
        (addresses(|op| matches!(op, Op::Load { .. })), addresses(|op| matches!(op, Op::Store { .. })));
    let is_apart = |(from, to): (Value, Value)| {
        root(from) == root(to) && {
            let [from, to] = [from, to].map(|address| around.scev.expr(address));
            let distance = around.scev.sub(to, from);
            around.scev.as_constant(distance).is_none() && around.scev.is_invariant(distance, id)
        }
    };
    levels == 2 || levels == 1 && stores.len() <= MAX_STORES && itertools::iproduct!(loads, stores).any(is_apart)
}

/// Puts the versions that pay in front of whatever the nest has got so far.
pub fn add(around: &mut Surroundings, id: Loop, general: Verdict) -> Verdict {
    let (mut versions, mut growth) = (Vec::new(), 0);
    for fields in FIELDS {
        match choose(around, id, fields, growth) {
            Ok((unknown, choice)) => {
                growth += choice.estimate.growth;
                versions.push((unknown, fields, choice));
            }
            Err(failed @ Verdict::Failed(_)) => return failed,
            Err(_) if versions.is_empty() => return general,
            Err(_) => {}
        }
    }
    let (host, scalar) = (around.function(), &versions[0].2.scalar);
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
pub fn forecast(around: &mut Surroundings, id: Loop, levels: u32) -> Option<tune::Estimate> {
    (may_apply(around, id, levels) && super::check_allowed(around, id, levels, 0.0).is_ok()).then_some(())?;
    choose(around, id, FIELDS[0], 0).ok().map(|(_, choice)| choice.estimate)
}

/// `earlier` is the size of the versions so far.
fn choose(around: &mut Surroundings, id: Loop, fields: u32, earlier: usize) -> Result<(Value, Choice), Verdict> {
    let scalar = build::scalar_loop(around, id)?;
    let mut cx = Context::new(around, scalar);
    (cx.version, cx.outlook.heat) = (Some(Version { fields, unknown: None }), ODDS * cx.outlook.heat);
    super::check_heat(&cx)?;
    let plan = transform::plan_loop(&mut cx)?;
    let unknown = cx.version.and_then(|version| version.unknown).expect("the plan is a version");
    let estimate = tune::tune(&plan, &mut cx, UNROLLINGS)?;
    worth::check(&plan, &cx, &tune::Estimate { growth: earlier + estimate.growth, ..estimate })?;
    let code = codegen::generate(&plan, &Shapes::new(&plan), cx.around, &cx.scalar, estimate.tuning).code;
    verify::code::check(&code, &cx.subject()).map_err(Verdict::Failed)?;
    Ok((unknown, Choice { scalar: cx.scalar, plan, estimate, code }))
}

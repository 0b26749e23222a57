//! Gives a nest a fast path for each likely length of its inner loop, where that goes over the channels of a sample or
//! the bytes of a value. With the length known, the inner loop is unrolled and the outer one's accesses form groups.

use super::context::{Context, Surroundings, Version};
use super::policy::{tune, worth};
use super::{Choice, UNROLLINGS, Verdict, build, codegen, transform};
use crate::ir::{Builder, Emit, Function, IntPred, Loop, Value};
use crate::plan::Shapes;
use crate::verify::{self, plan::Subject};

/// The likeliest first.
const FIELDS: [u32; 5] = [4, 2, 3, 1, 8];
/// The odds that a nest of this shape has such a length, and is not a matrix.
const ODDS: f32 = 0.5;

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
    let code = codegen::lower(&plan, &Shapes::new(&plan), cx.around, &cx.scalar, estimate.tuning).code;
    verify::code::check(&code, &Subject::new(&cx)).map_err(Verdict::Failed)?;
    Ok((unknown, Choice { scalar: cx.scalar, plan, estimate, code }))
}

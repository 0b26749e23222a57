//! Emits the tests before a nest. Each that fails leads to the original, before anything has been stored.
//!
//! Their arithmetic is exact: parameters are seen to be small, and each product is tested for overflow.

use super::Emitter;
use super::control::{Later, Span};
use crate::analysis::affine::{Counter, Extent, Param, Poly, Var};
use crate::analysis::scev::Expander;
use crate::ir::{BinOp, Emit, IntPred, Intrinsic, Op, Sign, Type, Value};
use crate::nest::arrays::{Array, Arrays, Dimension, Rows};
use crate::nest::survey::{Guarded, Pace, Step, Survey, all_steps};
use crate::nest::tree::{MAX_SIZE, Need};
use itertools::Itertools;
use std::collections::BTreeMap;

/// No term is larger, so that no sum overflows.
const MAX_TERM: i128 = 1 << 56;
const MAX_TERMS: usize = 32;
/// A small nest feels each spill, so the original is weighted to get the registers. The new code's loops stay hot.
const SMALL_ODDS: u32 = 127;
/// Comparing two rows' addresses is worth it for each this many bytes in a row; for each one if the block reuses rows.
const BYTES_PER_COMPARISON: i128 = 64;
/// Stands for a parameter that the survey has not met.
const UNMEASURED: i64 = i64::MIN;

#[derive(Clone, Copy)]
pub struct Tests<'a> {
    pub survey: &'a Survey,
    pub arrays: &'a Arrays,
    /// Whether even tiny nests take the new code.
    pub takes_small: bool,
}

/// What the survey has found so far.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Finding {
    Param(Param),
    /// The least (false) or greatest offset in an array's table of a row that is used.
    Row(usize, bool),
    /// The same for the bytes that are read from a table.
    Read(Value, bool),
    /// The same for the bytes round the start of a table that no store touches.
    Untouched(Value, bool),
    /// The end of the iterations of a loop that have been walked.
    Seen(Counter),
}

type Findings = BTreeMap<Finding, Value>;

/// The address of some bytes, and their number.
type Bytes = (Value, Value);

impl Emitter<'_> {
    pub(super) fn test(&mut self, tests: Tests) {
        let steps = all_steps(&tests.survey.steps);
        let wishes = if tests.takes_small { Vec::new() } else { self.wishes() };
        let mut expander = Expander::default();
        for (param, unknown) in self.nest.params.iter().filter(|(_, unknown)| unknown.loads.is_empty()) {
            let value = expander.expand(self.scev, &mut self.b, unknown.expr);
            self.params[param] = Some(self.as_param(value));
        }
        // Tiny nests leave after as few instructions as possible.
        for wish in &wishes {
            self.test_wishes(std::slice::from_ref(wish), None);
            let (from, is_first) = (self.b.block, self.b.function[self.refuse].preds.is_empty());
            self.branch_on_tests();
            if is_first && from != self.b.block {
                self.b.function[from].weights = [1, SMALL_ODDS].into();
            }
        }

        let needs = steps.iter().filter_map(|step| if let Step::Need(need) = &step.1 { Some(need) } else { None });
        let writes = steps.iter().filter_map(|step| if let Step::Write(_, span) = &step.1 { Some(span) } else { None });
        let dimensions = tests.arrays.list.iter().flat_map(|array| &array.dimensions);
        let extents = (needs.chain(&tests.survey.needs).map(|need| &need.extent))
            .chain(writes.flatten())
            .chain(tests.arrays.list.iter().flat_map(|array| array.span.iter().chain(&array.rest)))
            .chain(dimensions.clone().flat_map(|dimension| &dimension.subscripts));
        let polys = extents.flat_map(Extent::polys).chain(dimensions.map(|dimension| &dimension.stride));
        for var in polys.flat_map(Poly::vars).sorted().dedup() {
            if let Var::Param(param) = var
                && let Some(value) = self.params[param]
            {
                self.limit(value, MAX_SIZE);
            }
        }
        tests.survey.needs.iter().for_each(|need| self.need(need));
        self.branch_on_tests();

        let mut findings = self.no_findings(&steps);
        self.survey(&tests.survey.steps, &wishes, &mut findings);
        self.take_params(&findings);
        for (finding, &value) in &findings {
            if let Finding::Param(_) = finding {
                self.require_imm(IntPred::Ne, value, UNMEASURED.into());
            }
        }
        self.branch_on_tests();
        tests.arrays.list.iter().for_each(|array| self.test_strides(array));
        tests.arrays.suspects.iter().for_each(|&pair| self.test_overlap(tests.arrays, pair, &findings));
        self.branch_on_tests();
    }

    fn as_param(&mut self, value: Value) -> Value {
        self.b.resize(value, 64, if self.b.type_of(value) == Type::BOOL { Sign::Unsigned } else { Sign::Signed })
    }

    fn require(&mut self, pred: IntPred, a: Value, b: Value) {
        let holds = self.b.icmp(pred, a, b);
        self.pending.push(holds);
    }

    pub(super) fn require_imm(&mut self, pred: IntPred, a: Value, constant: i128) {
        let b = self.b.int_like(a, constant);
        self.require(pred, a, b);
    }

    fn branch_on_tests(&mut self) {
        let tests = std::mem::take(&mut self.pending);
        let all = self.all(tests.into_iter().unique());
        if !self.b.as_constant(all).is_some_and(|known| known.is_one()) {
            let next = self.b.new_block();
            self.b.branch(all, next, self.refuse);
            self.b.block = next;
        }
    }

    fn limit(&mut self, value: Value, size: i128) {
        let shifted = self.plus(value, size);
        self.require_imm(IntPred::Ule, shifted, 2 * size);
    }

    fn product(&mut self, a: Value, b: Value) -> Value {
        let overflows = self.b.emit(Op::Overflow(BinOp::Mul, Sign::Signed), Type::BOOL, &[a, b]);
        let product = self.b.mul(a, b);
        self.require_imm(IntPred::Eq, overflows, 0);
        self.limit(product, MAX_TERM);
        product
    }

    fn exact(&mut self, poly: &Poly) -> Value {
        let mut sum = self.number(0);
        if poly.terms().count() > MAX_TERMS || poly.terms().any(|term| term.1.abs() > MAX_TERM) {
            self.require(IntPred::Ne, sum, sum);
        }
        for (factors, scale) in poly.terms() {
            let is_small = factors.len() <= 1 && scale.abs() <= MAX_TERM / MAX_SIZE;
            let term = factors.iter().fold(self.number(scale), |term, &var| {
                if is_small { self.b.mul(term, self.var(var)) } else { self.product(term, self.var(var)) }
            });
            sum = self.b.add(sum, term);
        }
        sum
    }

    /// The least and the greatest value.
    fn extent(&mut self, extent: &Extent) -> Span {
        let mut sums = [self.number(0); 2];
        for part in &extent.parts {
            let [lows, highs] =
                [&part.low, &part.high].map(|polys| polys.iter().map(|poly| self.exact(poly)).collect_vec());
            let low = lows.into_iter().reduce(|a, b| self.max(a, b));
            let mut ends =
                [low, highs.into_iter().reduce(|a, b| self.min(a, b))].map(|end| end.expect("a part has bounds"));
            if part.scale != 1.into() {
                let scale = self.exact(&part.scale);
                let [a, b] = ends.map(|end| self.product(end, scale));
                ends = [self.min(a, b), self.max(a, b)];
            }
            sums = [0, 1].map(|end| self.b.add(sums[end], ends[end]));
        }
        sums.into()
    }

    fn hull(&mut self, extents: &[Extent]) -> Span {
        let spans = extents.iter().map(|extent| self.extent(extent)).collect_vec();
        spans.into_iter().reduce(|a, b| (self.min(a.0, b.0), self.max(a.1, b.1))).expect("there is an access")
    }

    /// The distance between the ends of the hull, which is 0 if it is empty.
    fn spread_of(&mut self, extents: &[Extent]) -> Span {
        let (low, high) = self.hull(extents);
        let high = self.max(low, high);
        (low, self.b.sub(high, low))
    }

    fn need(&mut self, need: &Need) {
        let (low, high) = self.extent(&need.extent);
        need.low.into_iter().for_each(|least| self.require_imm(IntPred::Sge, low, least));
        need.high.into_iter().for_each(|most| self.require_imm(IntPred::Sle, high, most));
    }

    /// A dimension with several subscripts in use must step over all that those with shorter strides span.
    fn test_strides(&mut self, array: &Array) {
        if array.dimensions.is_empty() {
            return;
        }
        let (rest, zero) = (self.spread_of(&array.rest).1, self.number(0));
        let measure = |dimension: &Dimension| {
            let (stride, spread) = (self.exact(&dimension.stride), self.spread_of(&dimension.subscripts).1);
            let stride = self.b.intrinsic(Intrinsic::Abs, &[stride]);
            (stride, self.product(stride, spread), self.b.icmp(IntPred::Eq, spread, zero))
        };
        let dimensions = array.dimensions.iter().map(measure).collect_vec();
        for (index, &(stride, _, is_single)) in dimensions.iter().enumerate() {
            let others = dimensions.iter().enumerate().filter(|other| other.0 != index);
            let below = others.fold(rest, |sum, (_, &(other, span, _))| {
                let is_shorter = self.b.icmp(IntPred::Ule, other, stride);
                let span = self.b.select(is_shorter, span, zero);
                self.b.add(sum, span)
            });
            let steps_over = self.b.icmp(IntPred::Uge, stride, below);
            let is_fine = self.b.binary(BinOp::Or, is_single, steps_over);
            self.pending.push(is_fine);
        }
    }

    fn as_number(&mut self, pointer: Value) -> Value {
        let pointer = self.b.freeze(pointer);
        self.b.resize(pointer, 64, Sign::Unsigned)
    }

    fn are_apart(&mut self, a: Bytes, b: Bytes) -> Value {
        let clears = [(a, b), (b, a)].map(|(first, second)| {
            let distance = self.b.sub(second.0, first.0);
            self.b.icmp(IntPred::Uge, distance, first.1)
        });
        self.all(clears)
    }

    /// Gives `body` the offset in the table and the address of each row of an array, up to the offset `end`.
    fn each_pointer(
        &mut self,
        (index, rows): (usize, &Rows),
        findings: &Findings,
        end: Option<Value>,
        start: &[Value],
        body: impl FnOnce(&mut Self, Value, Value, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let (base, stride) = match rows {
            Rows::Table { base, stride, .. } => (base, *stride),
            Rows::One(pointer) => {
                let (pointer, offset) = (self.host(*pointer), self.number(0));
                let address = self.as_number(pointer);
                return body(self, offset, address, start);
            }
        };
        let end = end.unwrap_or_else(|| self.plus(findings[&Finding::Row(index, true)], 1));
        self.walk((findings[&Finding::Row(index, false)], end), start, Later::Nothing, |e, offset, state| {
            let table = e.base(base);
            let entry = e.b.advance(table, offset);
            let pointer = e.access(entry, e.b.function.layout.pointer, 1, None);
            let address = e.as_number(pointer);
            let next = body(e, offset, address, state);
            (e.plus(offset, stride), next)
        })
    }

    /// Each row of the second is tested against the hull of the first's rows, and if that fails against each of them.
    /// Of one table, a row is tested against those before it. Rows in no order would take quadratic time, so each earns
    /// comparisons by its length, and the test fails when they run out.
    fn test_overlap(&mut self, arrays: &Arrays, (first, second): (usize, usize), findings: &Findings) {
        let [(a, a_span), (b, b_span)] =
            [first, second].map(|index| ((index, &arrays.list[index].rows), self.spread_of(&arrays.list[index].span)));
        let bytes = |e: &mut Self, address, span: Span| (e.b.add(address, span.0), span.1);
        let include = |e: &mut Self, address, ends: &[Value]| {
            vec![
                e.b.intrinsic(Intrinsic::UMin, &[ends[0], address]),
                e.b.intrinsic(Intrinsic::UMax, &[ends[1], address]),
            ]
        };
        if !a.1.is_table() && !b.1.is_table() {
            let [x, y] = [(a, a_span), (b, b_span)].map(|(array, span)| {
                let address = self.each_pointer(array, findings, None, &[], |_, _, address, _| vec![address])[0];
                bytes(self, address, span)
            });
            let are_apart = self.are_apart(x, y);
            return self.pending.push(are_apart);
        }
        self.branch_on_tests();
        let mut ends = vec![self.number(-1), self.number(0)];
        if first != second {
            ends = self.each_pointer(a, findings, None, &ends, |e, _, address, ends| {
                if a.1.is_table() { include(e, address, ends) } else { vec![address; 2] }
            });
        }
        let rows = match a.1 {
            Rows::Table { stride, .. } => {
                let bytes = self.b.sub(findings[&Finding::Row(first, true)], findings[&Finding::Row(first, false)]);
                self.b.binary_imm(BinOp::LShr, bytes, stride.ilog2())
            }
            Rows::One(_) => self.number(0),
        };
        let price = if self.block.rows.is_some() { 1 } else { BYTES_PER_COMPARISON };
        let earned = self.b.binary_imm(BinOp::LShr, b_span.1, price.ilog2());
        ends.push(self.b.binary_imm(BinOp::Mul, rows, 4));
        self.each_pointer(b, findings, None, &ends, |e, offset, address, ends| {
            let (row, reach) = (bytes(e, address, b_span), e.b.sub(ends[1], ends[0]));
            let length = e.b.intrinsic(Intrinsic::UAddSat, &[reach, a_span.1]);
            let hull = bytes(e, ends[0], (a_span.0, length));
            let is_clear = e.are_apart(hull, row);
            let is_near = e.b.not(is_clear);
            let credit = e.b.intrinsic(Intrinsic::UAddSat, &[ends[2], earned]);
            let credit = e.when(is_near, &[credit], |e| {
                e.require(IntPred::Uge, credit, rows);
                e.branch_on_tests();
                e.each_pointer(a, findings, (first == second).then_some(offset), &[], |e, _, other, _| {
                    let other = bytes(e, other, a_span);
                    let are_apart = e.are_apart(other, row);
                    e.pending.push(are_apart);
                    e.branch_on_tests();
                    Vec::new()
                });
                vec![e.b.sub(credit, rows)]
            });
            [if first == second { include(e, address, ends) } else { ends[..2].to_vec() }, credit].concat()
        });
    }

    fn no_findings(&mut self, steps: &[&Guarded]) -> Findings {
        let (least, most) = (self.number(i64::MIN), self.number(i64::MAX));
        let of = |step: &&Guarded| match step.1 {
            Step::Measure(param, _) => vec![(Finding::Param(param), least)],
            Step::Row(array, _) => vec![(Finding::Row(array, false), most), (Finding::Row(array, true), least)],
            Step::Read { table, .. } => vec![
                (Finding::Read(table, false), most),
                (Finding::Read(table, true), least),
                (Finding::Untouched(table, false), least),
                (Finding::Untouched(table, true), most),
            ],
            Step::Loop { counter, pace: Pace::Unseen, .. } => vec![(Finding::Seen(counter), least)],
            _ => Vec::new(),
        };
        steps.iter().flat_map(of).collect()
    }

    fn take_params(&mut self, findings: &Findings) {
        for (finding, &value) in findings {
            if let Finding::Param(param) = *finding {
                self.params[param] = Some(value);
            }
        }
    }

    fn survey(&mut self, steps: &[Guarded], wishes: &[Poly], findings: &mut Findings) {
        let values = |findings: &Findings| findings.values().copied().collect_vec();
        let update = |findings: &mut Findings, values: &[Value]| {
            findings.values_mut().zip(values).for_each(|(old, new)| *old = *new)
        };
        for (guard, step) in steps {
            self.take_params(findings);
            let holds = guard.iter().map(|poly| self.holds(poly)).collect_vec();
            let holds = self.all(holds);
            let after = self.when(holds, &values(findings), |e| {
                let Step::Loop { counter, low, highs, pace, body } = step else {
                    e.survey_step(step, wishes, findings);
                    e.branch_on_tests();
                    return values(findings);
                };
                let span = e.span(low, highs);
                e.walk(span, &values(findings), Later::Nothing, |e, iteration, state| {
                    e.counters[*counter] = Some(iteration);
                    update(findings, state);
                    e.survey(body, wishes, findings);
                    let next = e.plus(iteration, 1);
                    let skips_to = match pace {
                        Pace::None => span.1,
                        Pace::Last => e.plus(span.1, -1),
                        Pace::Unseen => findings[&Finding::Seen(*counter)],
                        Pace::All => next,
                    };
                    let next = if *pace == Pace::None { skips_to } else { e.max(next, skips_to) };
                    findings.entry(Finding::Seen(*counter)).and_modify(|seen| *seen = next);
                    (next, values(findings))
                })
            });
            update(findings, &after);
        }
    }

    fn survey_step(&mut self, step: &Step, wishes: &[Poly], findings: &mut Findings) {
        let mut include = |e: &mut Self, finding: &dyn Fn(bool) -> Finding, (low, high): Span| {
            findings.insert(finding(false), e.min(findings[&finding(false)], low));
            findings.insert(finding(true), e.max(findings[&finding(true)], high));
        };
        match step {
            Step::Need(need) => self.need(need),
            Step::Row(array, offset) => {
                let offset = self.poly(offset);
                include(self, &|end| Finding::Row(*array, end), (offset, offset));
            }
            Step::Read { table, offset, bytes } => {
                let span = (self.poly(offset), self.poly(&(offset.clone() + bytes)));
                include(self, &|end| Finding::Read(*table, end), span);
                self.test_untouched(*table, findings);
            }
            Step::Write(base, span) => {
                let (pointer, (offset, length)) = (self.base(base), self.spread_of(span));
                let address = self.as_number(pointer);
                let address = self.b.add(address, offset);
                let tables = findings
                    .keys()
                    .filter_map(|finding| if let Finding::Read(table, false) = *finding { Some(table) } else { None });
                for table in tables.collect_vec() {
                    let pointer = self.host(table);
                    let anchor = self.as_number(pointer);
                    let start = self.b.sub(address, anchor);
                    let end = self.b.intrinsic(Intrinsic::SAddSat, &[start, length]);
                    let is_below = self.b.icmp_imm(IntPred::Sle, end, 0);
                    let [low, high] = [false, true].map(|end| findings[&Finding::Untouched(table, end)]);
                    let (raised, lowered) = (self.max(low, end), self.min(high, start));
                    findings.insert(Finding::Untouched(table, false), self.b.select(is_below, raised, low));
                    findings.insert(Finding::Untouched(table, true), self.b.select(is_below, high, lowered));
                    self.test_untouched(table, findings);
                }
            }
            Step::Measure(param, accesses) => {
                let (unknown, mut expander) = (&self.nest.params[*param], Expander::default());
                for (&(leaf, load), access) in unknown.loads.iter().zip(accesses) {
                    let (ty, at) = (self.nest.nodes[load].ty, self.address(&access.address));
                    let loaded = self.access(at, ty, access.align, None);
                    let loaded = self.b.freeze(loaded);
                    expander.bind(leaf, self.b.resize(loaded, ty.bits(), Sign::Unsigned));
                }
                let value = expander.expand(self.scev, &mut self.b, unknown.expr);
                let (value, known) = (self.as_param(value), findings[&Finding::Param(*param)]);
                let is_new = self.b.icmp_imm(IntPred::Eq, known, UNMEASURED);
                let expected = self.b.select(is_new, value, known);
                self.require(IntPred::Eq, value, expected);
                self.limit(value, MAX_SIZE);
                findings.insert(Finding::Param(*param), value);
                self.params[*param] = Some(value);
                self.test_wishes(wishes, Some(*param));
            }
            Step::Loop { .. } => unreachable!("loops are walked"),
        }
    }

    fn test_untouched(&mut self, table: Value, findings: &Findings) {
        self.require(IntPred::Sge, findings[&Finding::Read(table, false)], findings[&Finding::Untouched(table, false)]);
        self.require(IntPred::Sle, findings[&Finding::Read(table, true)], findings[&Finding::Untouched(table, true)]);
    }
}

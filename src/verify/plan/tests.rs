//! Each rule finds a plan that breaks it.

use super::{Subject, Watcher, shapes};
use crate::ir::{BinOp, Emit, Flags, FloatKind, IntPred, Lanes, Op, Scalar, Type};
use crate::plan::{Access, Cause, Fold, Kind, Limit, Node, Plan, Reach, Region, Retry, Shape, Shapes, Status};
use crate::verify::example::{Example, assert_fault};

const CERTAIN: Access = Access { align: 1, reach: Reach::Certain };
const ADD: Op = Op::Binary(BinOp::Add);

/// The example's plan, with its index as an induction.
struct Case {
    example: Example,
    plan: Plan,
    watcher: Watcher,
    all: Node,
    start: Node,
    load: Node,
    exit: Node,
    store: Node,
    latch: Node,
    finish: Node,
    resume: Node,
}

impl Case {
    fn new() -> Self {
        let example = Example::new();
        let (function, mut plan) = (&example.analyses.function, Plan::new(Default::default()));
        let [input, output, count] = example.inputs.map(|value| plan.emit(Op::Host(value), function[value].ty, &[]));
        let (start, one, all) = (plan.float(Kind::State(0), Type::I64, &[]), plan.int(Type::I64, 1), plan.truth(true));
        let index = plan.induction(Region::BODY, start, one);
        let [source, target] = [input, output].map(|base| plan.index(base, index, 1));
        let load = plan.append(Region::BODY, Kind::Load(CERTAIN), Type::I8, &[source, all]);
        let (is_found, next) = (plan.icmp_imm(IntPred::Eq, load, 0), plan.add(index, one));
        let is_done = plan.icmp(IntPred::Eq, next, count);
        let (no, reached) = (plan.truth(false), plan.float(Kind::Final, Type::I64, &[index]));
        let mut place = |region, origin, kind, args: &[Node]| {
            plan.standing_for(origin, |plan| plan.append(region, kind, Type::VOID, args))
        };
        let [first_test, last_test] = [0, 1].map(|block| Some(function.terminator(example.scalar.planned[block])));
        let exit = place(Region::BODY, first_test, Kind::Guard(Cause::Exit), &[is_found]);
        let store = place(Region::BODY, Some(example.store), Kind::Store(CERTAIN), &[target, load, all]);
        let latch = place(Region::BODY, last_test, Kind::Guard(Cause::Latch), &[is_done]);
        let finish = place(Region::RESUME, None, Kind::Finish, &[no, reached]);
        let resume = place(Region::RESUME, None, Kind::Resume, &[reached]);
        plan.sweep();
        Self { example, plan, watcher: Watcher::default(), all, start, load, exit, store, latch, finish, resume }
    }

    fn check(&mut self) -> Result<(), String> {
        self.watcher.check(&self.plan, "tinker", &self.example.subject())
    }

    /// Turns the latch's guard into a cap that is `excess` too high.
    fn cap(&mut self, excess: i64) {
        let plan = &mut self.plan;
        let (start, count) = (self.start, plan.emit(Op::Host(self.example.inputs[2]), Type::I64, &[]));
        let left = plan.sub(count, start);
        let (allowed, done) = (plan.advance_imm(left, excess), plan.float(Kind::Done, Type::I64, &[]));
        let finished = plan.icmp(IntPred::Eq, done, left);
        plan.set_operand(self.finish, 0, finished);
        plan.cap(allowed, Limit::End);
        plan.erase(self.latch);
        plan.sweep();
    }

    fn read_ahead(&mut self, reach: Reach) {
        self.plan.recipes[self.load].kind = Kind::Load(Access { align: 1, reach });
    }

    fn schedule(&mut self) {
        fn place(plan: &mut Plan, node: Node) {
            for arg in plan[node].args.clone() {
                if plan[arg].status == Status::Floating {
                    place(plan, arg);
                }
            }
            plan.move_to_end(node, plan[node].region);
        }
        self.cap(0);
        self.read_ahead(Reach::Object);
        self.plan.append(Region::ENTRY, Kind::TestCaps, Type::VOID, &[]);
        self.plan.placed().into_iter().for_each(|node| place(&mut self.plan, node));
        self.plan.is_scheduled = true;
    }

    /// Stores a new recipe's value in place of the loaded one.
    fn store_value(&mut self, kind: Kind, ty: Type, args: &[Node]) -> Node {
        let node = match kind.floats() {
            true => self.plan.float(kind, ty, args),
            false => self.plan.insert_before(self.store, kind, ty, args),
        };
        self.plan.set_operand(self.store, 1, node);
        node
    }

    /// Gives the loop and a phi in it.
    fn inner_loop(&mut self) -> (Node, Node) {
        let (plan, load) = (&mut self.plan, self.load);
        let region = plan.new_region(Region::BODY);
        let owner = plan.insert_before(self.store, Kind::Loop(region), Type::VOID, &[self.all]);
        let phi = plan.append(region, Kind::Phi, Type::I8, &[load, load]);
        plan.append(region, Kind::Repeat, Type::VOID, &[self.all, phi]);
        self.store_value(Kind::Part(0), Type::I8, &[owner]);
        (owner, phi)
    }
}

#[track_caller]
fn check<T>(expected: &str, damage: impl FnOnce(&mut Case) -> T) {
    let mut case = Case::new();
    damage(&mut case);
    assert_fault(case.check(), expected);
}

/// The damage is done to a plan that has passed, once `prepare` has had its turn.
#[track_caller]
fn check_after<S, T>(prepare: impl FnOnce(&mut Case) -> S, expected: &str, damage: impl FnOnce(&mut Case, S) -> T) {
    check(expected, |case| {
        case.check().unwrap();
        let prepared = prepare(case);
        case.check().unwrap();
        damage(case, prepared)
    });
}

#[test]
fn a_failure_names_the_transform_the_recipe_and_the_operand_and_shows_the_plan() {
    let mut case = Case::new();
    case.plan.set_operand(case.store, 2, case.load);
    let (message, store) = (case.check().unwrap_err(), case.plan.describe(case.store));
    let fault = format!("after tinker, operand 2 of `{store}` is wrong: expected the type i1, not i8");
    assert_eq!(message, format!("{fault}, in this plan:\n{}", case.plan));
}

#[test]
fn without_the_option_only_the_scheduled_plan_is_checked() {
    let mut case = Case::new();
    case.plan.recipes[case.load].flags = Flags::NSW;
    let cheaply = |case: &Case| {
        Watcher::default().check(&case.plan, "tinker", &Subject { is_thorough: false, ..case.example.subject() })
    };
    assert_eq!(cheaply(&case), Ok(()));
    case.schedule();
    assert_fault(cheaply(&case), "no flag that makes poison");
}

#[test]
fn uses_agree_both_ways() {
    check("a recipe that exists", |case| case.plan.erase(case.load));
    check("the users", |case| case.plan.recipes[case.load].users.pop());
    check("the users", |case| case.plan.recipes[case.load].users.push(case.latch));
}

#[test]
fn regions_list_their_recipes_and_have_one_exit() {
    check("to be listed by [region1]", |case| case.plan.regions[Region::BODY].nodes.push(case.load));
    check("should end in `resume`", |case| case.plan.move_to_end(case.finish, Region::RESUME));
    check("one terminator", |case| case.plan.insert_before(case.store, Kind::Resume, Type::VOID, &[]));
    check_after(Case::inner_loop, "to own its region", |case, (_, phi)| {
        let region = case.plan[phi].region;
        case.plan.regions[region].depth += 1;
    });
    check("a region that some recipe runs", |case| {
        let region = case.plan.new_region(Region::BODY);
        case.plan.move_to_end(case.store, region);
    });
}

#[test]
fn recipes_suit_their_region_and_the_stage() {
    check("a region that can hold it", |case| case.plan.append(Region::BODY, Kind::TestCaps, Type::VOID, &[]));
    check("a region that can hold it", |case| case.plan.append(Region::ENTRY, Kind::Phi, Type::BOOL, &[case.all; 2]));
    check("legal at this stage", |case| case.store_value(Kind::Previous, Type::BOOL, &[case.all; 2]));
    check("legal at this stage", |case| case.plan.is_scheduled = true);
}

#[test]
fn nothing_is_dead() {
    check("to be used or erased", |case| case.plan.add(case.load, case.load));
}

#[test]
fn operands_have_their_number_and_types() {
    check("2 operands, not 1", |case| case.store_value(Kind::Phi, Type::BOOL, &[case.all]));
    check("the type i8, not i64", |case| case.store_value(Kind::Op(ADD), Type::I8, &[case.load, case.start]));
    check("a pointer, not i8", |case| case.store_value(Kind::Load(CERTAIN), Type::I8, &[case.load, case.all]));
    check("a scalar type", |case| case.store_value(Kind::Op(Op::Poison), Type::I8.vector(Lanes::fixed(4)), &[]));
    check("expected a count", |case| case.store_value(Kind::Expand(CERTAIN), Type::I8, &[case.start; 2]));
    check("exists before the loop", |case| {
        case.store_value(Kind::Op(Op::Host(case.example.scalar.phis[0])), Type::I64, &[])
    });
}

#[test]
fn parts_are_in_range() {
    check("a recipe with this part", |case| case.store_value(Kind::Part(1), Type::I8, &[case.load]));
    check_after(Case::inner_loop, "a recipe with this part", |case, (owner, _)| {
        case.store_value(Kind::Part(1), Type::I8, &[owner]);
        case.plan.sweep();
    });
}

#[test]
fn carried_values_and_live_outs_are_handed_over() {
    check("resume` is wrong: expected 1 operands, not 0", |case| case.plan.set_operands(case.resume, &[]));
    check("2 operands, not 1", |case| case.plan.set_operands(case.finish, &[case.plan[case.finish].args[0]]));
    check("expected a recurrence", |case| {
        let last = case.plan.float(Kind::Final, Type::I8, &[case.load]);
        let wide = case.plan.resize(last, 64, crate::ir::Sign::Signed);
        case.plan.set_operand(case.resume, 0, wide);
    });
}

#[test]
fn loops_are_closed() {
    check("this region or one around it", |case| {
        let index = case.plan.induction(Region::BODY, case.start, case.start);
        case.plan.set_operand(case.resume, 0, index);
        case.plan.sweep();
    });
    check_after(Case::inner_loop, "this region or one around it", |case, (_, phi)| {
        case.plan.set_operand(case.store, 1, phi);
        case.plan.sweep();
    });
}

#[test]
fn definitions_come_first() {
    check_after(Case::schedule, "an earlier recipe", |case, ()| case.plan.move_to_end(case.load, Region::BODY));
    check("fixed in the loop", |case| case.store_value(Kind::Phi, Type::I8, &[case.load; 2]));
    check("exists while the loop runs", |case| {
        case.store_value(Kind::Reduce(Fold::Combine(ADD)), Type::BOOL, &[case.all; 2])
    });
}

#[test]
fn floats_are_reordered_only_with_permission() {
    check("permission to reassociate", |case| {
        let zero = case.plan.int(Type::scalar(Scalar::Float(FloatKind::Single)), 0);
        case.store_value(Kind::Scan(Op::Binary(BinOp::FAdd)), case.plan[zero].ty, &[zero; 2])
    });
}

#[test]
fn speculation_is_allowed_and_bounded() {
    let speculative = Kind::Store(Access { align: 1, reach: Reach::Object });
    check("not speculative", |case| case.plan.recipes[case.store].kind = speculative);
    check("a cap at the end of its page", |case| case.read_ahead(Reach::Page));
    check("a cap at the end of its page", |case| {
        case.read_ahead(Reach::Page);
        case.plan.features.insert(crate::plan::Feature::FirstFault);
    });
    check("the first lane certainly makes", |case| {
        case.read_ahead(Reach::Page);
        case.plan.set_operand(case.load, 1, case.plan[case.latch].args[0]);
    });
    let mut case = Case::new();
    case.read_ahead(Reach::Object);
    let sanitized = Subject { may_speculate: false, ..case.example.subject() };
    assert_fault(Watcher::default().check(&case.plan, "tinker", &sanitized), "no speculation");
}

#[test]
fn a_pause_must_be_at_the_end_of_the_load_s_own_page() {
    let pausing = |access: fn(&Case) -> Node, page: u32, excess: u32| {
        let mut case = Case::new();
        let (access, plan) = (access(&case), &mut case.plan);
        let start = plan.resize(plan[plan[access].args[0]].args[0], 64, crate::ir::Sign::Unsigned);
        let (place, end) = (plan.binary_imm(BinOp::And, start, page - 1), plan.int(Type::I64, page + excess));
        let count = plan.sub(end, place);
        plan.cap(count, Limit::Pause);
        plan.sweep();
        case.read_ahead(Reach::Page);
        case.check()
    };
    assert_eq!(pausing(|case| case.load, 4096, 0), Ok(()));
    assert_fault(pausing(|case| case.load, 4096, 1), "a cap at the end of its page");
    assert_fault(pausing(|case| case.load, 8192, 0), "a cap at the end of its page");
    assert_fault(pausing(|case| case.store, 4096, 0), "a cap at the end of its page");

    let mut case = Case::new();
    case.read_ahead(Reach::FirstFault);
    assert_eq!(case.check(), Ok(()));
}

#[test]
fn nothing_precedes_a_test_that_could_cancel_it() {
    check_after(Case::schedule, "expected a place after", |case, ()| {
        case.plan.move_to_end(case.exit, Region::BODY);
    });
    check_after(Case::schedule, "expected a place after", |case, ()| case.read_ahead(Reach::Certain));
    check_after(Case::schedule, "leaves room for a block", |case, ()| {
        case.plan.cap(case.start, Limit::Check);
    });
    check_after(Case::schedule, "before the fast path can finish", |case, ()| {
        let start = case.plan[case.plan[case.store].args[0]].args[0];
        case.plan.set_operands(case.store, &[start, case.all, case.all]);
        [case.store, case.resume].into_iter().for_each(|node| case.plan.move_to_end(node, Region::RESUME));
        case.plan.sweep();
    });
}

#[test]
fn each_store_appears_exactly_once() {
    let lose = |case: &mut Case| {
        case.plan.erase(case.store);
        case.plan.sweep();
    };
    let repeat = |case: &mut Case| {
        let args = case.plan[case.store].args.clone();
        case.plan.insert_before(case.store, Kind::Store(CERTAIN), Type::VOID, &args);
    };
    check("exactly one store", lose);
    check("exactly one store", repeat);
    check_after(|_| (), "another store to do its work", |case, ()| lose(case));
    check_after(|_| (), "not to repeat one", |case, ()| repeat(case));
    check_after(|_| (), "should stand for 2", |case, ()| case.plan.rolled = 2);
    check("a store that the scalar loop makes", |case| case.plan.recipes[case.store].origin = None);
}

#[test]
fn every_assumption_is_discharged() {
    let forget = |case: &mut Case, test: Node| {
        case.plan.erase(test);
        case.plan.sweep();
    };
    check("branch` should have a guard", |case| forget(case, case.exit));
    check_after(|_| (), "it can fail in iteration", |case, ()| forget(case, case.latch));
    check_after(|_| (), "it can fail in iteration", |case, ()| case.cap(1));
    check_after(
        |case| case.cap(0),
        "an assumption rests on it",
        |case, ()| {
            forget(case, case.plan[Region::ENTRY].nodes[0]);
        },
    );
    let require = |case: &mut Case| {
        let is_first = case.plan.icmp_imm(IntPred::Eq, case.start, 0);
        case.plan.require(is_first, Retry::Never);
    };
    check_after(require, "an assumption rests on it", |case, ()| forget(case, case.plan[Region::ENTRY].nodes[0]));
}

#[test]
fn shapes_follow_from_operands() {
    let case = Case::new();
    let (plan, real) = (&case.plan, Shapes::new(&case.plan));
    let claim = |node: Node, shape: Shape| {
        shapes::check(plan, &|other| if other == node { shape } else { real.of(other) }).map_err(|fault| fault.0)
    };
    assert_eq!(claim(plan[case.store].args[0], Shape::Strided(1)), Ok(()));
    assert_fault(claim(case.all, Shape::Varying), "a uniform shape");
    assert_fault(claim(case.store, Shape::UNIFORM), "a varying shape");
    assert_fault(claim(case.load, Shape::UNIFORM), "a shape that makes the result Strided(0)");
    assert_fault(claim(plan[case.store].args[0], Shape::Strided(4)), "lanes that differ by 4, not by 1");
}

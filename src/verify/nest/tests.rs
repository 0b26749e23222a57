use super::*;
use crate::analysis::affine::Counter;
use crate::host::Footprint;
use crate::ir::{Flags, Function, Op, Type, Value};
use crate::nest::block::{Band, Relay};
use crate::nest::tree::{self, Access, Address, Base, Def, Item, Kind, Node, Statement};
use cranelift_entity::EntityRef;

const ROW_BYTES: i128 = 1000;

/// `a[i][j] = -a[i - 1][j + ahead]`, with its load and its store.
fn sweep(ahead: i128) -> (Nest, Arrays, [Node; 2]) {
    let (nodes, params, counters) = Default::default();
    let mut nest = Nest { nodes, params, counters, body: Vec::new(), results: Vec::new() };
    let [i, j] = [0, 1].map(|index| nest.counters.push(Loop::new(index)));
    let access = |offset: i128, writes| {
        let (base, offset) = (Value::new(0), Poly::from(i) * ROW_BYTES + Poly::from(j) * 8 + offset);
        let (address, footprint) = (Address { base: Base::Host(base), offset }, Footprint { access: base, base });
        vec![Access { address, bytes: 8.into(), align: 8, writes, footprint, place: None }]
    };
    let load =
        nest.nodes.push(Def { accesses: access(8 * ahead - ROW_BYTES, false), ..Def::new(Kind::Load, Type::I64, &[]) });
    let negated = nest.nodes.push(Def::new(Kind::Op(Op::FNeg, Flags::empty()), Type::I64, &[load]));
    let store = nest.nodes.push(Def { accesses: access(0, true), ..Def::new(Kind::Store, Type::VOID, &[negated]) });
    let item = |statement| Item { guard: Vec::new(), statement };
    let around = |body, counter| {
        vec![item(Statement::Loop(tree::Loop {
            counter,
            low: 0.into(),
            highs: vec![50.into()],
            lag: Poly::default(),
            carried: Vec::new(),
            body,
        }))]
    };
    nest.body = [j, i].into_iter().fold([load, negated, store].map(Statement::Node).map(item).into(), around);
    let arrays = Arrays::new(&mut nest, &|_, _| false).unwrap();
    (nest, arrays, [load, store])
}

/// Runs the rows in lanes, each `skew` iterations behind the last.
fn in_lanes(ahead: i128, skew: i128, change: impl FnOnce(&mut Block, [Node; 2])) -> Result<(), String> {
    let ((original, _, accesses), [i, j]) = (sweep(ahead), [0, 1].map(Counter::new));
    let mut nest = original.clone();
    nest.shift(j, &(Poly::from(i) * skew));
    nest.loop_mut(j).lag = Poly::from(i) * skew;
    let (band, host) = (Band::new(&nest, None, i), Function::default());
    let mut block = band.outline(&host, band.kernel_sets(&host).remove(0)).unwrap();
    block.sizes = Sizes { lanes: 4, parts: 1, rows: 1, tile: 1, depth: 16 };
    change(&mut block, accesses);
    check_order(&original, &nest, &block, SAMPLES)
}

#[test]
fn a_lane_may_not_overtake_the_store_that_it_reads() {
    for (ahead, skew, is_right) in [(-1, 0, true), (0, 0, false), (0, 1, true), (1, 1, false), (1, 2, true)] {
        assert_eq!(in_lanes(ahead, skew, |_, _| {}).is_ok(), is_right, "{ahead} ahead, with a skew of {skew}");
    }
}

#[test]
fn a_panel_may_not_move_an_access_past_another() {
    for index in [0, 1] {
        let fault = in_lanes(0, 1, |block, accesses| block.kernels[0].panels = vec![accesses[index]]).unwrap_err();
        assert!(fault.contains("breaks a dependence"), "{fault}");
    }
}

#[test]
fn a_relay_has_the_delay_of_its_dependence() {
    for delay in 1..=3 {
        let checked = in_lanes(-1, 1, |block, [load, store]| {
            block.kernels[0].panels = vec![store];
            block.kernels[0].relays = vec![Relay { load, store, delay }];
        });
        assert_eq!(checked.is_ok(), delay == 2);
    }
}

#[test]
fn subscripts_add_up_to_the_offset() {
    let (mut nest, arrays, [load, _]) = sweep(1);
    assert_eq!(check_places(&nest, &arrays), Ok(()));
    nest.nodes[load].accesses[0].place.as_mut().unwrap().subscripts[0] = Counter::new(0).into();
    assert!(check_places(&nest, &arrays).unwrap_err().contains("do not add up"));
}

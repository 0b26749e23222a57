//! Which accesses of a plan may touch the same bytes.
//!
//! Accesses that stay a constant distance apart form a *stream*. Within a stream, dependences are
//! computed. Between streams they are excluded by alias analysis, by a test in the plan's entry or, where the
//! data gives the addresses, by a test in each block.

use super::{Node, Plan, Status};
use itertools::{Itertools, iproduct};
use std::ops::RangeInclusive;

#[derive(Clone, Default)]
pub struct Memory {
    pub streams: Vec<Stream>,
    pub conflicts: Vec<(usize, usize, Conflict)>,
}

#[derive(Clone)]
pub struct Stream {
    pub members: Vec<Member>,
    /// The bytes that it moves in each iteration, if its accesses repeat in no other way.
    pub stride: Option<i64>,
    /// Another stream may touch its bytes at any point of an iteration.
    pub is_entangled: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub node: Node,
    /// From the stream's first member.
    pub offset: i64,
    pub bytes: i64,
}

/// What is left open between two streams.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conflict {
    /// Keeping their accesses in the order of the code is enough.
    InOrder,
    Unknown,
}

/// `before` must come first, if a block has more than `distance` lanes.
#[derive(Clone, Copy, Debug)]
pub struct Dependence {
    pub before: Node,
    pub after: Node,
    pub distance: u64,
}

impl Member {
    /// The numbers of iterations after which `other` touches a byte that this one does.
    pub fn distances(self, other: Self, stride: i64) -> RangeInclusive<i128> {
        let gap = i128::from(self.offset) - i128::from(other.offset);
        let (low, high) = (gap - i128::from(other.bytes) + 1, gap + i128::from(self.bytes) - 1);
        let (low, high, stride) =
            if stride < 0 { (-high, -low, -i128::from(stride)) } else { (low, high, stride.into()) };
        match stride {
            0 if (low..=high).contains(&0) => -1..=1,
            0 => RangeInclusive::new(1, 0),
            _ => -(-low).div_euclid(stride)..=high.div_euclid(stride),
        }
    }

    pub fn overlaps(self, other: Self) -> bool {
        !self.distances(other, 0).is_empty()
    }
}

impl Stream {
    /// The members that are still in the plan, in the order of the code.
    pub fn in_order(&self, plan: &Plan) -> Vec<Member> {
        let member = |node| {
            self.members.iter().copied().find(|member| member.node == node && plan[node].status == Status::Placed)
        };
        plan.placed().into_iter().filter_map(member).collect()
    }
}

impl Memory {
    pub fn dependences(&self, plan: &Plan) -> Vec<Dependence> {
        let mut found = Vec::new();
        let mut add = |before: Member, after: Member, distance: i128| {
            if plan[before.node].kind.writes() || plan[after.node].kind.writes() {
                found.push(Dependence {
                    before: before.node,
                    after: after.node,
                    distance: distance.try_into().unwrap_or(u64::MAX),
                });
            }
        };
        let members: Vec<_> = self.streams.iter().map(|stream| stream.in_order(plan)).collect();
        for (stream, members) in self.streams.iter().zip(&members) {
            let Some(stride) = stream.stride else { continue };
            for (&first, &second) in members.iter().tuple_combinations() {
                let (low, high) = Some(first.distances(second, stride))
                    .filter(|range| !range.is_empty())
                    .map_or((0, -1), RangeInclusive::into_inner);
                if low <= 0 && 0 <= high {
                    add(first, second, 0);
                }
                if high > 0 {
                    add(first, second, low.max(1));
                }
                if low < 0 {
                    add(second, first, (-high).max(1));
                }
            }
        }
        let order = plan.placed();
        let rank = |member: Member| order.iter().position(|&node| node == member.node);
        for &(a, b, conflict) in &self.conflicts {
            for (&a, &b) in iproduct!(&members[a], &members[b]) {
                if a.node == b.node && conflict == Conflict::InOrder {
                    continue;
                }
                let (first, second) = if rank(a) < rank(b) { (a, b) } else { (b, a) };
                add(first, second, 0);
                if conflict == Conflict::Unknown {
                    add(second, first, 1);
                }
            }
        }
        found
    }
}

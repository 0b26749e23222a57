//! What each recipe does. Operands are in brackets; a mask is an `i1` that says whether a lane acts.

use super::{Algebra, BitMatrix, Feature, Region};
use crate::ir::{Callee, Effects, Op, Sign};
use std::rc::Rc;
use strum::{Display, IntoStaticStr};

#[derive(Clone, Debug, IntoStaticStr, PartialEq, Eq, Hash)]
#[cfg_attr(test, derive(strum::VariantNames))]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    /// A pure operation, a constant or a value of the host. Here a division never traps.
    Op(Op),
    /// The scalar loop's header phi of this index, when the fast path is entered.
    State(u32),
    /// The iterations in the widest block.
    Width,
    /// The lane's place in its block.
    Lane,
    /// `[start, step]`: `start + step * k` in iteration `k` of the region. A pointer steps in bytes.
    Induction(Region),
    /// `[recipe]`: another of its results.
    Part(u32),
    /// The iterations that the fast path ran.
    Done,
    /// `[recurrence]`: its value at the start of the first iteration that was not run.
    Final,
    /// `[value]`: its value in the last iteration that was run. Gone before scheduling.
    Last,

    /// `[condition]`: the fast path runs only if this holds.
    Require(Retry),
    /// `[count]`: the fast path runs at most this many iterations.
    Cap(Limit),
    /// The fast path goes on only if the caps so far leave room for a block.
    TestCaps,
    /// `[address]`: a load that the body has given up, on the assumption that no store changes it.
    Invariant(Access),

    /// `[start, next]`: a value carried from one iteration of its region to the next.
    Phi,
    /// `[start, value]`: the value in the iteration before. A scheduled phi that is in no cycle.
    Previous,
    /// `[start, term]`: the terms of earlier iterations, combined. Part 1 includes this iteration's.
    Scan(Op),
    /// `[start, term]`: a recurrence of which only the `Final` value is used.
    Reduce(Fold),
    /// `[starts.., coefficients..]`: this many interleaved recurrences, each with its start. It is the state before
    /// the iteration's step, and part 1 is the state after it.
    Compose(Algebra, u32),
    /// `[start, input]`: a recurrence that is linear over GF(2), of which only the `Final` value is used. With no
    /// input it has a value and a part 1, as a composition does.
    Carryless(Rc<BitMatrix>),
    /// `[mask]`: in how many earlier iterations the mask held.
    Count,
    /// `[mask, key, starts..]`: the parts keep what the region yields for the last iteration whose mask holds
    /// and, with an order, whose key beats part 0. The region runs for that one lane.
    Selection(Option<Order>, Region),

    /// `[fails]`: if this holds in any lane, the whole block is left to the scalar loop.
    Guard(Cause),
    /// `[address, mask]`
    Load(Access),
    /// `[address, value, mask]`
    Store(Access),
    /// `[address]`: part `i` is the group's member `i`.
    LoadGroup(Access, Group),
    /// `[address, values..]`: a group without gaps.
    StoreGroup(Access, Group),
    /// `[address]`: an integer whose bytes are loaded one by one, so that one that is poison spoils no other.
    LoadBytes(Access),
    /// `[base, position]`: loads at the place that the pace gives. The position is an induction of the count's type,
    /// which starts below the divisor, rises, and does not wrap.
    Spread(Access, Pace),
    /// `[base, position]`: the bit with this number. The position is an induction with a step of 1.
    LoadBit(BitOrder),
    /// `[base, position, clears, flips, mask]`: clears that bit if `clears` holds, and then flips it if `flips` does. The
    /// position starts at a multiple of 8. A byte is accessed only if the mask holds for one of its bits.
    StoreBit(BitOrder),
    /// `[address, value]`: a load of what the lane stored as `value` in the block before. The plan has only one width.
    Recall(Access),
    /// `[table, index]`: an element of a table of this length, which is loaded before the loop.
    Lookup(u32, Reach),
    /// `[index]`: one of these bytes. The index is below 16.
    Pick([u8; 16]),
    /// `[base, count]`: loads the element at index `count`, in the lanes that it counts.
    Expand(Access),
    /// `[base, count, value, mask]`: stores at index `count`. The mask is the count's own, or true.
    Compress(Access),
    /// `[arguments.., mask]`: a call that touches no memory, but may be undefined for other lanes.
    Call(Rc<Callee>),

    /// `[mask]`: an inner loop, tested at the bottom. Part `i` is value `i` of a lane's last `Repeat`.
    Loop(Region),
    /// `[mask of the loop]`: the lanes that are still in the inner loop.
    Active,
    /// `[again, values..]`: ends an inner loop's region.
    Repeat,
    /// A cycle whose region runs for one lane after another. Later recipes may use its values.
    Serial(Region),
    /// `[values..]`: ends a selection's region.
    Yield,

    /// `[finished, values..]`: if the last iteration was the loop's last, leaves with these for the exit's phis.
    Finish,
    /// `[values..]`: goes on in the scalar loop, with these for its header phis.
    Resume,
}

/// Whether an assumption that fails may hold again some iterations later.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Hash)]
#[cfg_attr(test, derive(strum::EnumString))]
#[strum(serialize_all = "lowercase")]
pub enum Retry {
    Never,
    Later,
}

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Hash)]
#[cfg_attr(test, derive(strum::EnumString))]
#[strum(serialize_all = "lowercase")]
pub enum Limit {
    /// The loop ends there. One of these is tested first, so that a short loop pays for nothing else.
    End,
    /// The loop panics there.
    Panic,
    /// An assumption that nearly always lasts ends there.
    Check,
    /// The scalar loop takes the steps up to there, and hands back.
    Pause,
    /// The same, where the next iteration too is one that only the scalar loop can run.
    Rare,
}

impl Limit {
    /// Whether the fast path may be entered again beyond it.
    pub fn passes(self) -> bool {
        matches!(self, Self::Pause | Self::Rare)
    }
}

/// What the scalar loop does where a guard fails.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Hash)]
#[cfg_attr(test, derive(strum::EnumString))]
#[strum(serialize_all = "lowercase")]
pub enum Cause {
    /// Leaves at the end of the iteration.
    Latch,
    Exit,
    /// Leaves by a path that never returns.
    Panic,
    /// Anything, and then perhaps goes on.
    Rare,
    /// Gets one value in a slower way. Later iterations run as they would have.
    Detour,
}

impl Cause {
    pub fn retry(self) -> Retry {
        if matches!(self, Self::Rare | Self::Detour) { Retry::Later } else { Retry::Never }
    }

    pub fn feature(self) -> Option<Feature> {
        (self != Self::Latch).then_some(if self.retry() == Retry::Later {
            Feature::RareCase
        } else {
            Feature::EarlyExit
        })
    }

    /// Whether the lanes after a failing one may stand for iterations that never run.
    pub fn cancels(self) -> bool {
        self != Self::Detour
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Fold {
    /// An associative and commutative operation.
    Combine(Op),
    /// A sum of narrower unsigned terms, none above this.
    Widening(u64),
    /// `value * factor + term`, with the invariant factor as a third operand.
    Horner,
    /// A sum. Part 1 is the sum of `term * k`.
    Moment,
    /// A sum. Part 1 holds in some lane of each block in which a partial sum overflows, and seldom elsewhere.
    Bounded(Sign),
}

/// Which key wins a selection. A NaN never does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Order {
    /// `None` for floats.
    pub sign: Option<Sign>,
    pub prefers_less: bool,
    pub last_wins_tie: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub align: u32,
    pub reach: Reach,
}

/// Why it is safe to access memory in the lanes of the mask.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Hash)]
#[cfg_attr(test, derive(strum::EnumString))]
#[strum(serialize_all = "lowercase")]
pub enum Reach {
    /// The scalar loop would: no guard that can cancel the access comes later.
    Certain,
    /// The bytes are inside an object.
    Object,
    /// The bytes are in the page that the first lane certainly reads.
    Page,
    /// The bytes are in a page that an earlier load, or the fast path's first iteration, certainly reads.
    Neighbour,
    /// The first lane certainly reads, and the block ends before a lane that cannot be read. It needs no cap.
    #[strum(serialize = "first-fault")]
    FirstFault,
}

impl Reach {
    /// Whether the bytes may be outside every object.
    pub fn may_leave_object(self) -> bool {
        matches!(self, Self::Page | Self::Neighbour | Self::FirstFault)
    }
}

/// An address that is `position / divisor * scale` bytes from its base.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pace {
    pub divisor: u32,
    pub scale: u32,
}

impl Pace {
    pub const BITS: Self = Self { divisor: 8, scale: 1 };
    /// With a step that is known only at run time, each few lanes are shuffled out of this many bytes.
    pub const WINDOW_BYTES: u32 = 16;
}

/// Where a byte's first bit is.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Hash)]
#[cfg_attr(test, derive(strum::EnumString))]
#[strum(serialize_all = "lowercase")]
pub enum BitOrder {
    Lowest,
    Highest,
}

/// Accesses to the fields of one array of records.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Group {
    /// The record's size, in members.
    pub stride: u32,
    /// Ascending from 0.
    pub members: Rc<[u32]>,
}

impl Group {
    /// The most members that a record may have room for.
    pub const MAX_STRIDE: i64 = 8;
}

impl Kind {
    /// Whether the fast path may be entered again after this has stopped it.
    pub fn pauses(&self) -> bool {
        match *self {
            Self::Cap(limit) => limit.passes(),
            Self::Require(retry) => retry == Retry::Later,
            Self::Guard(cause) => cause.retry() == Retry::Later,
            _ => false,
        }
    }

    /// The one table of effects. `LEAVES` is for recipes that can end the fast path or their region.
    pub fn effects(&self) -> Effects {
        use Kind::*;
        match self {
            Invariant(_) | Load(_) | LoadGroup(..) | LoadBytes(_) | Expand(_) => Effects::READS | Effects::TRAPS,
            Spread(..) | LoadBit(_) | Recall(_) => Effects::READS | Effects::TRAPS,
            StoreBit(_) => Effects::READS | Effects::WRITES | Effects::TRAPS,
            Lookup(..) => Effects::READS,
            Store(_) | StoreGroup(..) | Compress(_) => Effects::WRITES | Effects::TRAPS,
            Call(_) | Selection(..) => Effects::TRAPS,
            Require(_) | Cap(_) | TestCaps | Guard(_) | Finish | Resume => Effects::LEAVES,
            // An inner loop ends only for lanes that the scalar loop would run.
            Loop(_) => Effects::TRAPS,
            Op(_) | State(_) | Width | Lane | Induction(_) | Part(_) | Done | Final | Last => Effects::empty(),
            Phi | Previous | Scan(_) | Reduce(_) | Count | Active | Repeat | Serial(_) | Yield => Effects::empty(),
            Pick(_) | Compose(..) | Carryless(_) => Effects::empty(),
        }
    }

    pub fn floats(&self) -> bool {
        use Kind::*;
        matches!(self, Op(_) | State(_) | Width | Lane | Induction(_) | Part(_) | Done | Final | Last)
    }

    /// Whether it carries a value between iterations. Until scheduling, its operands may come after it.
    pub fn is_recurrence(&self) -> bool {
        use Kind::*;
        matches!(self, Phi | Previous | Scan(_) | Reduce(_) | Compose(..) | Carryless(_) | Count | Selection(..))
    }

    /// The region that this recipe runs.
    pub fn region(&self) -> Option<Region> {
        match self {
            Self::Loop(region) | Self::Serial(region) | Self::Selection(_, region) => Some(*region),
            _ => None,
        }
    }

    pub fn access(&self) -> Option<Access> {
        use Kind::*;
        match self {
            Invariant(access) | Load(access) | Store(access) | Expand(access) | Compress(access) => Some(*access),
            LoadGroup(access, _) | StoreGroup(access, _) | LoadBytes(access) => Some(*access),
            Spread(access, _) | Recall(access) => Some(*access),
            LoadBit(_) | StoreBit(_) => Some(Access { align: 1, reach: Reach::Certain }),
            Lookup(..) => Some(Access { align: 1, reach: Reach::Object }),
            _ => None,
        }
    }

    pub fn pace(&self) -> Option<Pace> {
        match self {
            Self::Spread(_, pace) => Some(*pace),
            Self::LoadBit(_) | Self::StoreBit(_) => Some(Pace::BITS),
            _ => None,
        }
    }

    pub fn writes(&self) -> bool {
        self.effects().contains(Effects::WRITES)
    }
}

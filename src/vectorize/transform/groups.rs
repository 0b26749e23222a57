//! Joins the accesses to the fields of one array of records.

use crate::ir::{BinOp, CastOp, Emit, Op, Sign, Type};
use crate::plan::{Access, Feature, Group, Kind, Member, Node, Plan, Reach, Region, Stream};
use crate::vectorize::{Refusal, context::Context};

pub fn form_groups(plan: &mut Plan, cx: &Context) -> Result<(), Refusal> {
    let may_read_gaps = cx.env.may_speculate();
    let mut streams = std::mem::take(&mut plan.memory.streams);
    for stream in streams.iter_mut().filter(|stream| !stream.is_entangled) {
        let Some(stride) = stream.stride.filter(|&stride| stride > 0) else { continue };
        let mut leaders = stream.in_order(plan);
        leaders.sort_by_key(|member| member.offset);
        for leader in leaders {
            let Some(fields) = fields(plan, stream, leader, stride) else { continue };
            let is_whole = fields.len() as i64 * leader.bytes == stride;
            let node = match plan[leader.node].kind.writes() {
                true if is_whole => store_group(plan, &fields),
                false if is_whole || may_read_gaps => load_group(plan, &fields, stride),
                _ => continue,
            };
            let last = fields[fields.len() - 1];
            stream.members.push(Member {
                node,
                offset: leader.offset,
                bytes: last.offset + last.bytes - leader.offset,
            });
        }
    }
    plan.memory.streams = streams;
    Ok(())
}

/// The accesses like `leader` in the record that starts with it, by offset, if they can be made at one point.
fn fields(plan: &Plan, stream: &Stream, leader: Member, stride: i64) -> Option<Vec<Member>> {
    let members = stream.in_order(plan);
    members.iter().any(|member| member.node == leader.node).then_some(())?;
    let (ty, writes) = (plan.accessed_type(leader.node), plan[leader.node].kind.writes());
    (ty.bits() >= 8
        && ty.bits().is_power_of_two()
        && stride % leader.bytes == 0
        && stride <= Group::MAX_STRIDE * leader.bytes)
        .then_some(())?;
    let is_field = |member: &Member| {
        let (node, offset) = (member.node, member.offset - leader.offset);
        let is_plain = plan.mask(node).is_some_and(|mask| plan.is_true(mask))
            && plan[node].kind.access().is_some_and(|access| access.reach == Reach::Certain);
        let is_alike =
            plan[node].kind.writes() == writes && plan.accessed_type(node) == ty && plan[node].region == Region::BODY;
        is_plain && is_alike && (0..stride).contains(&offset) && offset % leader.bytes == 0
    };
    is_field(&leader).then_some(())?;
    let (first, last) = (members.iter().position(is_field)?, members.iter().rposition(is_field)?);
    // Loads move up to the first, and stores down to the last.
    for (index, field) in members.iter().enumerate().filter(|(_, member)| is_field(member)) {
        let passed = if writes { &members[index + 1..=last] } else { &members[first..index] };
        passed
            .iter()
            .all(|other| !other.overlaps(*field) || !writes && !plan[other.node].kind.writes())
            .then_some(())?;
    }
    let mut fields: Vec<_> = members.into_iter().filter(is_field).collect();
    fields.sort_by_key(|field| field.offset);
    Some(fields).filter(|fields| fields.len() > 1)
}

fn describe(plan: &Plan, fields: &[Member], stride: i64) -> (Node, Access, Group) {
    let leader = fields[0];
    let members = fields.iter().map(|field| ((field.offset - leader.offset) / leader.bytes) as u32).collect();
    let access = plan[leader.node].kind.access().expect("a member is an access");
    (plan.address(leader.node), access, Group { stride: (stride / leader.bytes) as u32, members })
}

/// The bit at which a field starts, in the integer that holds its record.
fn shift(plan: &Plan, group: &Group, member: u32, ty: Type) -> u32 {
    ty.bits() * if plan.layout.big_endian { group.stride - 1 - member } else { member }
}

/// A small record is one integer, whose fields are cheaper to shift out than to shuffle.
fn as_integer(group: &Group, ty: Type) -> Option<Type> {
    let bits = group.stride * ty.bits();
    (ty.is_int() && matches!(bits, 16 | 32) && group.members.last() == Some(&(group.stride - 1)))
        .then(|| Type::int(bits))
}

fn load_group(plan: &mut Plan, fields: &[Member], stride: i64) -> Node {
    let ((address, access, group), ty) = (describe(plan, fields, stride), plan[fields[0].node].ty);
    let first =
        fields.iter().map(|field| field.node).min_by_key(|&node| plan.position(node)).expect("a group has members");
    let record = as_integer(&group, ty);
    let kind = if record.is_some() { Kind::LoadBytes(access) } else { Kind::LoadGroup(access, group.clone()) };
    let load = plan.insert_before(first, kind, record.unwrap_or(ty), &[address]);
    for ((index, field), &member) in (0..).zip(fields).zip(group.members.iter()) {
        let value = match record {
            Some(_) => {
                let shifted = plan.binary_imm(BinOp::LShr, load, shift(plan, &group, member, ty));
                plan.cast(CastOp::Trunc, shifted, ty)
            }
            None => plan.float(Kind::Part(index), ty, &[load]),
        };
        plan.replace_and_erase(field.node, value);
    }
    plan.features.extend(record.map(|_| Feature::PackedFields));
    load
}

fn store_group(plan: &mut Plan, fields: &[Member]) -> Node {
    let (address, access, group) = describe(plan, fields, fields.len() as i64 * fields[0].bytes);
    let (values, ty): (Vec<_>, _) =
        (fields.iter().map(|field| plan.stored(field.node)).collect(), plan.accessed_type(fields[0].node));
    let last =
        fields.iter().map(|field| field.node).max_by_key(|&node| plan.position(node)).expect("a group has members");
    let is_cut_from = |record: &Type| {
        let is_cut = |&value: &Node| matches!(plan.op(value), Some((Op::Cast(CastOp::Trunc), &[wide])) if plan[wide].ty == *record);
        values.iter().any(is_cut)
    };
    let store = match as_integer(&group, ty).filter(is_cut_from) {
        Some(record) => {
            let mut packed = plan.int(record, 0);
            for (member, value) in (0..).zip(values) {
                let field = frozen_field(plan, value, record);
                let field = plan.binary_imm(BinOp::Shl, field, shift(plan, &group, member, ty));
                packed = plan.binary(BinOp::Or, packed, field);
            }
            let all = plan.truth(true);
            plan.insert_before(last, Kind::Store(access), Type::VOID, &[address, packed, all])
        }
        None => {
            plan.insert_before(last, Kind::StoreGroup(access, group), Type::VOID, &[&[address], &values[..]].concat())
        }
    };
    fields.iter().for_each(|field| plan.erase(field.node));
    store
}

/// The value in the low bits of a record. Frozen, since poison in one field would spread to the others.
fn frozen_field(plan: &mut Plan, value: Node, record: Type) -> Node {
    let wide = plan.resize(value, record.bits(), Sign::Unsigned);
    let is_loaded = |node: &Node| matches!(plan[*node].kind, Kind::LoadBytes(_));
    let moves_bits = |node: Node| match plan.op(node) {
        Some((Op::Binary(BinOp::LShr), args)) => {
            plan.small(args[1]).is_some_and(|amount| (0..plan[node].ty.bits().into()).contains(&amount))
        }
        Some((op, _)) => matches!(op, Op::Const(_) | Op::Binary(BinOp::And)),
        None => is_loaded(&node),
    };
    if plan.expression(&[wide]).into_iter().all(moves_bits) {
        return wide;
    }
    let frozen = plan.freeze(wide);
    plan.binary_imm(BinOp::And, frozen, (1_u64 << plan[value].ty.bits()) - 1)
}

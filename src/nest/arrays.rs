//! Sorts the accesses of a nest into arrays, and splits their offsets into subscripts.
//!
//! Both are guesses that tests before the nest make safe: that two arrays do not overlap, and that each stride is
//! longer than all that the shorter ones span. Then two accesses meet only where all their subscripts are equal.

use super::refusal::{Reason, Refusal};
use super::tree::{Address, Base, Nest, Node, Place, Site};
use crate::analysis::affine::{Extent, Monomial, Poly, Var, gcd};
use crate::host::{Aliasing, Footprint};
use crate::ir::Value;
use itertools::Itertools;
use rustc_hash::FxHashSet;

const MAX_DIMENSIONS: usize = 5;
const MAX_OVERLAP_TESTS: usize = 64;
/// A constant stride of at most this many elements is taken for the size of a record, not of a row.
const MAX_FIELDS: i128 = 4;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rows {
    One(Value),
    /// Their addresses are in a table: at `field` bytes from multiples of `stride`.
    Table {
        base: Base,
        stride: i128,
        field: Poly,
    },
}

pub struct Array {
    pub rows: Rows,
    /// Together they cover the offsets from the first byte to just past the last.
    pub span: Vec<Extent>,
    /// Empty if nothing writes to the array.
    pub dimensions: Vec<Dimension>,
    /// The same as `span` for what is left of the offsets after the dimensions.
    pub rest: Vec<Extent>,
    pub is_written: bool,
    footprints: Vec<Footprint>,
}

pub struct Dimension {
    pub stride: Poly,
    pub subscripts: Vec<Extent>,
}

/// An access, and for a table's array the number of its row.
type Member<'a> = (&'a Site<'a>, Option<Poly>);

#[derive(Default)]
pub struct Arrays {
    pub list: Vec<Array>,
    /// The arrays that may overlap, the first of which is written. The rows of one table may overlap each other.
    pub suspects: Vec<(usize, usize)>,
}

impl Arrays {
    /// Also gives each access its place.
    pub fn new(nest: &mut Nest, may_alias: &dyn Fn(Footprint, Footprint) -> bool) -> Result<Self, Refusal> {
        let (sites, mut arrays) = (nest.sites(), Self::default());
        // Accesses at a distance that has nothing to do with the loops are in two parts of one buffer.
        let bounds = nest.loops().flat_map(|inner| inner.bounds());
        let moving = sites.iter().flat_map(|site| site.access.address.offset.terms()).map(|term| term.0);
        let moving = moving.filter(|factors| factors.iter().any(|var| !var.is_param())).flatten().copied();
        let related: FxHashSet<Var> = bounds.flat_map(Poly::vars).chain(moving).collect();
        let mut groups = Vec::<((Rows, Poly), Vec<Member>)>::new();
        for site in &sites {
            let Address { base, offset } = &site.access.address;
            let distance =
                offset.filter(|factors, _| !factors.is_empty() && !factors.iter().any(|var| related.contains(var)));
            let (rows, row) = rows_of(base, &sites);
            let key = (rows, if row.is_some() { Poly::default() } else { distance });
            match groups.iter_mut().find(|group| group.0 == key) {
                Some(group) => group.1.push((site, row)),
                None => groups.push((key, vec![(site, row)])),
            }
        }
        let mut places = Vec::new();
        for ((rows, distance), members) in groups {
            let first = members[0].0.access.footprint.access;
            places.extend(arrays.add(rows, &distance, &members).ok_or(Reason::Address.at(first))?);
        }
        for (node, writes, place) in places {
            let access = nest.nodes[node].accesses.iter_mut().find(|access| access.writes == writes);
            access.expect("it was found there").place = Some(place);
        }
        for ((x, a), (y, b)) in arrays.list.iter().enumerate().cartesian_product(arrays.list.iter().enumerate()) {
            let is_suspect = match x == y {
                true => a.rows.is_table(),
                false => a.footprints.iter().cartesian_product(&b.footprints).any(|(&p, &q)| may_alias(p, q)),
            };
            if a.is_written && (x <= y || !b.is_written) && is_suspect {
                arrays.suspects.push((x, y));
            }
        }
        if arrays.suspects.len() > MAX_OVERLAP_TESTS { Err(Reason::TooLarge.into()) } else { Ok(arrays) }
    }

    /// Gives the places of the members, by node and by whether the access writes.
    fn add(&mut self, rows: Rows, distance: &Poly, members: &[Member]) -> Option<Vec<(Node, bool, Place)>> {
        let sites = members.iter().map(|member| member.0).collect_vec();
        let is_written = sites.iter().any(|site| site.access.writes);
        let offsets = sites.iter().map(|site| site.access.address.offset.clone()).collect_vec();
        let mut rests = offsets.iter().map(|offset| offset.clone() - distance).collect_vec();
        let mut subscripts = members.iter().map(|member| Vec::from_iter(member.1.clone())).collect_vec();
        let element = sites.iter().filter_map(|site| site.access.bytes.as_constant()).min().unwrap_or(8);
        let mut dimensions = Vec::new();
        while is_written && let Some(stride) = longest_stride(&rests, element) {
            (dimensions.len() < MAX_DIMENSIONS).then_some(())?;
            let quotients = rests.iter().map(|rest| subscript(rest, &stride)).collect_vec();
            for ((rest, all), quotient) in rests.iter_mut().zip(&mut subscripts).zip(&quotients) {
                *rest = std::mem::take(rest) - stride.clone() * quotient;
                all.push(quotient.clone());
            }
            dimensions.push(Dimension { stride, subscripts: cover(sites.iter().copied().zip(quotients))? });
        }
        let with_ends = |starts: &[Poly]| {
            let both = |(index, start): (usize, &Poly)| {
                [start.clone(), start.clone() + &sites[index].access.bytes].map(|end| (sites[index], end))
            };
            cover(starts.iter().enumerate().flat_map(both))
        };
        let (span, rest) = (with_ends(&offsets)?, if dimensions.is_empty() { Vec::new() } else { with_ends(&rests)? });
        let mut places = Vec::new();
        for ((site, subscripts), rest) in sites.iter().zip(subscripts).zip(rests) {
            (!is_written || subscripts.iter().chain([&rest]).all(Poly::is_affine)).then_some(())?;
            places.push((site.node, site.access.writes, Place { array: self.list.len(), subscripts, rest }));
        }
        let footprints = sites.iter().map(|site| site.access.footprint).collect();
        self.list.push(Array { rows, span, dimensions, rest, is_written, footprints });
        Some(places)
    }
}

impl Rows {
    pub fn is_table(&self) -> bool {
        matches!(self, Self::Table { .. })
    }
}

/// The alias answers that hold for all iterations of a nest that declares these scopes.
pub fn lasting<'a>(aliasing: &'a dyn Aliasing, scopes: &'a [Value]) -> impl Fn(Footprint, Footprint) -> bool {
    move |a, b| aliasing.may_alias(a, b, scopes)
}

/// For a row of a table, also its number.
fn rows_of(base: &Base, sites: &[Site]) -> (Rows, Option<Poly>) {
    let entry = match base {
        Base::Host(pointer) => return (Rows::One(*pointer), None),
        Base::Row(entry) => entry,
    };
    let entries =
        sites.iter().filter_map(|site| site.access.address.base.table()).filter(|other| other.base == entry.base);
    let steps = entries.flat_map(|other| other.offset.terms()).filter(|term| term.0.iter().any(|var| !var.is_param()));
    let stride = match steps.fold(0, |stride, term| gcd(stride, term.1)) {
        0 => return (Rows::Table { base: entry.base.clone(), stride: 1, field: entry.offset.clone() }, Some(0.into())),
        stride => stride,
    };
    let constant = entry.offset.constant_term();
    let row = (entry.offset.clone() - constant).quotient(&Monomial::new(), stride) + constant.div_euclid(stride);
    (Rows::Table { base: entry.base.clone(), stride, field: entry.offset.clone() - row.clone() * stride }, Some(row))
}

/// Extents that hold all values. Of those that differ by a constant, only the outermost are needed.
fn cover<'a>(values: impl Iterator<Item = (&'a Site<'a>, Poly)>) -> Option<Vec<Extent>> {
    let keyed = values.map(|(site, poly)| ((&site.domain, poly.clone() - poly.constant_term()), poly.constant_term()));
    let mut extents = Vec::new();
    for ((domain, poly), constants) in &keyed.sorted().chunk_by(|entry| entry.0.clone()) {
        let (least, most) = constants.map(|entry| entry.1).minmax().into_option()?;
        let mut extent = Extent::new(&(poly + least), domain)?;
        extent.widen(most - least);
        if !extents.contains(&extent) {
            extents.push(extent);
        }
    }
    Some(extents)
}

/// The term with the most factors.
fn leading(poly: &Poly) -> Option<(&Monomial, i128)> {
    poly.terms().max_by_key(|term| (term.0.len(), term.0))
}

fn longest_stride(offsets: &[Poly], element: i128) -> Option<Poly> {
    let steps = offsets.iter().flat_map(|offset| offset.counters().map(|counter| offset.step(counter)));
    let steps = steps
        .map(|step| step.clone() * leading(&step).map_or(0, |term| term.1.signum()))
        .sorted()
        .dedup()
        .collect_vec();
    let factors =
        steps.iter().filter_map(leading).map(|term| term.0).max_by_key(|&factors| (factors.len(), factors))?;
    if factors.is_empty() {
        // A diagonal's step is a little longer than a row.
        let longest = steps.iter().map(Poly::constant_term).max().filter(|&step| step > MAX_FIELDS * element)?;
        return steps.iter().map(Poly::constant_term).filter(|step| 3 * step > 2 * longest).min().map(Poly::from);
    }
    let alike = steps.iter().filter(|step| leading(step).is_some_and(|term| term.0 == factors));
    let size = |step: &&Poly| (leading(step).map(|term| term.1), step.terms().map(|term| term.1).sum::<i128>());
    alike.min_by_key(size).cloned()
}

/// The multiples of the stride in an offset, chosen so that the rest is likely to be within one row.
fn subscript(offset: &Poly, stride: &Poly) -> Poly {
    let signs = |rest: &Poly| {
        rest.terms().filter(|term| term.0.iter().any(|var| !var.is_param())).map(|term| term.1.signum()).collect_vec()
    };
    let goes_down = |rest: &Poly| signs(rest).contains(&-1) || !signs(rest).contains(&1);
    let Some(length) = stride.as_constant() else {
        let (factors, scale) = leading(stride).expect("a stride is not 0");
        let whole = offset.quotient(factors, scale);
        let rest = offset.clone() - stride.clone() * &whole;
        let start = rest.filter(|factors, _| factors.iter().all(|var| var.is_param()));
        let starts_before = leading(&start).is_some_and(|term| term.1 < 0);
        return whole - i128::from(starts_before && goes_down(&rest));
    };
    let nearest = |scale: i128| (2 * scale + length).div_euclid(2 * length);
    let moving = offset.terms().filter(|term| !term.0.is_empty());
    let whole: Poly = moving
        .map(|(factors, scale)| {
            Poly::term(factors.clone(), if 3 * scale.abs() > 2 * length { nearest(scale) } else { 0 })
        })
        .sum();
    let rest = offset.clone() - whole.clone() * length;
    let slack = match () {
        _ if rest.vars().any(Var::is_param) => length / 2,
        _ if goes_down(&rest) => 0,
        _ => length / 8,
    };
    whole + (rest.constant_term() + slack).div_euclid(length)
}

//! A plan as text, which `parse` reads back, and for Graphviz.

use super::{Fold, Kind, Node, Plan, Reach, Region, Status};
use crate::ir::{Intrinsic, Layout, Op, Type};
use itertools::Itertools;
use std::{collections::BTreeSet, fmt};

pub(super) const SECTIONS: [(Region, &str); 3] =
    [(Region::ENTRY, "entry"), (Region::BODY, "body"), (Region::RESUME, "resume")];

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reach = self.access().map_or(Reach::Certain, |access| access.reach);
        let (name, reach): (&str, _) = (self.into(), if let Self::Lookup(_, own) = self { *own } else { reach });
        let name = if reach == Reach::Certain { name.to_owned() } else { format!("{name} ({reach})") };
        match self {
            // `trunc` is the cast.
            Self::Op(Op::Intrinsic(Intrinsic::Trunc)) => f.write_str("ftrunc"),
            Self::Op(op) => op.fmt(f),
            Self::State(index) | Self::Part(index) => write!(f, "{name} #{index}"),
            Self::Require(retry) => write!(f, "{name} (retry {retry})"),
            Self::Cap(limit) => write!(f, "{name} ({limit})"),
            Self::Guard(cause) => write!(f, "{name} ({cause})"),
            Self::Scan(op) | Self::Reduce(Fold::Combine(op)) => write!(f, "{name} {op}"),
            Self::Reduce(Fold::Widening(most)) => write!(f, "{name} widening to {most}"),
            Self::Reduce(Fold::Horner) => write!(f, "{name} horner"),
            Self::Reduce(Fold::Moment) => write!(f, "{name} moment"),
            Self::Reduce(Fold::Bounded(sign)) => write!(f, "{name} bounded {sign}"),
            Self::Compose(algebra, 1) => write!(f, "{name} {algebra}"),
            Self::Compose(algebra, distance) => write!(f, "{name} {algebra} at distance {distance}"),
            Self::Carryless(matrix) => {
                let [state, input] = [&matrix.of_state, &matrix.of_input].map(|columns| columns.iter().format(", "));
                write!(f, "{name} <{state}> <{input}> plus {}", matrix.constant)
            }
            Self::Selection(Some(order), _) => {
                let tie = if order.last_wins_tie { "last" } else { "first" };
                let sign = order.sign.map(|sign| format!(" {sign}")).unwrap_or_default();
                write!(f, "{name} ({tie} {}{sign})", if order.prefers_less { "least" } else { "greatest" })
            }
            Self::LoadGroup(_, group) | Self::StoreGroup(_, group) => {
                write!(f, "{name} <{}> of {}", group.members.iter().format(", "), group.stride)
            }
            Self::Spread(_, pace) => write!(f, "{name} (/ {} * {})", pace.divisor, pace.scale),
            Self::LoadBit(order) | Self::StoreBit(order) => write!(f, "{name} ({order} first)"),
            Self::Lookup(length, _) => write!(f, "{name} of {length}"),
            Self::Pick(bytes) => write!(f, "{name} <{}>", bytes.iter().format(", ")),
            Self::Call(callee) => write!(f, "{name} @{}", callee.name),
            _ => f.write_str(&name),
        }
    }
}

impl Plan {
    /// One recipe, without its nested region.
    pub fn describe(&self, node: Node) -> String {
        let recipe = &self[node];
        let result = if recipe.ty == Type::VOID { format!("{node}") } else { format!("{node}: {}", recipe.ty) };
        let args = recipe.args.iter().map(|&arg| self.spelled(arg));
        let text = format!("{result} = {} {}", recipe.kind, args.format(", "));
        text.trim_end().to_owned() + &listed(" [", self.notes(node), "]")
    }

    fn spelled(&self, node: Node) -> String {
        let ty = self[node].ty;
        match self.leaf(node) {
            None => node.to_string(),
            Some(Op::Const(truth)) if ty == Type::BOOL => truth.to_string(),
            Some(Op::Host(value)) => format!("{ty} {value}"),
            Some(leaf) => format!("{ty} {leaf}"),
        }
    }

    /// What is seldom of interest, and so comes last.
    fn notes(&self, node: Node) -> Vec<String> {
        let recipe = &self[node];
        let align = recipe.kind.access().map(|access| access.align).filter(|&align| align > 1);
        let mut notes = Vec::from_iter(align.map(|align| format!("align {align}")));
        notes.extend(recipe.flags.iter_names().map(|(name, _)| name.to_lowercase()));
        match &recipe.kind {
            Kind::Induction(region) => notes.extend(self[*region].owner.map(|owner| format!("of {owner}"))),
            Kind::Call(callee) => {
                notes.extend(callee.is_library.then(|| "library".to_owned()));
                notes.extend(callee.effects.iter_names().map(|(name, _)| name.to_lowercase()));
            }
            _ => {}
        }
        notes
    }

    /// How the plan differs from a new one for the usual layout.
    fn traits(&self) -> Vec<String> {
        let traits = [
            (self.is_scheduled, "scheduled".to_owned()),
            (self.max_lanes != u32::MAX, format!("max-lanes {}", self.max_lanes)),
            (self.min_lanes != 1, format!("min-lanes {}", self.min_lanes)),
            (self.period != 1, format!("period {}", self.period)),
            (self.rolled != 1, format!("rolled {}", self.rolled)),
            (self.layout.big_endian, "big-endian".to_owned()),
            (self.layout.pointer != Layout::default().pointer, format!("pointer-bits {}", self.layout.pointer.bits())),
        ];
        traits.into_iter().filter_map(|(applies, text)| applies.then_some(text)).collect()
    }

    fn leaf(&self, node: Node) -> Option<&Op> {
        self.op(node).map(|(op, _)| op).filter(|op| op.is_leaf())
    }

    /// The region's recipes, each after the floating ones that it is the first to use.
    fn listing(&self, region: Region, shown: &mut BTreeSet<Node>) -> Vec<Node> {
        let mut nodes = Vec::new();
        for &node in &self[region].nodes {
            let operands = self.expression(&self[node].args).into_iter();
            nodes.extend(operands.filter(|&other| self[other].status != Status::Placed && shown.insert(other)));
            nodes.push(node);
        }
        nodes.retain(|&node| self.leaf(node).is_none());
        nodes
    }

    fn write_region(
        &self,
        f: &mut fmt::Formatter<'_>,
        region: Region,
        indent: usize,
        shown: &mut BTreeSet<Node>,
    ) -> fmt::Result {
        for node in self.listing(region, shown) {
            writeln!(f, "{:indent$}{}", "", self.describe(node))?;
            if let Some(inner) = self[node].kind.region() {
                self.write_region(f, inner, indent + 2, shown)?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = BTreeSet::new();
        SECTIONS.into_iter().try_for_each(|(region, name)| {
            writeln!(f, "{name}:")?;
            self.write_region(f, region, 2, &mut shown)
        })?;
        f.write_str(&listed("plan: ", self.traits(), "\n"))
    }
}

fn listed(opening: &str, items: Vec<String>, closing: &str) -> String {
    if items.is_empty() { String::new() } else { format!("{opening}{}{closing}", items.join(", ")) }
}

/// A scheduled plan and its title, as a Graphviz graph: a box per run of recipes, a cluster per region.
pub struct Dot<'a>(pub &'a Plan, pub &'a str);

impl Dot<'_> {
    /// Writes the region's boxes, and gives the first and the last.
    fn write_region(&self, f: &mut fmt::Formatter<'_>, region: Region, name: &str) -> Result<[String; 2], fmt::Error> {
        let plan = self.0;
        writeln!(f, "subgraph cluster_{region} {{ label=\"{name}\";")?;
        let mut chain = Vec::new();
        let nodes = plan.listing(region, &mut BTreeSet::new());
        let runs = nodes.split_inclusive(|&node| plan[node].kind.region().is_some());
        for (index, run) in runs.pad_using(1, |_| &[]).enumerate() {
            let lines = run.iter().map(|&node| format!("{}\\l", escape(&plan.describe(node))));
            writeln!(f, "{region}_{index} [label=\"{}\"];", lines.format(""))?;
            chain.push([(); 2].map(|()| format!("{region}_{index}")));
            if let Some((owner, inner)) = run.last().and_then(|&last| Some((last, plan[last].kind.region()?))) {
                chain.push(self.write_region(f, inner, (&plan[owner].kind).into())?);
            }
        }
        let ends = link(f, &chain)?;
        if matches!(name, "body" | "loop") {
            writeln!(f, "{} -> {} [style=dashed];", ends[1], ends[0])?;
        }
        writeln!(f, "}}")?;
        Ok(ends)
    }
}

fn link(f: &mut fmt::Formatter<'_>, chain: &[[String; 2]]) -> Result<[String; 2], fmt::Error> {
    chain.iter().tuple_windows().try_for_each(|([_, from], [to, _])| writeln!(f, "{from} -> {to};"))?;
    Ok([chain[0][0].clone(), chain[chain.len() - 1][1].clone()])
}

fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}

impl fmt::Display for Dot<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "digraph plan {{ label=\"{}\"; labelloc=t;", escape(self.1))?;
        writeln!(f, "node [shape=box, fontname=monospace, fontsize=10];")?;
        let sections: Vec<_> =
            SECTIONS.into_iter().map(|(region, name)| self.write_region(f, region, name)).try_collect()?;
        link(f, &sections)?;
        writeln!(f, "}}")
    }
}

//! A plan as text and for Graphviz.

use super::{Fold, Kind, Node, Plan, Reach, Region, Status};
use crate::ir::{Op, Type};
use itertools::Itertools;
use std::{collections::BTreeSet, fmt};

const SECTIONS: [(Region, &str); 3] = [(Region::ENTRY, "entry"), (Region::BODY, "body"), (Region::RESUME, "resume")];

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name: &str = self.into();
        match self {
            Self::Op(op) => op.fmt(f),
            Self::State(index) | Self::Part(index) => write!(f, "{name} #{index}"),
            Self::Require(retry) => write!(f, "{name} (retry {retry})"),
            Self::Cap(limit) => write!(f, "{name} ({limit})"),
            Self::Guard(cause) => write!(f, "{name} ({cause})"),
            Self::Scan(op) | Self::Reduce(Fold::Combine(op)) => write!(f, "{name} {op}"),
            Self::Reduce(Fold::Widening(_)) => write!(f, "{name} widening"),
            Self::Reduce(Fold::Horner) => write!(f, "{name} horner"),
            Self::Reduce(Fold::Moment) => write!(f, "{name} moment"),
            Self::Reduce(Fold::Bounded(sign)) => write!(f, "{name} bounded {sign}"),
            Self::Compose(algebra, 1) => write!(f, "{name} {algebra}"),
            Self::Compose(algebra, distance) => write!(f, "{name} {algebra} at distance {distance}"),
            Self::Selection(Some(order), _) => {
                let tie = if order.last_wins_tie { "last" } else { "first" };
                write!(f, "{name} ({tie} {})", if order.prefers_less { "least" } else { "greatest" })
            }
            Self::LoadGroup(_, group) | Self::StoreGroup(_, group) => {
                write!(f, "{name} <{}> of {}", group.members.iter().format(", "), group.stride)
            }
            Self::Load(access) if access.reach != Reach::Certain => write!(f, "{name} ({})", access.reach),
            Self::Spread(_, pace) => write!(f, "{name} (/ {} * {})", pace.divisor, pace.scale),
            Self::LoadBit(order) | Self::StoreBit(order) => write!(f, "{name} ({order} first)"),
            Self::Call(callee) => write!(f, "{name} @{}", callee.name),
            _ => f.write_str(name),
        }
    }
}

impl Plan {
    /// One recipe, without its nested region.
    pub fn describe(&self, node: Node) -> String {
        let recipe = &self[node];
        let result = if recipe.ty == Type::VOID { format!("{node}") } else { format!("{node}: {}", recipe.ty) };
        let args = recipe.args.iter().map(|&arg| self.leaf(arg).map_or(arg.to_string(), Op::to_string));
        format!("{result} = {} {}", recipe.kind, args.format(", ")).trim_end().to_owned()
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
        })
    }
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

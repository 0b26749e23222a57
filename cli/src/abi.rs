//! `lathe abi`: how a signature travels, for people and for programs.

use crate::process::{counted, print};
use anyhow::Result;
use itertools::Itertools;
use lathe_abi::{Extension, Fill, Location, Mode, Passing, Piece, Place, Placement, Portion, Position, Target, Type};
use serde_json::{Value as Json, json};
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Request {
    /// A triple, such as x86_64-linux-gnu
    target: String,
    /// The result and the parameters as "c-type" descriptions, such as '{i32,i32}(i32, i32)' or 'i32(ptr, ..., f64)'
    signature: String,
    /// ABI options such as lp64d or avx, separated by commas
    #[arg(long, default_value = "", hide_default_value = true)]
    options: String,
    /// Fail unless registers and stack offsets are known
    #[arg(long)]
    registers: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// All that is known of an argument or of a result that is not `void`.
struct Value<'a> {
    position: Position,
    ty: &'a Type,
    size: u64,
    align: u64,
    passing: &'a Passing,
    pieces: Vec<Piece>,
    place: Option<&'a Place>,
}

pub fn run(request: &Request) -> Result<ExitCode> {
    let target = Target::with_options(&request.target, &request.options)?;
    let signature = target.signature(&request.signature)?;
    let lowering = target.classify(&signature)?;
    let placed = target.place(&signature);
    let placed = if request.registers { Ok(placed?) } else { placed };
    let placement = placed.as_ref().ok();

    let value = |position, ty| -> Result<Value> {
        let (passing, place) = match position {
            Position::Result => (&lowering.result, placement.map(|all| &all.result)),
            Position::Argument(index) => (&lowering.arguments[index], placement.map(|all| &all.arguments[index])),
        };
        let layout = target.layout(ty)?;
        let (size, align, pieces) = (layout.size(), layout.align(), passing.pieces(&layout));
        Ok(Value { position, ty, size, align, passing, pieces, place })
    };
    let result = signature.result.as_ref().map(|ty| value(Position::Result, ty)).transpose()?;
    let arguments = signature.arguments().enumerate().map(|(index, ty)| value(Position::Argument(index), ty));
    let arguments: Vec<_> = arguments.try_collect()?;

    if request.json {
        return print(serde_json::to_string_pretty(&json!({
            "convention": lowering.convention.name(),
            "result": result.as_ref().map(Value::json),
            "result_position": lowering.result_position,
            "arguments": arguments.iter().map(Value::json).collect_vec(),
            "fixed": signature.parameters.len(),
            "variadic": signature.variadic.is_some(),
            "frame": placement.map(frame_json),
            "no_registers": placed.as_ref().err().map(ToString::to_string),
        }))?);
    }
    let mut lines = result.iter().chain(&arguments).flat_map(Value::lines).collect_vec();
    if lowering.convention != signature.convention {
        lines.push(format!("convention: {}", lowering.convention.name()));
    }
    lines.extend(placed.as_ref().map_or_else(|cause| vec![format!("note: {cause}")], frame_lines));
    print(lines.join("\n"))
}

fn frame_json(placement: &Placement) -> Json {
    json!({
        "stack_size": placement.stack_size,
        "stack_align": placement.stack_align,
        "returned_address": placement.returned_address.as_ref().map(|register| &register.name),
        "vector_count": placement.vector_count,
    })
}

fn frame_lines(placement: &Placement) -> Vec<String> {
    let stack = format!("stack: {} bytes, aligned to {}", placement.stack_size, placement.stack_align);
    let address = placement.returned_address.as_ref().map(|to| format!("{}: returns the result's address", to.name));
    let count = placement.vector_count.map(|count| format!("al: {count}"));
    [Some(stack), address, count].into_iter().flatten().collect()
}

fn extension_name(extension: Extension) -> &'static str {
    match extension {
        Extension::Sign => "signext",
        Extension::Zero => "zeroext",
        Extension::Garbage => "noext",
    }
}

fn fill_parts(fill: Fill) -> (&'static str, u64) {
    match fill {
        Fill::Sign(size) => ("sign", size),
        Fill::Zero(size) => ("zeros", size),
        Fill::Ones(size) => ("ones", size),
    }
}

fn portion_json(portion: &Portion) -> Json {
    let mut json = match &portion.location {
        Location::Register(register) => json!({ "register": register.name, "dwarf": register.dwarf }),
        Location::Stack(offset) => json!({ "stack": offset }),
    };
    json["offset"] = portion.offset.into();
    json["size"] = portion.size.into();
    json["fill"] = portion.fill.map(fill_parts).map(|(with, size)| json!({ "with": with, "size": size })).into();
    json
}

impl Value<'_> {
    fn json(&self) -> Json {
        let passing = self.passing;
        let mut json = json!({
            "type": self.ty.to_string(),
            "size": self.size,
            "align": self.align,
            "pieces": self.pieces.iter().map(|p| json!({ "offset": p.offset, "llvm": p.repr.to_string() })).collect_vec(),
            "extension": passing.extension.map(extension_name),
            "in_register": passing.in_register,
            "slot_align": passing.stack_align,
            "padding": passing.padding.iter().map(ToString::to_string).collect_vec(),
            "padding_in_register": passing.padding_in_register,
            "place": self.place.map(|place| json!({
                "by_address": place.by_address,
                "portions": place.portions.iter().map(portion_json).collect_vec(),
            })),
        });
        json["mode"] = Json::from(match passing.mode {
            Mode::Ignore => "ignore",
            Mode::Direct => "direct",
            Mode::Pieces(_) => "pieces",
            Mode::Reference => "reference",
            Mode::Stack { align } => {
                json["copy_align"] = align.into();
                "stack"
            }
            Mode::Borrowed { address_space } => {
                json["address_space"] = address_space.into();
                "borrowed"
            }
        });
        json
    }

    fn lines(&self) -> Vec<String> {
        let size = counted(self.size as usize, "byte");
        let mut lines = vec![format!("{}: {}, {size}", self.position, self.ty), format!("  LLVM: {}", self.llvm())];
        for (place, portion) in self.place.iter().flat_map(|place| place.portions.iter().map(move |p| (place, p))) {
            let bytes = format!("bytes {}..{}", portion.offset, portion.offset + portion.size);
            let fill = portion.fill.map(fill_parts).map(|(with, size)| format!(", filled with {with} to {size} bytes"));
            let what = if place.by_address { "address" } else { &bytes };
            lines.push(format!("  {what}: {}{}", portion.location, fill.unwrap_or_default()));
        }
        lines
    }

    fn llvm(&self) -> String {
        let passing = self.passing;
        let form = match (&passing.mode, &self.pieces[..]) {
            (Mode::Stack { align }, _) => format!("ptr byval align {align}"),
            (Mode::Reference, _) if self.position == Position::Result => "ptr sret".to_owned(),
            (Mode::Reference, _) => "ptr".to_owned(),
            (Mode::Borrowed { address_space }, _) => format!("ptr addrspace({address_space}) byref"),
            (_, []) => "nothing".to_owned(),
            (_, [Piece { offset: 0, repr }]) => repr.to_string(),
            (_, pieces) => pieces.iter().map(|piece| format!("{} from byte {}", piece.repr, piece.offset)).join(", "),
        };
        let words = [
            Some(form),
            passing.extension.map(|extension| extension_name(extension).to_owned()),
            passing.in_register.then(|| "inreg".to_owned()),
            passing.stack_align.map(|align| format!("alignstack({align})")),
            (!passing.padding.is_empty()).then(|| format!("after unused {}", passing.padding.iter().join(", "))),
        ];
        words.into_iter().flatten().join(" ")
    }
}

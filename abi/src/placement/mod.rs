//! The registers and stack slots of a call: what a backend makes of the passing modes.

mod aarch64;
mod riscv64;
mod win64;
mod x86_64;

pub(crate) use {aarch64::AArch64Allocator, riscv64::RiscVAllocator, win64::Win64Allocator, x86_64::SystemVAllocator};

use std::fmt;

use crate::error::{Result, unsupported};
use crate::layout::Speller;
use crate::model::Model;
use crate::targets::Call;
use crate::{Extension, Float, Layout, Mode, Passing, Position, Repr, Signature, Target, Type};

/// Every target here has pointers and integer registers of this many bytes.
const WORD: u64 = 8;

/// A machine register.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Register {
    /// Its name in the ABI's document: `rdi`, `xmm0`, `v1`, `fa0`.
    pub name: String,
    /// Its number in DWARF.
    pub dwarf: u16,
}

impl Register {
    fn new(name: &str, dwarf: u16) -> Self {
        Self { name: name.to_owned(), dwarf }
    }

    /// One of a row of registers whose first has the DWARF number `first`.
    fn numbered(prefix: &str, index: usize, first: u16) -> Self {
        Self { name: format!("{prefix}{index}"), dwarf: first + index as u16 }
    }
}

/// Where some bytes are at the call.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// At the least significant end of a register.
    Register(Register),
    /// This many bytes above the stack pointer, before the call pushes any return address.
    Stack(u64),
}

/// What must follow a [`Portion`] in its location, and up to how many bytes in all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fill {
    /// Copies of its highest bit.
    Sign(u64),
    /// Zeros.
    Zero(u64),
    /// Ones: RISC-V's NaN-boxing.
    Ones(u64),
}

/// Some bytes of a value, as they are in memory, and where they go.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Portion {
    /// Where in the value they start.
    pub offset: u64,
    /// How many they are. They never reach past the value's end.
    pub size: u64,
    /// Where they go.
    pub location: Location,
    /// What follows them. Without it the rest of the register or slot is undefined.
    pub fill: Option<Fill>,
}

/// Where one argument or result goes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The portions are not of the value but of its address, as with [`Mode::Reference`].
    pub by_address: bool,
    /// Win64 wants a float of a variadic call in two registers, so portions may repeat bytes.
    pub portions: Vec<Portion>,
}

/// Where every value of a [`Signature`] goes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Placement {
    /// The result; `void` has no portions.
    pub result: Place,
    /// The fixed and then the variadic arguments.
    pub arguments: Vec<Place>,
    /// How many bytes above the stack pointer belong to the callee, Win64's home area included.
    pub stack_size: u64,
    /// The alignment of the stack pointer before the call. `stack_size` is a multiple of it.
    pub stack_align: u64,
    /// The register in which the callee hands back the address of its result.
    pub returned_address: Option<Register>,
    /// What a variadic call on x86-64 System V puts in `al`: the number of vector registers that it uses.
    pub vector_count: Option<u8>,
}

/// A scalar or vector that the backend sees, and the bytes of the value that it holds.
#[derive(Clone)]
pub(crate) struct Leaf {
    offset: u64,
    size: u64,
    repr: Repr,
}

impl Leaf {
    fn is_integer(&self) -> bool {
        matches!(self.repr, Repr::Int(_) | Repr::Pointer)
    }

    fn at(&self, location: impl Into<Location>) -> Portion {
        Portion { offset: self.offset, size: self.size, location: location.into(), fill: None }
    }

    /// An integer for each register that it fills.
    fn words(&self) -> impl Iterator<Item = Self> {
        let word = |at| Self { offset: self.offset + at, size: WORD.min(self.size - at), repr: Repr::bytes(WORD) };
        (0..self.size).step_by(WORD as usize).map(word)
    }
}

impl From<Register> for Location {
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}

impl Portion {
    fn extended(self, extension: Option<Extension>, size: u64) -> Self {
        let fill = match extension {
            Some(Extension::Sign) => Some(Fill::Sign(size)),
            Some(Extension::Zero) => Some(Fill::Zero(size)),
            Some(Extension::Garbage) | None => None,
        };
        Self { fill: fill.filter(|_| self.size < size), ..self }
    }
}

/// An argument or a result that travels itself, or the address of one that does not.
pub(crate) struct Value {
    ty: Layout,
    passing: Passing,
    leaves: Vec<Leaf>,
    named: bool,
}

impl Value {
    fn new(ty: Layout, passing: Passing, named: bool, model: &Model) -> Self {
        let (speller, mut leaves) = (Speller::new(model.clone()), Vec::new());
        passing.pieces(&ty).iter().for_each(|piece| add_leaves(&speller, &piece.repr, piece.offset, &mut leaves));
        Self { ty, passing, leaves, named }
    }

    fn address(named: bool, model: &Model) -> Self {
        Self::new(Layout::pointer(model), Mode::Direct.into(), named, model)
    }

    /// All its bytes in one place on the stack.
    fn whole(&self, location: Location) -> Vec<Portion> {
        vec![Portion { offset: 0, size: self.ty.size, location, fill: None }]
    }

    /// A piece may be wider than what is left of the value.
    fn clip(&self, mut portions: Vec<Portion>) -> Vec<Portion> {
        portions.retain(|portion| portion.offset < self.ty.size);
        portions.iter_mut().for_each(|portion| portion.size = portion.size.min(self.ty.size - portion.offset));
        portions
    }
}

fn add_leaves(speller: &Speller, repr: &Repr, offset: u64, leaves: &mut Vec<Leaf>) {
    match repr {
        _ if speller.size(repr) == 0 => {}
        Repr::Array(length, element) => {
            (0..*length).for_each(|i| add_leaves(speller, element, offset + i * speller.size(element), leaves));
        }
        Repr::Struct { packed, fields } => {
            let fields = speller.place(*packed, fields);
            fields.iter().for_each(|field| add_leaves(speller, &field.repr, offset + field.offset, leaves));
        }
        Repr::Float(Float::X87) => leaves.push(Leaf { offset, size: Float::X87.bytes(), repr: repr.clone() }),
        _ => leaves.push(Leaf { offset, size: speller.size(repr), repr: repr.clone() }),
    }
}

/// The memory for arguments above the stack pointer.
#[derive(Default)]
pub(crate) struct Stack {
    size: u64,
    align: u64,
}

impl Stack {
    fn take(&mut self, size: u64, align: u64) -> Location {
        let offset = self.size.next_multiple_of(align);
        (self.size, self.align) = (offset + size, self.align.max(align));
        Location::Stack(offset)
    }

    /// Whole words, aligned to a word at least.
    fn take_words(&mut self, size: u64, align: u64) -> Location {
        self.take(size.next_multiple_of(WORD), align.max(WORD))
    }
}

/// Hands out the registers of one call. It sees the arguments in order, the address of the result among them.
pub(crate) trait Allocator {
    fn argument(&mut self, value: &Value, stack: &mut Stack) -> Result<Vec<Portion>>;

    fn result(&self, value: &Value) -> Result<Vec<Portion>>;

    fn result_address(&mut self, address: &Value, stack: &mut Stack) -> Result<Vec<Portion>> {
        self.argument(address, stack)
    }

    /// Whether the backend passes the address of an argument that it was given directly.
    fn takes_address(&self, _value: &Value) -> Result<bool> {
        Ok(false)
    }

    /// The bytes that the callee owns below the first argument on the stack.
    fn home_area(&self) -> u64 {
        0
    }

    fn returned_address(&self) -> Option<Register> {
        None
    }

    fn vector_count(&self) -> Option<u8> {
        None
    }
}

pub(crate) fn unknown_registers<T>() -> Result<T> {
    unsupported(
        "registers and stack offsets are known only for the C conventions of x86-64 (System V and Win64), \
         little-endian AArch64 (AAPCS64 and Darwin) and RISC-V 64 (lp64, lp64f and lp64d)",
    )
}

fn disputed<T>(what: &str) -> Result<T> {
    unsupported(format!("C compilers do not agree on the place of {what}"))
}

/// A call whose values are being placed.
struct Placer<'a> {
    target: &'a Target,
    model: Model,
    allocator: Box<dyn Allocator>,
    stack: Stack,
}

impl Placer<'_> {
    fn value(&self, ty: &Type, passing: &Passing, named: bool) -> Result<Value> {
        let value = Value::new(self.target.layout(ty)?, passing.clone(), named, &self.model);
        let speller = Speller::new(self.model.clone());
        if value.leaves.iter().any(|leaf| matches!(&leaf.repr, Repr::Vector(_, lane) if speller.size(lane) > WORD)) {
            return disputed("a vector with lanes of more than 8 bytes");
        }
        Ok(value)
    }

    fn argument(&mut self, ty: &Type, passing: &Passing, named: bool) -> Result<Place> {
        let value = self.value(ty, passing, named)?;
        if passing.mode == Mode::Ignore {
            return Ok(Place::default());
        }
        let by_address = passing.mode == Mode::Reference || self.allocator.takes_address(&value)?;
        let value = if by_address { Value::address(named, &self.model) } else { value };
        Ok(Place { by_address, portions: value.clip(self.allocator.argument(&value, &mut self.stack)?) })
    }

    fn result(&mut self, ty: Option<&Type>, passing: &Passing) -> Result<Place> {
        match (ty, &passing.mode) {
            (None, _) | (_, Mode::Ignore) => Ok(Place::default()),
            (_, Mode::Reference) => {
                let portions = self.allocator.result_address(&Value::address(true, &self.model), &mut self.stack)?;
                Ok(Place { by_address: true, portions })
            }
            (Some(ty), _) => {
                let value = self.value(ty, passing, true)?;
                Ok(Place { by_address: false, portions: value.clip(self.allocator.result(&value)?) })
            }
        }
    }
}

impl Target {
    /// Says in which register or stack slot each byte of a call goes.
    ///
    /// It knows x86-64 (System V and Win64), little-endian AArch64 (AAPCS64 and Darwin) and RISC-V 64.
    ///
    /// ```
    /// let target = lathe_abi::Target::new("x86_64-linux-gnu")?;
    /// let placement = target.place(&target.signature("void({f64,i32})")?)?;
    /// let locations: Vec<_> = placement.arguments[0].portions.iter().map(|p| p.location.to_string()).collect();
    /// assert_eq!(locations, ["xmm0", "rdi"]);
    /// # Ok::<(), lathe_abi::Error>(())
    /// ```
    pub fn place(&self, signature: &Signature) -> Result<Placement> {
        let call = Call { convention: signature.convention, variadic: signature.variadic.is_some() };
        let classifier = self.classifier(call)?;
        let (model, allocator) = (classifier.model(), classifier.allocator(call)?);
        if model.pointer != WORD || model.big_endian {
            return unknown_registers();
        }
        let lowering = self.classify(signature)?;
        let stack = Stack { size: allocator.home_area(), align: 16 };
        let mut placer = Placer { target: self, model, allocator, stack };

        let mut rest = signature.arguments().zip(&lowering.arguments).enumerate();
        let mut place_next = |placer: &mut Placer, count| -> Result<Vec<_>> {
            let place = |(index, (ty, passing))| {
                let named = index < signature.parameters.len();
                placer.argument(ty, passing, named).map_err(|cause| cause.at(Position::Argument(index)))
            };
            rest.by_ref().take(count).map(place).collect()
        };
        let mut arguments = place_next(&mut placer, lowering.result_position)?;
        let result = placer.result(signature.result.as_ref(), &lowering.result);
        let result = result.map_err(|cause| cause.at(Position::Result))?;
        arguments.extend(place_next(&mut placer, usize::MAX)?);
        Ok(Placement {
            stack_size: placer.stack.size.next_multiple_of(placer.stack.align),
            stack_align: placer.stack.align,
            returned_address: placer.allocator.returned_address().filter(|_| result.by_address),
            vector_count: placer.allocator.vector_count().filter(|_| call.variadic),
            result,
            arguments,
        })
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Register(register) => f.write_str(&register.name),
            Self::Stack(offset) => write!(f, "stack+{offset}"),
        }
    }
}

//! Turns passing modes into a new parameter list and an edit for each old value.

use std::ops::Range;

use lathe_abi::{
    Convention, Extension, Layout, Mode, Passing, Piece, Position, Repr, Scalar, Signature, Target, Type, VaArg,
};

use super::describe::{Meaning, is_repr, plain_repr};
use super::{Form, Lowered, Marked, Refusal, Shape, refuse};

/// LLVM's backends crash on an argument or a result of more scalars than this.
const MOST_SCALARS: u64 = 65_535;

/// A marked function or call.
pub struct Site {
    pub convention: Convention,
    /// `None` stands for an argument that is no part of the C signature: the `sret` pointer or a static chain.
    pub arguments: Vec<Option<Marked>>,
    /// How many arguments are fixed, if the function is variadic.
    pub fixed: Option<usize>,
    pub result: Option<Marked>,
    /// The argument that has `sret`.
    pub result_argument: Option<usize>,
}

/// Everything that lowering a site changes.
#[derive(Debug)]
pub struct Plan {
    pub convention: Convention,
    /// The new parameters, and then the new variadic arguments.
    pub parameters: Vec<Parameter>,
    pub fixed: usize,
    /// One for each old argument.
    pub arguments: Vec<Edit>,
    pub result: Edit,
    pub result_flags: Flags,
    pub result_argument: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub carries: Carries,
    pub flags: Flags,
}

/// What a new parameter holds. The numbers are those of old arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Carries {
    Whole(usize),
    Piece(usize, Piece),
    Address(usize),
    /// The pointer (field 0) or the length (field 1) of a Fortran character.
    Field(usize, u32),
    Padding(Repr),
    ResultAddress,
}

/// The attributes that the ABI asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags {
    pub extension: Option<Extension>,
    pub in_register: bool,
    pub stack_align: Option<u64>,
}

#[derive(Debug)]
pub enum Edit {
    /// The value already has the type that travels. Also a `void` result, and the old `sret` pointer.
    Keep,
    /// A Fortran character is taken apart.
    Split,
    /// The value's bytes travel in another form.
    Convert(Box<Object>),
}

/// A C object on its way between the front end's form and the ABI's.
#[derive(Debug)]
pub struct Object {
    pub form: Form,
    pub shape: Shape,
    pub layout: Layout,
    /// Never `Mode::Direct`, which becomes one piece.
    pub mode: Mode,
    pub ty: Type,
}

/// How to expand one `va_arg`.
pub struct VaPlan {
    pub object: Object,
    pub fetch: VaArg,
}

impl Parameter {
    /// The old argument that it holds some of.
    pub fn source(&self) -> Option<usize> {
        match self.carries {
            Carries::Whole(index) | Carries::Piece(index, _) | Carries::Address(index) | Carries::Field(index, _) => {
                Some(index)
            }
            Carries::Padding(_) | Carries::ResultAddress => None,
        }
    }
}

impl From<&Passing> for Flags {
    fn from(passing: &Passing) -> Self {
        Self { extension: passing.extension, in_register: passing.in_register, stack_align: passing.stack_align }
    }
}

impl Edit {
    fn new(marked: &Marked, meaning: Meaning, mode: &Mode) -> Self {
        let Meaning::Object { ty, layout, form } = meaning else { return Self::Split };
        let already_travels = match mode {
            Mode::Direct => true,
            // A pointer in another address space must still be converted.
            Mode::Pieces(pieces) => {
                matches!(&pieces[..], [Piece { offset: 0, repr }] if *repr != Repr::Pointer && is_repr(&marked.shape, repr))
            }
            _ => false,
        };
        if form == Form::Value && already_travels {
            return Self::Keep;
        }
        Self::Convert(Box::new(Object::new(marked, &ty, layout, form, mode)))
    }

    pub fn object(&self) -> Option<&Object> {
        if let Self::Convert(object) = self { Some(object) } else { None }
    }
}

impl Object {
    fn new(marked: &Marked, ty: &Type, layout: Layout, form: Form, mode: &Mode) -> Self {
        let mode = match (mode, plain_repr(ty)) {
            (Mode::Direct, Some(repr)) => Mode::Pieces(vec![Piece { offset: 0, repr }]),
            _ => mode.clone(),
        };
        Self { form, shape: marked.shape.clone(), layout, mode, ty: ty.clone() }
    }

    /// Whether it is sign-extended to fill its memory.
    pub fn is_signed(&self) -> bool {
        matches!(self.ty, Type::Scalar(Scalar::BitInt { signed: true, .. }))
    }

    pub fn is_bit_int(&self) -> bool {
        matches!(self.ty, Type::Scalar(Scalar::BitInt { .. }))
    }

    pub fn pieces(&self) -> &[Piece] {
        if let Mode::Pieces(pieces) = &self.mode { pieces } else { &[] }
    }

    pub fn travels_by_address(&self) -> bool {
        !matches!(self.mode, Mode::Ignore | Mode::Pieces(_))
    }

    /// The alignment that the front end's code may count on.
    pub fn needed_align(&self) -> u64 {
        let written = if let Form::Memory { align } = self.form { align } else { 1 };
        written.max(self.layout.align())
    }

    /// The alignment of the memory in which it travels, if it travels by address.
    pub fn passed_align(&self) -> u64 {
        if let Mode::Stack { align } = self.mode { align } else { self.layout.align() }
    }

    /// Its bytes, cut at both ends of every C scalar, whichever member of a union is meant.
    pub fn runs(&self) -> Vec<Run> {
        let data = self.layout.data().into_iter().flat_map(|range| [(range.start, 1), (range.end, -1)]);
        let mut edges: Vec<_> = data.chain([(0, 0), (self.layout.size(), 0)]).collect();
        edges.sort_unstable();
        let mut open = 0_i64;
        let between = |pair: &[(u64, i64)]| {
            open += pair[0].1;
            (pair[0].0 < pair[1].0).then_some(Run { bytes: pair[0].0..pair[1].0, is_data: open > 0 })
        };
        edges.windows(2).filter_map(between).collect()
    }
}

/// Bytes of an object that are all padding, or all within one scalar.
pub struct Run {
    pub bytes: Range<u64>,
    pub is_data: bool,
}

/// One argument of the C signature: an old argument, or one field of it.
struct CArgument {
    index: usize,
    field: Option<u32>,
    ty: Type,
}

impl Site {
    pub fn plan(&self, target: &Target) -> Lowered<Plan> {
        let result = self.result.as_ref().map(|marked| result_meaning(marked, target, self.convention)).transpose();
        let result = result.map_err(|cause| cause.at(Position::Result))?;
        let meanings = (0..self.arguments.len())
            .map(|index| self.argument_meaning(index, target).map_err(|cause| cause.at(Position::Argument(index))));
        let meanings = meanings.collect::<Lowered<Vec<_>>>()?;
        let c_arguments = c_arguments(&meanings);
        let lowering =
            target.classify(&self.signature(result.as_ref(), &c_arguments)).map_err(|error| match error {
                lathe_abi::Error::InValue { position: Position::Argument(index), cause } => {
                    Refusal::from(*cause).at(Position::Argument(c_arguments[index].index))
                }
                error => error.into(),
            })?;
        check_expressible(&lowering.result).map_err(|cause| cause.at(Position::Result))?;
        for (argument, passing) in c_arguments.iter().zip(&lowering.arguments) {
            check_expressible(passing).map_err(|cause| cause.at(Position::Argument(argument.index)))?;
        }

        let mut modes = vec![&Mode::Direct; meanings.len()];
        c_arguments
            .iter()
            .zip(&lowering.arguments)
            .for_each(|(argument, passing)| modes[argument.index] = &passing.mode);
        let edit = |marked: &Option<Marked>, meaning: Option<Meaning>, mode| {
            marked.as_ref().zip(meaning).map_or(Edit::Keep, |(marked, meaning)| Edit::new(marked, meaning, mode))
        };
        let arguments: Vec<_> =
            self.arguments.iter().zip(meanings).zip(modes).map(|((a, m), mode)| edit(a, m, mode)).collect();

        let mut groups: Vec<_> =
            c_arguments.iter().zip(&lowering.arguments).map(|(c, p)| parameters(c, p, &arguments[c.index])).collect();
        let mut result_flags = Flags::from(&lowering.result);
        if lowering.result.mode == Mode::Reference {
            let address = Parameter { carries: Carries::ResultAddress, flags: std::mem::take(&mut result_flags) };
            groups.insert(lowering.result_position, vec![address]);
        }
        let variadic_groups = c_arguments.iter().filter(|argument| self.is_variadic(argument.index)).count();
        groups.insert(groups.len() - variadic_groups, self.static_chain());
        Ok(Plan {
            convention: lowering.convention,
            fixed: groups[..groups.len() - variadic_groups].iter().map(Vec::len).sum(),
            parameters: groups.concat(),
            arguments,
            result: edit(&self.result, result, &lowering.result.mode),
            result_flags,
            result_argument: self.result_argument,
        })
    }

    fn is_variadic(&self, index: usize) -> bool {
        self.fixed.is_some_and(|fixed| index >= fixed)
    }

    fn argument_meaning(&self, index: usize, target: &Target) -> Lowered<Option<Meaning>> {
        let Some(marked) = &self.arguments[index] else { return Ok(None) };
        match marked.meaning(target, self.convention)? {
            Meaning::Character { adjacent: false, .. } if self.fixed.is_some() => {
                refuse("a variadic function has no place for a trailing length; use \"fchar pair\"")
            }
            Meaning::Object { layout, .. } if layout.is_nontrivial() && marked.form != Form::Value => {
                refuse("a non-trivial class cannot be copied, so its pointer must not be `byval`")
            }
            meaning => Ok(Some(meaning)),
        }
    }

    fn signature(&self, result: Option<&Meaning>, arguments: &[CArgument]) -> Signature {
        let types = |variadic| {
            arguments.iter().filter(|a| self.is_variadic(a.index) == variadic).map(|a| a.ty.clone()).collect()
        };
        let result = if let Some(Meaning::Object { ty, .. }) = result { Some(ty.clone()) } else { None };
        let mut signature = Signature::new(result, types(false));
        signature.convention = self.convention;
        signature.variadic = self.fixed.map(|_| types(true));
        signature
    }

    fn static_chain(&self) -> Vec<Parameter> {
        let chains =
            (0..self.arguments.len()).filter(|&i| self.arguments[i].is_none() && Some(i) != self.result_argument);
        chains.map(|index| Parameter { carries: Carries::Whole(index), flags: Flags::default() }).collect()
    }
}

fn result_meaning(marked: &Marked, target: &Target, convention: Convention) -> Lowered<Meaning> {
    match marked.meaning(target, convention)? {
        Meaning::Character { .. } => refuse("a character result is passed as a leading \"fchar pair\" argument"),
        Meaning::Object { form, .. } if form != marked.form => {
            refuse("this type can only be returned through `ptr sret(T)`")
        }
        meaning => Ok(meaning),
    }
}

fn check_expressible(passing: &Passing) -> Lowered<()> {
    fn scalars(repr: &Repr) -> u64 {
        match repr {
            Repr::Array(length, element) => length * scalars(element),
            Repr::Struct { fields, .. } => fields.iter().map(scalars).sum(),
            _ => 1,
        }
    }
    match &passing.mode {
        Mode::Pieces(pieces) if pieces.iter().map(|piece| scalars(&piece.repr)).sum::<u64>() > MOST_SCALARS => {
            refuse(format!("this target passes it as more than {MOST_SCALARS} scalars, which LLVM cannot compile"))
        }
        _ => Ok(()),
    }
}

/// The arguments in C's order, with the hidden lengths of characters behind the rest.
fn c_arguments(meanings: &[Option<Meaning>]) -> Vec<CArgument> {
    let (mut arguments, mut lengths) = (Vec::new(), Vec::new());
    for (index, meaning) in meanings.iter().enumerate() {
        match meaning {
            None => {}
            Some(Meaning::Object { ty, .. }) => arguments.push(CArgument { index, field: None, ty: ty.clone() }),
            Some(Meaning::Character { length, adjacent }) => {
                arguments.push(CArgument { index, field: Some(0), ty: Type::Scalar(Scalar::Pointer) });
                let list = if *adjacent { &mut arguments } else { &mut lengths };
                list.push(CArgument { index, field: Some(1), ty: length.clone() });
            }
        }
    }
    arguments.append(&mut lengths);
    arguments
}

fn parameters(&CArgument { index, field, .. }: &CArgument, passing: &Passing, edit: &Edit) -> Vec<Parameter> {
    let carried = match (edit, field) {
        (Edit::Convert(object), _) if object.travels_by_address() => vec![Carries::Address(index)],
        (Edit::Convert(object), _) => {
            object.pieces().iter().map(|piece| Carries::Piece(index, piece.clone())).collect()
        }
        (_, Some(field)) => vec![Carries::Field(index, field)],
        (_, None) => vec![Carries::Whole(index)],
    };
    let padding_flags = Flags { in_register: passing.padding_in_register, ..Flags::default() };
    let padding =
        passing.padding.iter().map(|repr| Parameter { carries: Carries::Padding(repr.clone()), flags: padding_flags });
    padding.chain(carried.into_iter().map(|carries| Parameter { carries, flags: passing.into() })).collect()
}

impl Plan {
    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.arguments.iter().chain([&self.result]).filter_map(Edit::object)
    }

    /// Whether the function's type stays as it is.
    pub fn keeps_type(&self) -> bool {
        let in_place = self.parameters.iter().map(|parameter| parameter.carries.clone());
        matches!(self.result, Edit::Keep) && in_place.eq((0..self.arguments.len()).map(Carries::Whole))
    }

    /// Whether a call with this plan passes its fixed arguments as a function with the plan `other` takes them.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let result = |plan: &Self| (plan.result.object().map(|object| object.mode.clone()), plan.result_flags);
        self.parameters[..self.fixed] == other.parameters[..other.fixed] && result(self) == result(other)
    }
}

impl VaPlan {
    pub fn new(marked: &Marked, target: &Target, convention: Convention) -> Lowered<Self> {
        let Meaning::Object { ty, layout, form } = result_meaning(marked, target, convention)? else {
            return refuse("va_arg needs a C type");
        };
        let fetch = target.va_arg(convention, &ty)?;
        Ok(Self { object: Object::new(marked, &ty, layout, form, &Mode::Reference), fetch })
    }
}

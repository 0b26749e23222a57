//! Inserts instructions into one function, with the debug location of the instruction that they precede.

use crate::llvm::handle::{self, Access, Function, Module, Type, Value};

/// Some memory, and the alignment that it is known to have.
#[derive(Clone, Copy)]
pub struct Address {
    pub pointer: Value,
    pub align: u64,
}

impl From<Access> for Address {
    fn from(Access { pointer, align }: Access) -> Self {
        Self { pointer, align }
    }
}

/// Adds addresses and slots to the general builder. Its position must not be erased while it is in use.
pub struct Builder {
    general: handle::Builder,
    pub module: Module,
    function: Function,
    position: Value,
}

impl std::ops::Deref for Builder {
    type Target = handle::Builder;

    fn deref(&self) -> &handle::Builder {
        &self.general
    }
}

impl Builder {
    pub fn before(module: Module, function: Function, position: Value) -> Self {
        Self { general: handle::Builder::before(position), module, function, position }
    }

    /// A builder for another place in the same function.
    pub fn at(&self, position: Value) -> Self {
        Self::before(self.module, self.function, position)
    }

    pub fn position(&self) -> Value {
        self.position
    }

    /// A slot in the function's frame, wherever the builder is.
    pub fn stack_slot(&self, size: u64, align: u64) -> Address {
        Address { pointer: self.function.stack_slot(size, align), align }
    }

    pub fn start_lifetime(&self, slot: Address) {
        self.intrinsic("lifetime.start", self.module.void(), &[slot.pointer], 0);
    }

    pub fn end_lifetime(&self, slot: Address) {
        self.intrinsic("lifetime.end", self.module.void(), &[slot.pointer], 0);
    }

    /// An integer as wide as an offset from `pointer`.
    pub fn index_type(&self, pointer: Value) -> Type {
        self.module.int(self.module.size_of(pointer.ty()))
    }

    pub fn constant(&self, ty: Type, number: i64) -> Value {
        Value::of(ty.basic().into_int_type().const_int(number as u64, true))
    }

    /// `pointer` plus a number of bytes, with no promise that it stays inside an object.
    pub fn advance(&self, pointer: Value, bytes: Value) -> Value {
        self.index(self.module.int(1), pointer, bytes)
    }

    pub fn offset(&self, address: Address, bytes: u64) -> Address {
        if bytes == 0 {
            return address;
        }
        let pointer = self.advance(address.pointer, self.constant(self.index_type(address.pointer), bytes as i64));
        Address { pointer, align: address.align.min(1 << bytes.trailing_zeros()) }
    }

    /// Rounds a pointer up to a multiple of `align`.
    pub fn align_up(&self, pointer: Value, align: u64) -> Value {
        let bumped = self.offset(Address { pointer, align: 1 }, align - 1).pointer;
        let mask = self.constant(self.index_type(pointer), -(align as i64));
        self.intrinsic("ptrmask", pointer.ty(), &[bumped, mask], 0)
    }

    pub fn load(&self, ty: Type, from: Address) -> Value {
        self.general.load(ty, from.pointer, from.align)
    }

    pub fn store(&self, value: Value, to: Address) {
        self.general.store(value, to.pointer, to.align);
    }

    pub fn copy(&self, from: Address, to: Address, size: u64) {
        if size > 0 {
            let size = self.constant(self.index_type(to.pointer), size as i64);
            self.general.copy((to.pointer, to.align), (from.pointer, from.align), size);
        }
    }

    pub fn aggregate(&self, ty: Type, parts: impl IntoIterator<Item = Value>) -> Value {
        parts.into_iter().zip(0..).fold(ty.undefined(), |whole, (part, index)| self.insert(whole, part, index))
    }

    /// Replaces the `ret` at the builder's position.
    pub fn replace_return(self, value: Option<Value>) {
        self.ret(value);
        self.position.erase();
    }
}

//! Builds a function that calls `div`, `cexp`, `qsort` and `printf`, and runs it in a JIT.
//!
//! Every signature is in source-level types. Nothing here knows how the target passes them.

use inkwell::attributes::AttributeLoc;
use inkwell::builder::{Builder, BuilderError};
use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::targets::{InitializationConfig, Target, TargetMachine};
use inkwell::types::FunctionType;
use inkwell::values::{BasicMetadataValueEnum, BasicValueEnum, FunctionValue};
use inkwell::{AddressSpace, OptimizationLevel};
use lathe_inkwell::Lathe;
use std::error::Error;

type Built<T> = Result<T, BuilderError>;

struct FrontEnd<'a> {
    context: &'a Context,
    module: Module<'a>,
    builder: Builder<'a>,
}

impl<'a> FrontEnd<'a> {
    /// Adds a function with the C calling convention. Calls to it need no mark of their own.
    fn c_function(&self, name: &str, ty: FunctionType<'a>) -> FunctionValue<'a> {
        let function = self.module.add_function(name, ty, None);
        function.add_attribute(AttributeLoc::Function, self.context.create_string_attribute("c-abi", ""));
        function
    }

    /// Says what C type a value has, where its LLVM type does not.
    fn describe(&self, function: FunctionValue<'a>, place: AttributeLoc, c_type: &str) {
        function.add_attribute(place, self.context.create_string_attribute("c-type", c_type));
    }

    fn start_body(&self, function: FunctionValue<'a>) {
        self.builder.position_at_end(self.context.append_basic_block(function, "entry"));
    }

    fn call(&self, function: FunctionValue<'a>, arguments: &[BasicMetadataValueEnum<'a>]) -> Built<BasicValueEnum<'a>> {
        Ok(self.builder.build_call(function, arguments, "")?.try_as_basic_value().unwrap_basic())
    }

    /// Calls `printf` with each field of an aggregate as a variadic argument.
    fn print_fields(&self, format: &str, aggregate: BasicValueEnum<'a>) -> Built<()> {
        let ty = self.context.i32_type().fn_type(&[self.context.ptr_type(AddressSpace::default()).into()], true);
        let printf = self.module.get_function("printf").unwrap_or_else(|| self.c_function("printf", ty));
        let mut arguments = vec![self.builder.build_global_string_ptr(format, "format")?.as_pointer_value().into()];
        let aggregate = aggregate.into_struct_value();
        for index in 0..aggregate.get_type().count_fields() {
            arguments.push(self.builder.build_extract_value(aggregate, index, "")?.into());
        }
        self.call(printf, &arguments).map(drop)
    }

    /// `div_t div(int, int)` returns a plain struct, which needs no description.
    fn divide(&self) -> Built<()> {
        let int = self.context.i32_type();
        let div_t = self.context.struct_type(&[int.into(); 2], false);
        let div = self.c_function("div", div_t.fn_type(&[int.into(); 2], false));
        let result = self.call(div, &[17, 5].map(|n| int.const_int(n, false).into()))?;
        self.print_fields("div(17, 5) = %d remainder %d\n", result)
    }

    /// `double complex cexp(double complex)`: some targets pass this unlike a struct of two doubles.
    fn exponentiate(&self) -> Built<()> {
        let double = self.context.f64_type();
        let complex = self.context.struct_type(&[double.into(); 2], false);
        let cexp = self.c_function("cexp", complex.fn_type(&[complex.into()], false));
        self.describe(cexp, AttributeLoc::Param(0), "complex f64");
        self.describe(cexp, AttributeLoc::Return, "complex f64");
        let z = complex.const_named_struct(&[1.0, 2.0].map(|part| double.const_float(part).into()));
        self.print_fields("cexp(1 + 2i) = %.3f + %.3fi\n", self.call(cexp, &[z.into()])?)
    }

    /// A definition takes the same mark, so that C can call it.
    fn comparison(&self) -> Built<FunctionValue<'a>> {
        let (int, pointer) = (self.context.i32_type(), self.context.ptr_type(AddressSpace::default()));
        let compare = self.c_function("compare", int.fn_type(&[pointer.into(); 2], false));
        self.start_body(compare);
        let load = |index: usize| self.builder.build_load(int, compare.get_params()[index].into_pointer_value(), "");
        let difference = self.builder.build_int_sub(load(0)?.into_int_value(), load(1)?.into_int_value(), "")?;
        self.builder.build_return(Some(&difference))?;
        Ok(compare)
    }

    fn sort(&self, compare: FunctionValue<'a>) -> Built<()> {
        let (int, pointer) = (self.context.i32_type(), self.context.ptr_type(AddressSpace::default()));
        let size_t = self.context.i64_type();
        let parameters = [pointer.into(), size_t.into(), size_t.into(), pointer.into()];
        let qsort = self.c_function("qsort", self.context.void_type().fn_type(&parameters, false));
        let numbers = self.context.const_struct(&[3, 1, 2].map(|n| int.const_int(n, false).into()), false);
        let memory = self.builder.build_alloca(numbers.get_type(), "numbers")?;
        self.builder.build_store(memory, numbers)?;
        let [count, size] = [3, 4].map(|n| size_t.const_int(n, false).into());
        self.builder.build_call(
            qsort,
            &[memory.into(), count, size, compare.as_global_value().as_pointer_value().into()],
            "",
        )?;
        self.print_fields("sorted: %d %d %d\n", self.builder.build_load(numbers.get_type(), memory, "")?)
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let plugin = std::env::args_os().nth(1).ok_or("usage: front-end PATH/liblathe_plugin.so")?;
    // SAFETY: the user names the plugin.
    let lathe = unsafe { Lathe::load(plugin) }?;
    Target::initialize_native(&InitializationConfig::default())?;

    let context = Context::create();
    let front =
        FrontEnd { context: &context, module: context.create_module("example"), builder: context.create_builder() };
    front.module.set_triple(&TargetMachine::get_default_triple());

    let compare = front.comparison()?;
    front.start_body(front.c_function("run", context.void_type().fn_type(&[], false)));
    front.divide()?;
    front.exponentiate()?;
    front.sort(compare)?;
    front.builder.build_return(None)?;

    lathe.run_passes(&front.module, "default<O2>", None)?;

    let jit = front.module.create_jit_execution_engine(OptimizationLevel::Default)?;
    // SAFETY: `run` has this type, and calls the C library as its declarations say.
    unsafe { jit.get_function::<unsafe extern "C" fn()>("run")?.call() };
    Ok(())
}

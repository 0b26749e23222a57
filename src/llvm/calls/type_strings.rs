//! Lists marked functions and described variables in `xcore.typestrings`.

use super::module::Variable;
use super::read::WrittenSignature;
use super::survey::{is_va_arg, mark};
use crate::calls::{Environment, Lowered};
use crate::llvm::handle::{Function, Module, Value};
use itertools::Itertools;

pub struct Symbol {
    value: Value,
    type_string: Option<String>,
    described: Option<Variable>,
}

/// Changes nothing. Every marked function must have been planned without an error.
pub fn survey(module: Module) -> Result<Vec<Symbol>, Vec<String>> {
    let environment = module.environment();
    let place = |kind, value: Value| format!("{kind} '{}'", value.name());
    let functions = environment.has_type_strings().then(|| module.functions()).into_iter().flatten();
    let functions = functions.map(|function| {
        Symbol::of_function(module, &environment, function).map_err(|e| e.within(place("function", function.value())))
    });
    let variables = module.variables().map(|variable| {
        Symbol::of_variable(&environment, variable).map_err(|e| e.within(place("variable", variable.value)))
    });
    let (symbols, errors): (Vec<_>, Vec<_>) = functions.chain(variables).flatten_ok().partition_result();
    if errors.is_empty() { Ok(symbols) } else { Err(errors.iter().map(ToString::to_string).collect()) }
}

impl Symbol {
    fn of_function(module: Module, environment: &Environment, function: Function) -> Lowered<Option<Self>> {
        let Some(options) = mark(function).filter(|_| !function.is_local() && !is_va_arg(function)) else {
            return Ok(None);
        };
        let site = WrittenSignature::of_function(function).site(module)?;
        let type_string = environment.function_type_string(&site, &options)?;
        Ok(Some(Self { value: function.value(), type_string, described: None }))
    }

    fn of_variable(environment: &Environment, variable: Variable) -> Lowered<Option<Self>> {
        let Some(description) = variable.description()? else { return Ok(None) };
        let type_string = environment.variable_type_string(&description)?.filter(|_| !variable.is_local());
        Ok(Some(Self { value: variable.value, type_string, described: Some(variable) }))
    }

    /// The entry follows a function to the one that replaces it.
    pub fn record(self, module: Module) {
        if let Some(text) = self.type_string {
            module.annotate("xcore.typestrings", self.value, &text);
        }
        self.described.into_iter().for_each(Variable::remove_description);
    }
}

//! The type strings of marked functions and described variables, on XCore.

use lathe_abi::{Prototype, Type};

use super::{Environment, Lowered, Refusal, Site};

impl Environment {
    pub fn has_type_strings(&self) -> bool {
        self.triple.split('-').next() == Some("xcore")
    }

    /// `site` is a function that could be planned, and `options` its mark's value.
    pub fn function_type_string(&self, site: &Site, options: &str) -> Lowered<Option<String>> {
        let target = self.target(&[], options)?;
        let result = site.result.as_ref().map_or(Ok(Some(Type::Void)), |result| result.declared_type(&target))?;
        let parameters = site.arguments.iter().flatten().map(|parameter| parameter.declared_type(&target));
        let (Some(result), Some(parameters)) = (result, parameters.collect::<Lowered<_>>()?) else { return Ok(None) };
        let has_prototype = options.split(',').all(|option| option.trim() != "unprototyped");
        let (parameters, variadic) = (has_prototype.then_some(parameters), site.fixed.is_some());
        Ok(Type::Function(Box::new(Prototype { result, parameters, variadic })).xcore_type_string()?)
    }

    /// A bad description is an error on every target.
    pub fn variable_type_string(&self, description: &str) -> Lowered<Option<String>> {
        let ty: Type = description.parse().map_err(|cause| Refusal::new(cause).in_description(description))?;
        Ok(if self.has_type_strings() { ty.xcore_type_string()? } else { None })
    }
}

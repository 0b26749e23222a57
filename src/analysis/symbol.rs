//! From symbols to the names in the source. The `lathe` command compiles this file too.

/// The symbol of the function that this one is a renamed or outlined part of.
pub fn original(symbol: &str) -> &str {
    // ThinLTO adds a hash to the local functions that it exports, and Lathe a number to the loops that it outlines.
    // The digit tells these from a Rust path such as `tools..lathe..Part`.
    let marks = [".llvm.", ".lathe."].into_iter().flat_map(|mark| symbol.match_indices(mark));
    let suffixes = marks.filter(|(at, mark)| symbol[at + mark.len()..].starts_with(|c: char| c.is_ascii_digit()));
    &symbol[..suffixes.map(|(at, _)| at).min().unwrap_or(symbol.len())]
}

pub fn demangle(symbol: &str) -> String {
    let name = original(symbol);
    let rust = rustc_demangle::try_demangle(name).ok().map(|name| format!("{name:#}"));
    let cpp = || {
        let symbol = name.starts_with("_Z").then(|| cpp_demangle::Symbol::new(name).ok())??;
        symbol.demangle(&Default::default()).ok()
    };
    rust.or_else(cpp).or_else(|| fortran(name)).unwrap_or_else(|| name.to_owned())
}

/// flang writes names in lower case, each after a capital: Module, Submodule, host Function and Procedure.
fn fortran(symbol: &str) -> Option<String> {
    let path = symbol.strip_prefix("_Q")?;
    if path == "Qmain" {
        return Some("main".to_owned());
    }
    let names = path.strip_prefix(['M', 'F', 'P'])?.split(['S', 'F', 'P']).filter(|name| !name.is_empty());
    let names: Vec<_> = names.collect();
    (path.contains('P') && !names.concat().contains(char::is_uppercase)).then(|| names.join("::"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_those_of_the_source() {
        for (symbol, name) in [
            ("_QMgeometryPscale_all", "geometry::scale_all"),
            ("_QMshapesSdetailFareaPpart", "shapes::detail::area::part"),
            ("_QFouterPinner", "outer::inner"),
            ("_QFPlocal", "local"),
            ("_QQmain", "main"),
            ("_QueueProcess", "_QueueProcess"),
            ("_QMgeometryEvariable", "_QMgeometryEvariable"),
            ("parse.lathe.0.avx2", "parse"),
            ("parse.llvm.123.lathe.12.avx512", "parse"),
            ("_Z5parsePKc.lathe.0.avx2.llvm.7", "parse(char const*)"),
            ("_ZN3app5parse17h0123456789abcdefE.lathe.1.avx2", "app::parse"),
            ("_ZN24_$LT$my..lathe..Part$GT$3fit17h0123456789abcdefE", "<my::lathe::Part>::fit"),
        ] {
            assert_eq!(demangle(symbol), name);
        }
    }
}

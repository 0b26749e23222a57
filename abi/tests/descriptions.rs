//! Fuzzes the description parser, and every classifier with what it accepts.
//! `PROPTEST_CASES` and `PROPTEST_RNG_SEED` give a longer or another run.

use lathe_abi::{Convention, Description, MAX_NESTING, Mode, Signature, Target, Type};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const TRIPLES: &str = "x86_64-linux-gnu x86_64-linux-gnux32 x86_64-pc-windows-msvc i686-linux-gnu i686-pc-windows-msvc \
    i386-apple-macosx i386-pc-elfiamcu aarch64-linux-gnu aarch64_be-linux-gnu arm64-apple-macosx aarch64-pc-windows-msvc \
    armv7-linux-gnueabihf armv7-apple-ios armv7k-apple-watchos riscv32-linux riscv64-linux loongarch64-linux \
    powerpc-linux-gnu powerpc64le-linux-gnu powerpc64-linux-gnu powerpc-ibm-aix s390x-linux mips-linux mips64-linux \
    sparc-linux sparc64-linux wasm32 nvptx64 amdgcn spirv64 bpfel hexagon-linux-musl lanai arc xcore avr msp430 ve m68k \
    xtensa csky le32";

const CONVENTIONS: [Convention; 5] =
    [Convention::C, Convention::Fastcall, Convention::Vectorcall, Convention::Regcall, Convention::Kernel];

/// Mostly small, and sometimes at the edge of a limit or of an integer type.
const NUMBER: &str = "([0-4]|[0-4]|[0-9]|8|16|32|64|129|70000|16777217|4294967295|18446744073709551615)";
const SCALAR: &str = "(bool|ptr|[iu](8|16|32|64|128)|f(16|32|32|64|64|80|128)|bf16|ppcf128)";

fn matching(pattern: String) -> impl Strategy<Value = String> {
    proptest::string::string_regex(&pattern).unwrap()
}

/// Text that follows the grammar, whether or not it means anything.
fn grammatical() -> impl Strategy<Value = String> {
    let leaf = matching(format!(r"{SCALAR}|{SCALAR}|u?bitint\([0-9]{{1,3}}\)|complex {SCALAR}|<{NUMBER} x {SCALAR}>"));
    let declared =
        matching(r"long [iu]32|\*(void|(struct|union|enum)\([ST]\))|enum(\(E\))? i16\{(A=-?[0-9])?\}".into());
    prop_oneof![5 => leaf, 1 => declared].prop_recursive(4, 12, 3, |inner| {
        let member = (matching(format!(r"(||a:|base:)(|||||base |alignas\({NUMBER}\) )")), inner.clone(), matching("(||||||@[0-9]{1,2})".into()));
        let bit_field = matching(r"(pad )?[iu](8|32|64):[0-9]{1,2}@[0-9]\.[0-9]".into());
        let field = prop_oneof![5 => member.prop_map(|(a, b, c)| a + &b + &c), 1 => bit_field];
        let qualifiers = matching(format!(r"(||||struct\(S\)|union\(T\)|union |packed |cxx |nontrivial |pack\({NUMBER}\)|align\({NUMBER}\))"));
        prop_oneof![
            1 => (matching(format!(r"\[{NUMBER}?\]")), inner.clone()).prop_map(|(length, element)| length + &element),
            1 => (matching(r"\*|const \*|\*volatile \*".into()), inner.clone()).prop_map(|(head, pointee)| head + &pointee),
            1 => (inner.clone(), matching(r"\?||i8|ptr,\.\.\.".into())).prop_map(|(result, list)| format!("*fn {result}({list})")),
            4 => (qualifiers, prop::collection::vec(field, 0..4)).prop_map(|(head, fields)| format!("{head}{{{}}}", fields.join(","))),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, rng_seed: RngSeed::Fixed(0), ..ProptestConfig::default() })]

    #[test]
    fn printing_and_parsing_are_inverse(text in grammatical()) {
        let ty: Type = text.parse().unwrap();
        prop_assert_eq!(ty.to_string().parse(), Ok(ty));
    }

    #[test]
    fn damaged_text_is_parsed_or_refused_at_a_place_in_it(
        text in grammatical(),
        place in any::<prop::sample::Index>(),
        removed in 0..4_usize,
        inserted in r"[\[\]{}()<>,:@. \t\r\n0-9a-z]{0,3}|\PC{1,2}",
    ) {
        let (head, tail) = text.split_at(place.index(text.len()));
        let text = format!("{head}{inserted}{}", &tail[removed.min(tail.len())..]);
        match text.parse() {
            Ok(Description::Value(ty)) => prop_assert_eq!(ty.to_string().parse(), Ok(ty)),
            Ok(_) => {}
            Err(error) => prop_assert!((1..=text.chars().count() + 1).contains(&error.column)),
        }
    }

    #[test]
    fn every_target_answers_or_refuses(text in grammatical(), convention in prop::sample::select(&CONVENTIONS[..])) {
        let ty: Type = text.parse().unwrap();
        for target in TRIPLES.split_whitespace().map(|triple| Target::new(triple).unwrap()) {
            let mut signature = Signature::new(Some(ty.clone()), vec![ty.clone()]);
            signature.convention = if target.va_list(convention).is_ok() { convention } else { Convention::C };
            signature.variadic = target.va_arg(signature.convention, &ty).is_ok().then(|| vec![ty.clone()]);
            let Ok(lowering) = target.classify(&signature) else { continue };
            let layout = target.layout(&ty).unwrap();
            let has_data = layout.size() < 4096 && !layout.data().is_empty();
            prop_assert!(!has_data || lowering.arguments[0].mode != Mode::Ignore, "{:?} drops the data", target);
        }
    }
}

#[test]
fn white_space_is_free() {
    let spaced = " packed\t{ u8 : 3 @ 0 . 1 ,\r\n [ 2 ] < 4 x f32 > }\n".parse::<Type>();
    assert_eq!(spaced.unwrap().to_string(), "packed{u8:3@0.1,[2]<4 x f32>}");
}

#[test]
fn nesting_has_a_limit() {
    let nested = |depth| format!("{}i8{}", "{".repeat(depth), "}".repeat(depth)).parse::<Type>();
    let deepest = nested(MAX_NESTING).unwrap();
    let target = Target::new("x86_64-linux-gnu").unwrap();
    assert_eq!(target.layout(&deepest).unwrap().size(), 1);
    assert_eq!(nested(MAX_NESTING + 1).unwrap_err().to_string(), "column 65: types nest more than 64 deep");
    assert!(target.layout(&Type::Array(Some(1), Box::new(deepest))).is_err());
}

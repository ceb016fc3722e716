//! The parser, the verifier and the printer: an error has a place, and what is printed reads back as the same.
//!
//! A file with old spellings is upgraded first. One that starts with a comment may use unknown dialects.

#![no_main]

use std::sync::Arc;

use libfuzzer_sys::Corpus;
use rappel::Compiler;
use rappel::ir::Module;
use rappel_core::source::Source;
use rappel_core::text::{Order, PrintOptions, parse_module, print_module};
use rappel_fuzz::Fresh;

rappel_fuzz::target!(check);

fn check(text: &[u8]) -> Corpus {
    let compiler = new_compiler(text);
    let module = match compiler.parse("in", text) {
        Ok(module) => {
            check_shortcuts(&compiler, &module, text);
            module
        }
        Err(error) => {
            assert!(error.position().is_some(), "no place: {error}");
            return Corpus::Keep;
        }
    };
    for (generic, locations) in [(false, false), (true, true)] {
        if !generic && spells_a_named_ops_body(text) {
            continue;
        }
        let options = PrintOptions { generic, locations, ..PrintOptions::default() };
        let form = if generic { "generic" } else { "custom" };
        let printed = print_module(compiler.context(), &module, options);
        let reader = new_compiler(text);
        let read = reader
            .parse("in", &*printed)
            .unwrap_or_else(|error| panic!("{form} is refused: {}\n{error}", error.message()));
        let again = print_module(reader.context(), &read, options);
        let (printed, again) = (String::from_utf8_lossy(&printed), String::from_utf8_lossy(&again));
        if let Some((line, other)) = printed.lines().zip(again.lines()).find(|(line, other)| line != other) {
            // As in MLIR, each reading may simplify an affine expression further.
            if line.contains("affine") && line.contains(['+', '*']) {
                continue;
            }
            let subject = line.split([' ', '"', '<', '(']).find(|word| word.contains('.')).unwrap_or_default();
            panic!("{form} changes: {subject}\n{line}\n{other}");
        }
        assert_eq!(printed, again);
    }
    Corpus::Keep
}

/// The generic form can give a named linalg op any body. As in MLIR, the custom form then leaves that out.
fn spells_a_named_ops_body(text: &[u8]) -> bool {
    let spelled =
        ["generic\"", "map\"", "reduce\"", "yield\"", "index\"", "pack\"", "unpack\"", "softmax\"", "winograd_"];
    let text = String::from_utf8_lossy(text);
    text.split("\"linalg.").skip(1).any(|rest| !spelled.iter().any(|name| rest.starts_with(name)))
}

/// Skipping bodies and copying repeated lines give what reading in order does.
fn check_shortcuts(compiler: &Compiler, module: &Module, text: &[u8]) {
    let (other, source) = (new_compiler(text), Arc::new(Source::new("in", text.to_vec())));
    if rappel_legacy::read(new_compiler(text).context(), &source, None).is_some() {
        return;
    }
    let mut in_order = parse_module(other.context(), source, Order::Sequential).ok().expect("refused in order");
    assert!(in_order.parse_functions(other.context()).is_ok());
    let options = PrintOptions { generic: true, locations: true, ..PrintOptions::default() };
    let is_same =
        print_module(compiler.context(), module, options) == print_module(other.context(), &in_order, options);
    assert!(is_same, "differs in order");
}

fn new_compiler(text: &[u8]) -> Fresh {
    Fresh::new(text.starts_with(b"//"))
}

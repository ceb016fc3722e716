//! The pages of docs/ that follow from the code.

use crate::{Compiler, reference};

fn page(name: &str) -> String {
    std::fs::read_to_string(format!("{}/docs/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn op_reference_is_current() {
    let is_current = page("ops.md") == reference::of_all(Compiler::new().context());
    assert!(is_current, "run `cargo run -- ops > docs/ops.md`");
}

#[test]
fn every_op_is_described() {
    for def in Compiler::new().ctx.dialects().iter().flat_map(|dialect| dialect.op_defs()) {
        assert!(!def.doc.trim().is_empty(), "{} has no doc comment", def.name);
    }
}

#[test]
fn every_pass_has_its_row() {
    let page = page("from-upstream.md");
    let passes = Compiler::new().passes;
    let rows = passes.iter().map(|pass| {
        let [effective, idle] = [true, false].map(|has_effect| {
            let options =
                pass.options().iter().map(|option| option.info()).filter(|option| option.has_effect == has_effect);
            options.map(|option| format!("`{}`", option.name)).collect::<Vec<_>>().join(", ")
        });
        format!("| `{}` | {} | {effective} | {idle} |\n", pass.name(), pass.summary())
    });
    let missing: String = rows.filter(|row| !page.contains(row)).collect();
    assert!(missing.is_empty(), "docs/from-upstream.md lacks:\n{missing}");
}

//! Compiles this crate once more, on its own, into the object files that `object` hands out.
//!
//! Cargo cannot give a crate another's static library, so this calls rustc itself. That is why the crate has no
//! dependencies.

use std::process::Command;

fn main() {
    let setting = |name| std::env::var_os(name).expect("cargo sets this");
    let compile = |index: &str| {
        // With link-time optimisation, which takes `link`, the one object holds what it needs of `core` and `alloc`.
        // The user's own flags stay out, since a program may run on another processor than Rappel does.
        Command::new(setting("RUSTC"))
            .args(["src/lib.rs", "--edition=2024", "--crate-type=staticlib", "--emit=obj,link", "--cap-lints=allow"])
            .args(["-Copt-level=2", "-Clto=fat", "-Ccodegen-units=1", "-Cpanic=abort", "-Crelocation-model=pic"])
            .args([
                format!("--crate-name=index_{index}"),
                format!("--cfg=index=\"{index}\""),
                "--cfg=standalone".into(),
            ])
            .args(["--target".into(), setting("TARGET"), "--out-dir".into(), setting("OUT_DIR")])
            .spawn()
            .expect("rustc starts")
    };
    for mut rustc in ["32", "64", "other"].map(compile) {
        assert!(rustc.wait().is_ok_and(|status| status.success()), "the runtime does not compile on its own");
    }
    println!("cargo::rustc-check-cfg=cfg(standalone)");
    println!("cargo::rustc-check-cfg=cfg(index, values(\"32\", \"64\", \"other\"))");
    println!("cargo::rerun-if-changed=src");
}

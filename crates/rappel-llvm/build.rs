//! Tells the crate the triple of the machine that it will run on.

fn main() {
    // Rust's names for RISC-V list extensions, and LLVM's do not.
    let triple = std::env::var("TARGET").expect("cargo sets this").replace("riscv64gc", "riscv64");
    println!("cargo::rustc-env=RAPPEL_HOST={triple}");
    println!("cargo::rerun-if-changed=build.rs");
}

//! Links the command at a fixed address, as GCC is. Its tables of ops hold 26,000 pointers, and to move those took a
//! sixth of the time and an eighth of the memory that a small file needs. The library is not affected.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("TARGET").is_ok_and(|target| target == "x86_64-unknown-linux-gnu") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}

fn main() -> std::process::ExitCode {
    rappel::Compiler::new().named("rappel", env!("CARGO_PKG_VERSION")).main()
}

fn main() -> std::process::ExitCode {
    rappel::Compiler::new().main()
}

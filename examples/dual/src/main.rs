fn main() -> std::process::ExitCode {
    rappel::Compiler::new().register(dual::EXTENSION).main()
}

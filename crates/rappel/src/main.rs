fn main() -> std::process::ExitCode {
    rappel::cli::main()
}

fn main() -> std::process::ExitCode {
    rappel::Compiler::new().named("rappel", env!("CARGO_PKG_VERSION")).main()
}

/// Rust's start-up code opens /dev/null in place of a closed standard output, and what is written there would be lost
/// with no error. This runs before it, and fills the place with a file to which each write fails.
#[cfg(target_os = "linux")]
#[used]
// SAFETY: the section holds functions of this type, and this one needs nothing to be set up.
#[unsafe(link_section = ".init_array")]
static GUARD_CLOSED_OUTPUT: extern "C" fn() = {
    extern "C" fn guard() {
        // SAFETY: the path is a C string. The lowest free descriptor is the one that is opened.
        unsafe {
            while libc::fcntl(libc::STDOUT_FILENO, libc::F_GETFD) == -1
                && libc::open(c"/dev/null".as_ptr(), libc::O_RDONLY) != -1
            {}
        }
    }
    guard
};

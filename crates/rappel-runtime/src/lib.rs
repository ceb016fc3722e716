//! The support functions that compiled programs call, under the names of MLIR's runner libraries and with their output.
//!
//! All of them have C's calling convention, and trust their callers to pass valid pointers and memref descriptors
//! with a 64-bit `index`. Output goes through C's `stdout`, so it stays in order with a program's own `printf`.

/// Defines C functions, and lists them in the module's `SYMBOLS`.
macro_rules! exported {
    ($($(#[$doc:meta])* fn $name:ident($($argument:ident: $ty:ty),*) $(-> $result:ty)? $body:block)*) => {
        $(
            $(#[$doc])*
            #[unsafe(no_mangle)]
            #[allow(non_snake_case, unsafe_op_in_unsafe_fn)]
            unsafe extern "C" fn $name($($argument: $ty),*) $(-> $result)? $body
        )*

        pub(crate) const SYMBOLS: &[crate::Symbol] = &[$((stringify!($name), $name as *const std::ffi::c_void)),*];
    };
}

mod descriptor;
mod half;
mod memory;
mod print;
mod print_memref;
mod random;
mod time;
mod verify_memref;

/// A function's name and address.
pub type Symbol = (&'static str, *const std::ffi::c_void);

/// Every function of the runtime, for a JIT.
pub fn symbols() -> impl Iterator<Item = Symbol> {
    let groups = [
        half::SYMBOLS,
        memory::SYMBOLS,
        print::SYMBOLS,
        print_memref::SYMBOLS,
        random::SYMBOLS,
        time::SYMBOLS,
        verify_memref::SYMBOLS,
    ];
    groups.into_iter().flatten().copied()
}

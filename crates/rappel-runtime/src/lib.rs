//! The support functions that compiled programs call, under the names of MLIR's runner libraries and with their output.
//!
//! All of them have C's calling convention, and trust their callers to pass valid pointers and memref descriptors.
//! Output goes through C's `stdout`, so it stays in order with a program's own `printf`.
//!
//! A function that takes an `index` or a descriptor exists for an `index` of 32 bits and of 64. A linker gets the one
//! whose `index` is as wide as a pointer, or with the feature `index32` the narrow one.
//!
//! The build script compiles the same source with `--cfg standalone` into an [`object`] file for each width.

#![cfg_attr(not(test), no_std)]

extern crate alloc;

/// Gives a function its C name in an object file. The symbol is weak, so a program may define that name itself.
#[cfg(standalone)]
macro_rules! weak_symbol {
    ($name:ident) => {
        core::arch::global_asm!(concat!(".weak ", stringify!($name), "\n.set ", stringify!($name), ", {}"), sym $name);
    };
}

/// Defines C functions, and lists them in the module's `SYMBOLS`.
macro_rules! exported {
    ($($(#[$doc:meta])* fn $name:ident($($argument:ident: $ty:ty),*) $(-> $result:ty)? $body:block)*) => {
        $(
            $(#[$doc])*
            #[cfg_attr(not(standalone), unsafe(no_mangle))]
            #[allow(non_snake_case, unsafe_op_in_unsafe_fn)]
            unsafe extern "C" fn $name($($argument: $ty),*) $(-> $result)? $body

            #[cfg(standalone)]
            weak_symbol!($name);
        )*

        pub(crate) const SYMBOLS: &[crate::Symbol] = &[$((stringify!($name), $name as *const core::ffi::c_void)),*];
    };
}

/// Defines C functions once for each width of `index`, and lists them in `index32::SYMBOLS` and `index64::SYMBOLS`.
/// They know that type as `Index`, and as `Count` without its sign.
macro_rules! exported_by_index {
    (@$module:ident $width:literal $signed:ty, $unsigned:ty, $is_linked:meta;
        $($(#[$doc:meta])* fn $name:ident($($argument:ident: $ty:ty),*) $(-> $result:ty)? $body:block)*
    ) => {
        #[allow(dead_code, non_snake_case, unsafe_op_in_unsafe_fn, clippy::useless_conversion)]
        pub(crate) mod $module {
            use super::*;

            type Index = $signed;
            type Count = $unsigned;
            type Ranked<T> = crate::descriptor::Ranked<T, Index>;
            type Unranked<T> = crate::descriptor::Unranked<T, Index>;

            $(
                $(#[$doc])*
                #[cfg_attr(all(not(standalone), $is_linked), unsafe(no_mangle))]
                unsafe extern "C" fn $name($($argument: $ty),*) $(-> $result)? $body

                #[cfg(index = $width)]
                weak_symbol!($name);
            )*

            pub(crate) const SYMBOLS: &[crate::Symbol] = &[$((stringify!($name), $name as *const core::ffi::c_void)),*];
        }
    };
    ($($functions:tt)*) => {
        exported_by_index!(@index32 "32" i32, u32, any(feature = "index32", target_pointer_width = "32"); $($functions)*);
        exported_by_index!(@index64 "64" i64, u64, not(any(feature = "index32", target_pointer_width = "32")); $($functions)*);
    };
}

mod c;
mod descriptor;
mod half;
mod memory;
mod print;
mod print_memref;
mod random;
#[cfg(standalone)]
mod standalone;
mod time;
mod twister;
mod verify_memref;

/// A function's name and address.
pub type Symbol = (&'static str, *const core::ffi::c_void);

/// An object file for this machine that defines the [`symbols`] of this width, and needs only the C library.
#[cfg(not(standalone))]
pub fn object(index_width: u32) -> &'static [u8] {
    match index_width {
        32 => include_bytes!(concat!(env!("OUT_DIR"), "/index_32.o")),
        64 => include_bytes!(concat!(env!("OUT_DIR"), "/index_64.o")),
        _ => include_bytes!(concat!(env!("OUT_DIR"), "/index_other.o")),
    }
}

/// The functions for a program whose `index` has this many bits, for a JIT. At a width other than 32 and 64, those
/// that take an `index` or a descriptor are left out.
pub fn symbols(index_width: u32) -> impl Iterator<Item = Symbol> {
    macro_rules! of {
        ($width:ident) => {
            &[
                memory::$width::SYMBOLS,
                print_memref::$width::SYMBOLS,
                random::$width::SYMBOLS,
                verify_memref::$width::SYMBOLS,
            ]
        };
    }
    let by_index: &[&[Symbol]] = match index_width {
        32 => of!(index32),
        64 => of!(index64),
        _ => &[],
    };
    let others = &[half::SYMBOLS, memory::SYMBOLS, print::SYMBOLS, random::SYMBOLS, time::SYMBOLS];
    others.iter().chain(by_index).copied().flatten().copied()
}

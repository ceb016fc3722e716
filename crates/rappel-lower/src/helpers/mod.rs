//! What the patterns of several dialects share. All of it builds `llvm` ops, so it works whichever patterns are on.

mod control;
mod integers;
mod memory;

//! Reading an input file and writing an output file, for the library and the command alike.

mod draft;
pub mod input;
pub mod output;
pub mod temporaries;

//! `rappel runtime`.

use std::path::PathBuf;

use clap::Args;

use super::failure::Outcome;
use super::output;

#[derive(Args)]
pub struct Runtime {
    /// The file to write, or - for standard output
    #[arg(short = 'o', long, value_name = "OUTPUT", default_value = "librappel_rt.a")]
    output: PathBuf,
    /// The width of `index` in the code that will call it
    #[arg(long, value_name = "N", default_value_t = usize::BITS, value_parser = clap::value_parser!(u32).range(1..=64))]
    index_bitwidth: u32,
}

impl Runtime {
    pub fn execute(&self) -> Outcome {
        output::write(&self.output, &crate::runtime_library(self.index_bitwidth))
    }
}

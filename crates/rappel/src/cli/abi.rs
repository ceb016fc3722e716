//! The flags of `compile` and `run` that say how a module is lowered.

use std::sync::Arc;

use clap::Args;
use rappel_llvm::DataLayout;

use super::report;
use crate::Options;

#[derive(Args)]
#[command(next_help_heading = "ABI")]
pub struct Abi {
    /// The width of `index` [default: the module's dlti entry, else the width of a pointer]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=64))]
    index_bitwidth: Option<u32>,
    /// LLVM's data layout string
    #[arg(long, value_name = "STRING", value_parser = |text: &str| DataLayout::parse(text).map(|_| text.to_owned()))]
    data_layout: Option<String>,
    /// Pass memrefs as bare pointers. Their shapes and layouts must be static
    #[arg(long)]
    bare_pointers: bool,
    /// Give every function a C wrapper, _mlir_ciface_NAME
    #[arg(long, conflicts_with = "bare_pointers")]
    c_interface: bool,
    /// Run scf.parallel, scf.forall and affine.parallel on threads; link the result with libomp
    #[arg(long)]
    openmp: bool,
    /// Check indices, slices and shapes at run time, and stop with the line of the op that is wrong
    #[arg(long)]
    runtime_checks: bool,
    /// Do not reorder sums, fuse products or approximate functions in linalg ops
    #[arg(long)]
    strict_float: bool,
    /// Give line tables to the functions that have no debug information
    #[arg(short = 'g', long)]
    line_tables: bool,
    /// Tell what was fused and tiled or why not, and of each copy that a tensor needs
    #[arg(long)]
    remarks: bool,
}

impl Abi {
    pub fn options(&self) -> Options {
        Options {
            index_width: self.index_bitwidth,
            data_layout: self.data_layout.clone(),
            bare_pointers: self.bare_pointers,
            c_interface: self.c_interface,
            openmp: self.openmp,
            runtime_checks: self.runtime_checks,
            strict_float: self.strict_float,
            line_tables: self.line_tables,
            on_remark: self.remarks.then(|| Arc::new(report::diagnostic) as _),
            on_note: Some(Arc::new(report::note)),
            ..Options::default()
        }
    }
}

//! What `opt` does between its stages: verifying, dumping and timing.

use std::time::{Duration, Instant};

use clap::Args;
use clap::builder::BoolishValueParser;
use rappel_core::diagnostic::Result;
use rappel_core::ir::{Context, Module};
use rappel_core::verify::verify_module;

use super::printing::Printing;
use super::report::log;
use crate::passes::Observer;

#[derive(Args)]
#[command(next_help_heading = "Watching the passes")]
pub struct Watching {
    /// Verify the module after each stage
    #[arg(long, value_name = "BOOL", default_value = "true", value_parser = BoolishValueParser::new())]
    #[arg(action = clap::ArgAction::Set, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    verify_each: bool,
    /// Write the module to standard error before each stage
    #[arg(long)]
    mlir_print_ir_before_all: bool,
    /// Write the module to standard error after each stage
    #[arg(long)]
    mlir_print_ir_after_all: bool,
    /// Accepted for MLIR's sake: it is always the whole module that is written
    #[arg(long)]
    mlir_print_ir_module_scope: bool,
    /// Write the time of each stage to standard error
    #[arg(long)]
    mlir_timing: bool,
}

pub struct Watcher<'a> {
    ctx: &'a Context,
    flags: &'a Watching,
    printing: &'a Printing,
    lap_start: Instant,
    laps: Vec<(String, Duration)>,
}

impl Observer for Watcher<'_> {
    fn before(&mut self, stage: &str, module: &Module) {
        if self.flags.mlir_print_ir_before_all {
            self.dump("Before", stage, module);
        }
    }

    fn after(&mut self, stage: &str, module: &Module) -> Result<()> {
        self.lap(stage);
        if self.flags.verify_each {
            verify_module(self.ctx, module).map_err(|error| error.about(format_args!("after {stage}")))?;
            self.lap("verify");
        }
        if self.flags.mlir_print_ir_after_all {
            self.dump("After", stage, module);
        }
        Ok(())
    }

    fn report(&mut self, text: &str) {
        log(text);
    }
}

impl<'a> Watcher<'a> {
    pub fn new(ctx: &'a Context, flags: &'a Watching, printing: &'a Printing) -> Self {
        Self { ctx, flags, printing, lap_start: Instant::now(), laps: Vec::new() }
    }

    pub fn finish(self) {
        if self.flags.mlir_timing {
            log(self.timing_report());
        }
    }

    fn dump(&mut self, when: &str, stage: &str, module: &Module) {
        log(format!("// -----// IR Dump {when} ({stage}) //----- //\n"));
        log(self.printing.print(self.ctx, module));
        self.lap("dump");
    }

    pub fn lap(&mut self, stage: &str) {
        self.laps.push((stage.into(), std::mem::replace(&mut self.lap_start, Instant::now()).elapsed()));
    }

    fn timing_report(&self) -> String {
        let total = ("total".into(), self.laps.iter().map(|(_, time)| *time).sum::<Duration>());
        let line = |(stage, time): &(String, Duration)| {
            format!("{:9.4} s {:5.1}%  {stage}\n", time.as_secs_f64(), 100.0 * time.div_duration_f64(total.1))
        };
        self.laps.iter().chain([&total]).map(line).collect()
    }
}

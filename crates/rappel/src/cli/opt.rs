//! `rappel opt`: MLIR in, MLIR out.

use std::io::Write;
use std::sync::Arc;
use std::time::{Duration, Instant};

use clap::Args;
use clap::builder::BoolishValueParser;
use rappel_core::diagnostic::{Error, Result};
use rappel_core::ir::{Context, Module};
use rappel_core::source::Source;
use rappel_core::text::{PrintOptions, print_module};
use rappel_core::verify::verify_module;

use super::failure::{Failure, Outcome, log};
use super::output;
use super::pass_flags::PassFlags;
use super::session::{Input, Output};
use super::upgrade::point_to_upgrade;
use crate::Compiler;
use crate::passes::{Observer, Pipeline};
use crate::pipeline;

#[derive(Args)]
pub struct Opt {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    output: Output,
    /// List the dialects, and read no input
    #[arg(long)]
    show_dialects: bool,
    #[arg(long, hide = true)]
    emit_bytecode: bool,
    #[command(flatten)]
    printing: Printing,
    #[command(flatten)]
    watching: Watching,
    #[command(flatten)]
    passes: PassFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Printing MLIR")]
pub struct Printing {
    /// Print every op in the generic form
    #[arg(long)]
    mlir_print_op_generic: bool,
    /// Print locations
    #[arg(long)]
    mlir_print_debuginfo: bool,
    /// Spell attributes and types where they are used, with no aliases
    #[arg(long)]
    mlir_print_local_scope: bool,
    /// Leave out constants of more than N elements
    #[arg(long, value_name = "N")]
    mlir_elide_elementsattrs_if_larger: Option<u64>,
}

#[derive(Args)]
#[command(next_help_heading = "Watching the passes")]
struct Watching {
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
    /// Write the time of each stage to standard error
    #[arg(long)]
    mlir_timing: bool,
}

struct Watcher<'a> {
    ctx: &'a Context,
    opt: &'a Opt,
    lap_start: Instant,
    laps: Vec<(String, Duration)>,
}

impl Opt {
    pub fn execute(&self, compiler: Compiler) -> Outcome {
        if self.show_dialects {
            let mut names: Vec<_> = compiler.context().dialects().iter().map(|dialect| dialect.name).collect();
            names.sort();
            return output::write("-".as_ref(), format!("Available Dialects: {}\n", names.join(",")).as_bytes());
        }
        if self.emit_bytecode {
            return Err(Failure::new(
                "Rappel writes no bytecode; leave out `--emit-bytecode`, as every MLIR tool reads text",
            ));
        }
        let passes = self.passes.pipeline(compiler.context()).map_err(Failure::new)?;
        self.input.process(compiler, |compiler, source| {
            self.output
                .fill(source, |part, out| self.transform(compiler, &passes, part, out).map_err(Failure::within(part)))
        })
    }

    fn transform(
        &self,
        compiler: &Compiler,
        passes: &Pipeline,
        source: &Arc<Source>,
        out: &mut dyn Write,
    ) -> Result<()> {
        let ctx = compiler.context();
        let mut watcher = Watcher { ctx, opt: self, lap_start: Instant::now(), laps: Vec::new() };
        let module = pipeline::read(ctx, source).map_err(|error| point_to_upgrade(ctx, source, error))?;
        watcher.lap("parse and verify");
        let module = passes.run(compiler, module, &mut watcher)?;
        out.write_all(&self.printing.print(ctx, &module)).map_err(Error::new)?;
        watcher.lap("print");
        if self.watching.mlir_timing {
            log(watcher.timing_report());
        }
        self.output.discard(module);
        Ok(())
    }
}

impl Printing {
    pub fn print(&self, ctx: &Context, module: &Module) -> Vec<u8> {
        let options = PrintOptions {
            generic: self.mlir_print_op_generic,
            locations: self.mlir_print_debuginfo,
            local_scope: self.mlir_print_local_scope,
            elide_elements_above: self.mlir_elide_elementsattrs_if_larger,
        };
        let mut text = print_module(ctx, module, options);
        text.push(b'\n');
        text
    }
}

impl Observer for Watcher<'_> {
    fn before(&mut self, stage: &str, module: &Module) {
        if self.opt.watching.mlir_print_ir_before_all {
            self.dump("Before", stage, module);
        }
    }

    fn after(&mut self, stage: &str, module: &Module) -> Result<()> {
        self.lap(stage);
        if self.opt.watching.verify_each {
            verify_module(self.ctx, module).map_err(|error| error.about(format_args!("after {stage}")))?;
            self.lap("verify");
        }
        if self.opt.watching.mlir_print_ir_after_all {
            self.dump("After", stage, module);
        }
        Ok(())
    }

    fn report(&mut self, text: &str) {
        log(text);
    }
}

impl Watcher<'_> {
    fn dump(&mut self, when: &str, stage: &str, module: &Module) {
        log(format!("// -----// IR Dump {when} ({stage}) //----- //\n"));
        log(self.opt.printing.print(self.ctx, module));
        self.lap("dump");
    }

    fn lap(&mut self, stage: &str) {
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

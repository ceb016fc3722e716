//! A second sink, which reads the model as a code generator would and lists what it finds.

use std::io::{self, Write};
use std::sync::Arc;

use rappel_core::prelude::*;
use rappel_core::source::Source;
use rappel_core::text::{Order, parse_module};
use rappel_export::ll::{self, Refusal, Sink};
use rappel_export::{Exporter, Options, Scratch};

#[derive(Default)]
struct Listing {
    lines: Vec<String>,
    data: Vec<ll::Bytes>,
}

fn name(llvm: &ll::Context, symbol: ll::Symbol) -> String {
    String::from_utf8_lossy(llvm.symbol_name(symbol)).into()
}

impl Sink for Listing {
    type Part = Self;

    fn fork(&self) -> Self {
        Self::default()
    }

    fn function(&mut self, llvm: &ll::Context, function: &ll::Function) -> std::result::Result<(), Refusal> {
        self.lines.push(format!("function {}", name(llvm, function.header.name)));
        for block in function.blocks() {
            let from: Vec<_> = function.incoming(block).map(|(from, values)| (from.index(), values.len())).collect();
            let to: Vec<_> = function.successors(block).map(ll::Block::index).collect();
            self.lines.push(format!("block from {from:?} to {to:?}"));
            for inst in function.instructions(block) {
                if inst.operation() == ll::Operation::Binary(ll::BinaryOp::FRem) {
                    return Err(Refusal { instruction: Some(inst.id), reason: "no remainders".into() });
                }
                let line = inst.location().map_or(0, |location| location.line);
                let mut text = format!("{} at {line}", inst.operation().name());
                if let Some(call @ ll::CallRef { callee: ll::Value::Symbol(_, callee), .. }) = inst.call() {
                    let is_extended = call.argument_attributes(0).get(llvm, "signext").is_some();
                    text += &format!(" {:?} {is_extended} {}", callee.intrinsic(llvm), inst.result().is_some());
                }
                self.lines.push(text);
            }
        }
        Ok(())
    }

    fn variable(&mut self, llvm: &ll::Context, variable: &ll::Variable) -> std::result::Result<(), Refusal> {
        if variable.header.is_thread_local {
            return Err(Refusal { instruction: None, reason: "no threads".into() });
        }
        if let ll::Initializer::Bytes(bytes) = variable.initializer {
            self.data.push(bytes);
        }
        self.lines.push(format!("variable {}", name(llvm, variable.header.name)));
        Ok(())
    }

    fn alias(&mut self, llvm: &ll::Context, alias: &ll::Alias) -> std::result::Result<(), Refusal> {
        self.lines.push(format!("alias {}", name(llvm, alias.header.name)));
        Ok(())
    }

    fn node(&mut self, _: &ll::Context, _: ll::Node, _: bool, spec: ll::NodeSpec) {
        if let ll::NodeSpec::Special(kind, _) = spec {
            self.lines.push(kind.into());
        }
    }

    fn take(&mut self) -> Self {
        std::mem::take(self)
    }

    fn finish(&self, llvm: &ll::Context, module: &ll::Module, parts: Vec<Self>, out: &mut dyn Write) -> io::Result<()> {
        for part in parts {
            part.lines.iter().try_for_each(|line| writeln!(out, "{line}"))?;
            for (pattern, copies) in part.data.iter().map(|&bytes| module.bytes(llvm, bytes)) {
                writeln!(out, "{copies} times {} bytes", pattern.len())?;
            }
        }
        Ok(())
    }
}

/// The listing, or the line and the message of the error.
fn list(text: &str) -> std::result::Result<String, (u32, String)> {
    let (mut ctx, source) = (Context::default(), Arc::new(Source::new("in.mlir", text.to_owned().into_bytes())));
    rappel_dialects::ALL.iter().for_each(|dialect| ctx.register(dialect));
    let export = || {
        let (module, hooks) = (parse_module(&ctx, source.clone(), Order::Sequential)?, rappel_export::standard_hooks());
        let (symbols, mut options) = (module.symbols(&ctx), Options { line_tables: true, ..default() });
        options.target.purpose = ll::Purpose::Code;
        let exporter = Exporter::new(&module, &symbols, &hooks, options)?;
        let (mut scratch, mut body, mut out) = (Scratch::new(Listing::default()), Body::default(), Vec::new());
        for item in module.items() {
            module.load(&ctx, item, &mut body)?;
            exporter.add(&mut scratch, &body)?;
        }
        exporter
            .finish(Listing::default(), vec![scratch.take_unit()], &mut out)
            .map(|()| String::from_utf8(out).unwrap())
    };
    export().map_err(|error| (source.line_and_column(error.loc().offset().unwrap()).0, error.message().into()))
}

#[test]
fn a_sink_reads_blocks_calls_and_lines() {
    let listing = list(
        "llvm.func @put(i8)
        llvm.func @f(%c: i1, %x: i8) {
          llvm.cond_br %c, ^count, ^end(%x : i8)
        ^count:
          %bits = llvm.intr.ctpop(%x) : (i8) -> i8
          llvm.br ^end(%bits : i8)
        ^end(%y: i8):
          llvm.call @put(%y) : (i8 {llvm.signext}) -> ()
          llvm.return
        }",
    )
    .unwrap();
    let expected = "function put, function f, block from [] to [1, 2], br at 3, block from [] to [2], \
        call at 5 Some(Ctpop) false true, br at 6, block from [(0, 1), (1, 1)] to [], call at 8 None true false, \
        ret at 9, function llvm.ctpop.i8, DI";
    assert!(listing.replace('\n', ", ").starts_with(expected), "{listing}");
    assert!(listing.contains("DISubprogram"));
}

#[test]
fn large_constants_come_as_bytes() {
    let text = format!(
        "llvm.mlir.global @splat(dense<1.5> : tensor<50000xf32>) : !llvm.array<50000 x f32>
        llvm.mlir.global @dense(dense<\"0x{}\"> : tensor<70000xi8>) : !llvm.array<70000 x i8>",
        "0102".repeat(35_000)
    );
    assert_eq!(list(&text).unwrap(), "variable splat\nvariable dense\n50000 times 4 bytes\n1 times 70000 bytes\n");
}

#[test]
fn a_refusal_is_an_error_at_the_op() {
    let outlined = "llvm.func @f(%x: f32) {
          %y = llvm.fadd %x, %x : f32
          omp.parallel {
            %z = llvm.frem %y, %x : f32
            omp.terminator
          }
          llvm.return
        }";
    assert_eq!(list(outlined), Err((4, "no remainders".into())));
    assert_eq!(list("\nllvm.mlir.global thread_local @own(1 : i8) : i8"), Err((2, "no threads".into())));
}

//! The functions of kernels. Each takes a pointer for each buffer and then its symbols, and all indices are `i64`.

mod blocking;
mod code;
mod frame;
mod microkernel;
mod parts;
mod rows;
mod stream;
mod sweep;
mod threads;
mod tile;
mod transpose;
mod values;
mod vectors;

use rappel_core::prelude::*;
use rappel_dialects::{llvm, memref};
use rappel_passes::{Position, Rewriter};

use self::blocking::Blocking;
use self::code::call_function;
pub use self::code::{either, offset};
use self::frame::Frame;
use self::threads::Share;
use super::library::Kernel;
use super::schedule::Schedule;
use super::{Settings, arena, call};
use crate::build::when;

/// Adds functions to the body of the one that calls them.
pub struct Emitter<'a> {
    symbols: &'a Symbols<'a>,
    settings: Settings,
    made: HashSet<Name>,
}

impl<'a> Emitter<'a> {
    pub fn new(symbols: &'a Symbols<'a>, settings: Settings) -> Self {
        Self { symbols, settings, made: default() }
    }

    /// Builds a call of the kernel.
    pub fn call(&mut self, rw: &mut Rewriter, kernel: &Kernel, arguments: &[Value]) -> Result<()> {
        let (name, share) = (self.name_of(rw.ctx, kernel), Share::of(kernel, self.settings));
        let scratch = match &kernel.schedule {
            Schedule::Tile(contraction) => Some(Blocking::of(&kernel.nest, contraction, self.settings).scratch_bytes()),
            _ => None,
        };
        let given: Types = arguments.iter().map(|&argument| rw.ty(argument)).collect();
        let range = share.iter().flat_map(|_| [Type::I64; 2]);
        let all: Types = given.iter().copied().chain(range).chain(scratch.map(|_| llvm::pointer(rw.ctx, 0))).collect();
        let work = self.function(rw, &name, &all, |emitter, rw, parameters| {
            emitter.work(rw, kernel, share.as_ref(), parameters)
        })?;
        let Some(share) = share else { return call_with_scratch(rw, work, arguments, scratch) };
        let team = self.function(rw, &format!("{name}.threads"), &given, |emitter, rw, parameters| {
            let frame = emitter.frame(kernel, parameters).0;
            share.dispatch(emitter, rw, &frame, &kernel.nest, &mut |rw, range| {
                call_with_scratch(rw, work, &[parameters, &range].concat(), scratch)
            })
        })?;
        call_function(rw, team, arguments)
    }

    fn name_of(&self, ctx: &Context, Kernel { nest, schedule, .. }: &Kernel) -> String {
        let word = match schedule {
            Schedule::Tile(_) => "contraction",
            _ if nest.reductions() == 0 => "map",
            _ => "reduction",
        };
        format!("{word}.{:032x}", nest.digest(ctx, (schedule, self.settings)))
    }

    /// The body of a kernel's function. After the kernel's own parameters come the first and the last unit of a thread's
    /// share, if threads share it, and then the scratch memory of a contraction.
    fn work(&mut self, rw: &mut Rewriter, kernel: &Kernel, share: Option<&Share>, parameters: &[Value]) -> Result<()> {
        let (nest, (mut frame, rest)) = (&kernel.nest, self.frame(kernel, parameters));
        let has_points = frame.has_points(rw, nest, nest.parallels())?;
        when(rw, has_points, &mut |rw| {
            let frame = &mut frame;
            let part = match (share, &kernel.schedule) {
                (None, _) | (_, Schedule::Tile(_)) => nest.clone(),
                (Some(share), _) => share.part(rw, frame, nest, [rest[0], rest[1]])?,
            };
            match kernel.schedule {
                Schedule::Sweep(vector) => sweep::emit(rw, frame, part, vector),
                Schedule::Stream(vector) => stream::emit(rw, frame, &part, vector),
                Schedule::Rows(vector) => rows::emit(rw, frame, part, vector),
                Schedule::Turn(turn) => transpose::emit(self, rw, frame, &part, turn),
                Schedule::Tile(ref contraction) => {
                    let (blocking, units) =
                        (Blocking::of(&part, contraction, self.settings), share.map(|_| [rest[0], rest[1]]));
                    tile::emit(self, rw, frame, &blocking, rest[rest.len() - 1], units)
                }
            }
        })
    }

    /// Gives the parameters that follow the kernel's own too.
    fn frame<'p>(&self, kernel: &Kernel, parameters: &'p [Value]) -> (Frame, &'p [Value]) {
        let (pointers, rest) = parameters.split_at(kernel.buffer_count);
        let (symbols, rest) = rest.split_at(kernel.symbol_types.len());
        (Frame::new(self.settings, pointers, symbols), rest)
    }

    /// Defines a function that gives nothing, unless that has been done. Its name must tell all that `fill` depends on.
    /// What is written through one of its pointers may not be reached through another.
    fn function(
        &mut self,
        rw: &mut Rewriter,
        name: &str,
        parameters: &[Type],
        fill: impl FnOnce(&mut Self, &mut Rewriter, &[Value]) -> Result<()>,
    ) -> Result<Name> {
        let (ctx, mut name) = (rw.ctx, format!("rappel.{name}"));
        while self.symbols.get(ctx.name(&name)).is_some() {
            name.push('_');
        }
        let sym_name = ctx.name(name);
        if self.made.insert(sym_name) {
            let body = rw.region(parameters, |rw, values| {
                fill(self, rw, values).and_then(|()| rw.effect(llvm::Return { value: None }))
            })?;
            let promise = |&ty: &Type| match ty.is::<llvm::Pointer>(ctx) {
                true => ctx.dictionary(&mut [ctx.named("llvm.noalias", Attr::UNIT)]),
                false => ctx.dictionary(&mut []),
            };
            let arg_attrs = Some(ctx.array(&parameters.iter().map(promise).collect::<Vec<_>>()));
            let function_type = llvm::function(ctx, llvm::void(ctx), parameters, false);
            let linkage = llvm::Linkage::Internal;
            let function =
                llvm::Func { sym_name, function_type, linkage, arg_attrs, no_inline: true, body, ..default() };
            rw.elsewhere(Position::End(Body::ROOT), |rw| rw.effect(function))?;
        }
        Ok(sym_name)
    }
}

fn call_with_scratch(rw: &mut Rewriter, callee: Name, arguments: &[Value], bytes: Option<i64>) -> Result<()> {
    let Some(bytes) = bytes else { return call_function(rw, callee, arguments) };
    let memref = arena::allocate(rw, bytes)?;
    let scratch = call::first_element(rw, memref)?;
    call_function(rw, callee, &[arguments, &[scratch]].concat())?;
    rw.effect(memref::Dealloc { memref })
}

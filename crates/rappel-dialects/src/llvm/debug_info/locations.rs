//! What locations say about debug information, and line tables for functions that have none.

use rappel_core::prelude::*;
use rappel_core::source::{Position, Source};

use super::dwarf::{CONVENTIONS, EmissionKind, LANGUAGES, SubprogramFlags};
use super::{CompileUnit, File, LexicalBlockFile, Subprogram, SubroutineType};
use crate::llvm::Func;

/// The most inlined calls that a line table shows for one op.
const MOST_FRAMES: usize = 64;

/// The first location within `root` that `pick` takes, parents before their children. Shared ones are seen once.
fn find<T>(ctx: &Context, root: Attr, mut pick: impl FnMut(Location) -> Option<T>) -> Option<T> {
    let (mut pending, mut seen): (SmallVec<[Attr; 8]>, _) = (smallvec![root], HashSet::new());
    while let Some(location) = pending.pop()?.as_location(ctx) {
        if let found @ Some(_) = pick(location) {
            return found;
        }
        let children = match &location {
            Location::Named { child, .. } => child.as_slice(),
            Location::CallSite { callee, caller } => &[*caller, *callee],
            Location::Fused { locations, .. } => locations,
            _ => &[],
        };
        pending.extend(children.iter().rev().copied().filter(|&child| seen.insert(child)));
    }
    None
}

fn find_metadata<'a, R: Record<'a, Handle = Attr>>(ctx: &Context, loc: Loc) -> Option<Attr> {
    find(ctx, loc.spelled?, |location| match location {
        Location::Fused { metadata, .. } => metadata.filter(|metadata| metadata.is::<R>(ctx)),
        _ => None,
    })
}

/// The `#llvm.di_subprogram` in the location of a function.
pub fn subprogram_of(ctx: &Context, function: Loc) -> Option<Attr> {
    find_metadata::<Subprogram>(ctx, function)
}

/// A new subprogram, for a function that is made of a region of `op`, which starts at this line of `outer`.
pub fn outlined_subprogram(op: OpRef, outer: Subprogram, line: u32) -> Attr {
    let ctx = op.ctx;
    let name = [outer.name.unwrap_or_default().bytes(ctx), b".", op.name_bytes()].concat();
    let flags = SubprogramFlags::DEFINITION | SubprogramFlags::LOCAL_TO_UNIT;
    let subprogram = Subprogram {
        id: Some(ctx.distinct(Attr::UNIT)),
        compile_unit: outer.compile_unit,
        scope: outer.file,
        name: Some(ctx.name(name)),
        file: outer.file,
        line: outer.file.map_or(0, |_| line),
        scope_line: line,
        subprogram_flags: flags | outer.subprogram_flags & SubprogramFlags::OPTIMIZED,
        ty: Some(SubroutineType::default().intern(ctx)),
        ..default()
    };
    subprogram.intern(ctx)
}

/// Gives each function of a module a subprogram, unless it has one, and each op within it a line.
pub fn add_line_tables(ctx: &Context, module: &mut Module, kind: EmissionKind) -> Result<()> {
    module.attach_all(ctx)?;
    let (tables, mut functions) = (LineTables::new(ctx, &module.source, module.root(ctx).loc(), kind), Vec::new());
    module.top.walk(module.block(), &mut |op| functions.extend((module.top.def(op) == Func::DEF).then_some(op)));
    functions.into_iter().for_each(|function| tables.add(&mut module.top, function));
    Ok(())
}

/// Makes line tables, one function at a time. An op's line is the one that its location names, or else its own.
pub struct LineTables<'a> {
    ctx: &'a Context,
    source: &'a Source,
    source_name: Name,
    unit: Attr,
}

#[derive(Clone, Copy)]
struct Place {
    file: Name,
    line: u32,
    column: u32,
}

impl<'a> LineTables<'a> {
    /// The compile unit is the one in the module's location, or a new one.
    pub fn new(ctx: &'a Context, source: &'a Source, module: Loc, emission_kind: EmissionKind) -> Self {
        let mut tables = Self { ctx, source, source_name: ctx.name(source.name()), unit: Attr::UNIT };
        tables.unit = find_metadata::<CompileUnit>(ctx, module).unwrap_or_else(|| {
            let unit = CompileUnit {
                id: ctx.distinct(Attr::UNIT),
                source_language: LANGUAGES.code("DW_LANG_C").unwrap_or_default(),
                file: tables.file(tables.place(module).map_or(tables.source_name, |place| place.file)),
                producer: Some(ctx.name("Rappel")),
                is_optimized: true,
                emission_kind,
                ..default()
            };
            unit.intern(ctx)
        });
        tables
    }

    /// Changes the locations in an `llvm.func`. Any other op, and a function with a subprogram, stays as it is.
    pub fn add(&self, body: &mut Body, function: Op) {
        let (ctx, loc) = (self.ctx, body.loc(function));
        if body.def(function) != Func::DEF || subprogram_of(ctx, loc).is_some() {
            return;
        }
        let mut ops = Vec::new();
        body.blocks(body.regions(function)[0]).for_each(|block| body.walk(block, &mut |op| ops.push(op)));
        let start = self.place(loc).unwrap_or(Place { file: self.source_name, line: 0, column: 0 });
        let (name, file, is_defined) =
            (body.op(ctx, function).symbol_name(), Some(self.file(start.file)), !ops.is_empty());
        let calling_convention = CONVENTIONS.code("DW_CC_normal").unwrap_or_default();
        let subprogram = Subprogram {
            id: is_defined.then(|| ctx.distinct(Attr::UNIT)),
            compile_unit: is_defined.then_some(self.unit),
            scope: file,
            name,
            linkage_name: name,
            file,
            line: start.line,
            scope_line: start.line,
            subprogram_flags: SubprogramFlags::OPTIMIZED | if is_defined { SubprogramFlags::DEFINITION } else { 0 },
            ty: Some(SubroutineType { calling_convention, types: &[] }.intern(ctx)),
            ..default()
        };
        let subprogram = subprogram.intern(ctx);
        let own = loc.spelled.unwrap_or_else(|| ctx.file_location(start.file, start.line, start.column));
        respell(body, function, ctx.fused_location(&[own], Some(subprogram)));

        for op in ops {
            let mut frames = self.frames(body.loc(op));
            let outermost = frames.pop().unwrap_or(Place { line: 0, column: 0, ..start });
            let scope = (outermost.file != start.file).then_some(subprogram);
            let inline = |caller, place| {
                ctx.location(Location::CallSite { callee: self.locate(place, Some(subprogram)), caller })
            };
            respell(body, op, frames.into_iter().rev().fold(self.locate(outermost, scope), inline));
        }
    }

    /// A place as a location, within a scope that switches `outer` to its file.
    fn locate(&self, Place { file, line, column }: Place, outer: Option<Attr>) -> Attr {
        let switch = |scope| LexicalBlockFile { scope, file: Some(self.file(file)), discriminator: 0 }.intern(self.ctx);
        self.ctx.fused_location(&[self.ctx.file_location(file, line, column)], outer.map(switch))
    }

    /// The places of an op and of the calls that it was inlined through, from the inside out.
    fn frames(&self, loc: Loc) -> SmallVec<[Place; 4]> {
        let (mut frames, mut pending) = (SmallVec::new(), SmallVec::<[Attr; 4]>::from_iter(loc.spelled));
        for _ in 0..2 * MOST_FRAMES {
            let Some(next) = pending.pop() else { break };
            match next.as_location(self.ctx) {
                Some(Location::CallSite { callee, caller }) => pending.extend([caller, callee]),
                _ => frames.extend(self.named_place(next)),
            }
        }
        if frames.is_empty() || !pending.is_empty() {
            frames.extend(self.place(loc));
        }
        frames
    }

    fn place(&self, loc: Loc) -> Option<Place> {
        loc.spelled.and_then(|location| self.named_place(location)).or_else(|| {
            let Position { file, line, column } = self.source.position(loc.offset()?);
            Some(Place {
                file: if self.source.is_bytecode() { self.ctx.name(file) } else { self.source_name },
                line,
                column,
            })
        })
    }

    fn named_place(&self, location: Attr) -> Option<Place> {
        find(self.ctx, location, |location| match location {
            Location::File { file, line, column, .. } => Some(Place { file, line, column }),
            _ => None,
        })
    }

    fn file(&self, path: Name) -> Attr {
        let path = path.bytes(self.ctx);
        let (directory, name) = match path.iter().rposition(|&byte| byte == b'/') {
            Some(slash) => (&path[..slash.max(1)], &path[slash + 1..]),
            None => (&[][..], path),
        };
        File { name: self.ctx.name(name), directory: self.ctx.name(directory) }.intern(self.ctx)
    }
}

fn respell(body: &mut Body, op: Op, location: Attr) {
    let mut loc = body.loc(op);
    loc.spelled = Some(location);
    body.set_loc(op, loc);
}

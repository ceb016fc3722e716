//! From MLIR's locations to LLVM's: a line and a column within a scope, and the call that this was inlined through.

use rappel_core::limits::NESTING;
use rappel_core::prelude::*;
use rappel_core::source::Source;
use rappel_dialects::llvm::debug_info as di;

use super::graph::{Root, User};
use super::{column_or_zero, identity, node_for, rules};
use crate::ll::{self, Node, NodeSpec};

/// The most locations that one may be made of. With aliases, a short text can stand for very many.
const MOST_PARTS: u32 = 100_000;

/// What a thread knows of the debug information of the item in hand. Its buffers serve the next item.
#[derive(Default)]
pub(crate) struct State {
    /// That of the function in hand.
    pub(super) subprogram: Option<Attr>,
    /// Within an outlined function: the place in its own subprogram at which all its code counts as inlined. So that code
    /// keeps the scopes and the variables of the function that it comes from.
    pub(super) outlined_at: Option<Position>,
    pub(super) current: Option<Position>,
    pub(crate) roots: Vec<Root>,
    /// The name and the line of the variable for each numbered parameter of the function.
    pub(super) parameters: HashMap<u32, (Option<Name>, u32)>,
    pub(super) empty_expression: Option<Node>,
    /// Those of the roots.
    nodes: HashMap<Attr, Node>,
    positions: Vec<Place>,
    /// A place in the scope that was used last, since most ops lie in that of the op before them.
    last: Option<Place>,
    converted: HashMap<(Attr, Option<Attr>, Option<Position>), Option<Position>>,
    /// The subprogram around each lexical block. This holds for all items.
    owners: HashMap<Attr, Attr>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Position(u32);

#[derive(Clone, Copy)]
pub(super) struct Place {
    pub location: ll::Location,
    /// The same as a node, once one has been needed.
    node: Option<Node>,
    scope: Attr,
    pub inlined_at: Option<Position>,
    /// The [`identity`] of the subprogram around the scope, and of that around the outermost call.
    pub owner: Attr,
    outermost: Attr,
    depth: u32,
}

/// Converts what one op names. Errors are put at `loc`.
pub(crate) struct Converter<'a> {
    pub ctx: &'a Context,
    pub llvm: &'a ll::Context,
    pub(super) state: &'a mut State,
    loc: Loc,
    parts: u32,
}

impl State {
    pub fn start_item(&mut self) {
        // Clearing takes as long as a table has ever been large.
        fn reset<K, V>(table: &mut HashMap<K, V>) {
            if table.capacity() > 1024 { *table = HashMap::new() } else { table.clear() }
        }
        (self.subprogram, self.outlined_at, self.current, self.last) = (None, None, None, None);
        self.positions.clear();
        reset(&mut self.parameters);
        reset(&mut self.nodes);
        reset(&mut self.converted);
    }

    pub(super) fn place(&self, position: Position) -> Place {
        self.positions[position.0 as usize]
    }
}

impl<'a> Converter<'a> {
    pub fn new(ctx: &'a Context, llvm: &'a ll::Context, state: &'a mut State, loc: Loc) -> Self {
        Self { ctx, llvm, state, loc, parts: 0 }
    }

    /// The node for a `#llvm.di_*` attribute, which is defined later.
    pub(super) fn root(&mut self, attr: Attr, user: User) -> Node {
        *self.state.nodes.entry(attr).or_insert_with(|| {
            self.state.roots.push(Root { attr, loc: self.loc, user });
            node_for(self.ctx, attr)
        })
    }

    /// The position of the op within the function in hand.
    pub(super) fn own_position(&mut self, source: &Source) -> Result<Option<Position>> {
        let scope = self.state.subprogram;
        match (self.loc.spelled, self.loc.offset().zip(scope)) {
            (Some(location), _) => self.within_function(location, scope),
            (None, Some((offset, scope))) => {
                let place = source.position(offset);
                self.position(place.line, place.column, scope, self.state.outlined_at).map(Some)
            }
            (None, None) => Ok(None),
        }
    }

    /// A position in `scope` that names no line in particular.
    pub(super) fn somewhere_in(&mut self, scope: Attr) -> Result<Position> {
        self.position(0, 0, scope, self.state.outlined_at)
    }

    /// The node for a fused location that names its scope.
    pub fn scoped_location(&mut self, location: Attr) -> Result<Option<Node>> {
        let Some(Location::Fused { metadata: Some(scope), .. }) = location.as_location(self.ctx) else {
            return Ok(None);
        };
        let scope = Some(scope).filter(|&scope| di::is_local_scope(self.ctx, scope));
        let position = if scope.is_some() { self.within_function(location, scope)? } else { None };
        Ok(position.map(|position| self.node(position)))
    }

    fn node(&mut self, position: Position) -> Node {
        let place = &mut self.state.positions[position.0 as usize];
        *place.node.get_or_insert_with(|| self.llvm.node(NodeSpec::Location(place.location)))
    }

    fn within_function(&mut self, location: Attr, scope: Option<Attr>) -> Result<Option<Position>> {
        let position = self.convert(location, scope, self.state.outlined_at, 0)?;
        if let (Some(position), Some(own), None) = (position, self.state.subprogram, self.state.outlined_at) {
            let is_own = self.state.place(position).outermost == identity(self.ctx, own);
            ensure!(
                is_own,
                "the location lies in another subprogram than the function's, and is not inlined into that"
            );
        }
        Ok(position)
    }

    fn convert(
        &mut self,
        attr: Attr,
        scope: Option<Attr>,
        inlined_at: Option<Position>,
        depth: u32,
    ) -> Result<Option<Position>> {
        self.parts += 1;
        ensure!(depth <= NESTING, "the location is nested more than {NESTING} deep, which is the limit");
        ensure!(self.parts <= MOST_PARTS, "the location has more than {MOST_PARTS} parts, which is the limit");
        let location = attr.as_location(self.ctx);
        let own_scope = |metadata: Option<Attr>, converter: &Self| {
            let is_known = |scope| converter.state.last.is_some_and(|last| last.scope == scope);
            metadata.filter(|&scope| is_known(scope) || di::is_local_scope(converter.ctx, scope)).or(scope)
        };
        match location {
            Some(Location::File { line, column, .. }) => {
                return scope.map(|scope| self.position(line, column, scope, inlined_at)).transpose();
            }
            Some(Location::Fused { locations: &[only], metadata })
                if matches!(only.as_location(self.ctx), Some(Location::File { .. })) =>
            {
                return self.convert(only, own_scope(metadata, self), inlined_at, depth + 1);
            }
            _ => {}
        }
        if let Some(&known) = self.state.converted.get(&(attr, scope, inlined_at)) {
            return Ok(known);
        }
        let position = match location {
            Some(Location::Named { child: Some(child), .. }) => self.convert(child, scope, inlined_at, depth + 1)?,
            // A callee that has no scope of its own is shown as its caller.
            Some(Location::CallSite { callee, caller }) => {
                match self.convert(caller, scope, inlined_at, depth + 1)?.or(inlined_at) {
                    call @ Some(_) => self.convert(callee, None, call, depth + 1)?.or(call),
                    None => None,
                }
            }
            Some(Location::Fused { locations: &[first, ref rest @ ..], metadata }) => {
                let scope = own_scope(metadata, self);
                let mut merged = self.convert(first, scope, inlined_at, depth + 1)?;
                for &next in rest {
                    let pair = merged.zip(self.convert(next, scope, inlined_at, depth + 1)?);
                    merged = pair.map(|(a, b)| self.merge(a, b)).transpose()?;
                }
                merged
            }
            _ => None,
        };
        self.state.converted.insert((attr, scope, inlined_at), position);
        Ok(position)
    }

    pub(super) fn position(
        &mut self,
        line: u32,
        column: u32,
        scope: Attr,
        inlined_at: Option<Position>,
    ) -> Result<Position> {
        let mut place = match self.state.last.filter(|last| last.scope == scope) {
            Some(last) => last,
            None => self.start_of(scope)?,
        };
        (place.location.line, place.location.column) = (line, column_or_zero(column));
        if let Some(call) = inlined_at {
            let Place { outermost, depth, .. } = self.state.place(call);
            ensure!(depth < NESTING, "the location is inlined more than {NESTING} deep, which is the limit");
            place.location.inlined_at = Some(self.node(call));
            place = Place { inlined_at, outermost, depth: depth + 1, ..place };
        }
        self.state.positions.push(place);
        Ok(Position(self.state.positions.len() as u32 - 1))
    }

    fn start_of(&mut self, scope: Attr) -> Result<Place> {
        let owner = self.owner(scope)?;
        let location =
            ll::Location { line: 0, column: 0, scope: self.root(scope, User::Instruction), inlined_at: None };
        let place = Place { location, node: None, scope, inlined_at: None, owner, outermost: owner, depth: 0 };
        Ok(*self.state.last.insert(place))
    }

    /// The [`identity`] of the subprogram that a local scope lies in.
    pub(super) fn owner(&mut self, scope: Attr) -> Result<Attr> {
        let (ctx, mut unknown, mut outer) = (self.ctx, SmallVec::<[Attr; 8]>::new(), scope);
        let owner = loop {
            if let Some(&owner) = self.state.owners.get(&outer) {
                break owner;
            }
            unknown.push(outer);
            match (enclosing(ctx, outer), outer.get(ctx)) {
                (Some(next), _) => outer = next,
                (_, Some(function)) if rules::is_definition(function) => break identity(ctx, outer),
                _ => bail!("the scope must lie in a subprogram that is a `Definition`, not in `{}`", ctx.show(outer)),
            }
        };
        self.state.owners.extend(unknown.into_iter().map(|scope| (scope, owner)));
        Ok(owner)
    }

    /// What two positions have in common, as LLVM merges them.
    fn merge(&mut self, a: Position, b: Position) -> Result<Position> {
        let frames = |start| {
            let calls = std::iter::successors(Some(start), |&position| self.state.place(position).inlined_at);
            calls.map(|position| self.state.place(position)).collect::<SmallVec<[Place; 4]>>()
        };
        let (left, right, mut merged) = (frames(a), frames(b), None);
        self.parts += (left.len() + right.len()) as u32 / 16;
        for (left, right) in left.iter().rev().zip(right.iter().rev()).take_while(|(a, b)| a.owner == b.owner) {
            let (a, b) = (left.location, right.location);
            let line = if a.line == b.line { a.line } else { 0 };
            let column = if (a.line, a.column) == (b.line, b.column) { a.column } else { 0 };
            merged = Some(self.position(line, column, common_scope(self.ctx, left.scope, right.scope), merged)?);
        }
        merged.map_or_else(|| self.position(0, 0, left[0].scope, None), Ok)
    }
}

/// The scope around a lexical block.
fn enclosing(ctx: &Context, block: Attr) -> Option<Attr> {
    let of_file = || Some(block.get::<di::LexicalBlockFile>(ctx)?.scope);
    block.get::<di::LexicalBlock>(ctx).map(|block| block.scope).or_else(of_file)
}

/// The innermost scope around two scopes of one subprogram.
fn common_scope(ctx: &Context, a: Attr, b: Attr) -> Attr {
    if a == b {
        return a;
    }
    let outwards = |start| std::iter::successors(Some(start), |&scope| enclosing(ctx, scope));
    let around_a: HashSet<Attr> = outwards(a).map(|scope| identity(ctx, scope)).collect();
    outwards(b).find(|&scope| around_a.contains(&identity(ctx, scope))).unwrap_or(a)
}

//! Ops, regions and blocks.
//!
//! A region announces how many values it defines, and they take the numbers after those of the regions around it. The
//! regions of an isolated op start again at 0.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use rappel_core::builtin::{ModuleOp, UNREGISTERED};
use rappel_core::limits;
use rappel_core::prelude::*;
use rappel_dialects::llvm;

use super::File;
use super::cursor::{Cursor, byte, damage, sound};
use super::entries::Entries;
use crate::format::{has, section, since};

type Regions = SmallVec<[Region; 4]>;

struct Reader<'a> {
    entries: Entries<'a>,
    body: &'a mut Body,
    cursor: Cursor<'a>,
    /// Those of the open regions. One that is used before its definition is a placeholder until then.
    values: Vec<Option<Value>>,
    /// Where the number 0 lies among them.
    first_value: usize,
    replacements: Vec<(Value, Value)>,
    /// How many more blocks and values may be announced. Each takes a byte at least.
    room: usize,
    depth: u32,
    /// The functions that were passed over. `None` if they are read in place.
    stubs: Option<Vec<(Op, Range<usize>)>>,
}

/// The region that is being read.
#[derive(Default)]
struct Scope {
    /// By their indices in the body.
    blocks: Range<usize>,
    /// The places in [`Reader::values`] that are still to be defined.
    undefined: Range<usize>,
}

impl File {
    /// Ops that are not all in one module are put in one.
    pub fn module(self: &Arc<Self>, ctx: &Context) -> Result<Module> {
        // Only one thread can read the top level, which mostly decodes signatures. Another starts on those from the end.
        let is_read = AtomicBool::new(false);
        let read = || {
            let module = self.top_level(ctx);
            is_read.store(true, Relaxed);
            module
        };
        rayon::join(read, || Entries::new(self, ctx).decode_types_until(&is_read)).0
    }

    fn top_level(self: &Arc<Self>, ctx: &Context) -> Result<Module> {
        let mut top = Body::default();
        let (region, block) = top.new_region_with_block(&[], Loc::UNKNOWN);
        let mut reader = Reader::new(self, ctx, self.ops.clone(), &mut top, 0);
        let (count, has_arguments) = reader.cursor.flagged()?;
        sound!(!has_arguments, self.ops.start, "the top level cannot have arguments");
        reader.stubs = (count == 1).then(Vec::new);
        (0..reader.cursor.room_for(count)?).try_for_each(|_| reader.op(block, &mut Scope::default()))?;
        let stubs = reader.stubs.take().unwrap_or_default();
        reader.finish()?;

        let mut module = Module::of_file(ctx, self.source.clone(), top, region, self.ops.start);
        module.external_resources = self.external_resources.clone();
        stubs.into_iter().for_each(|(stub, place)| module.defer(stub, self.clone(), place));
        Ok(module)
    }
}

impl Decoder for File {
    fn function(&self, ctx: &Context, module: &Module, stub: Op, place: Range<usize>, body: &mut Body) -> Result<Op> {
        let (mut state, length) = (module.top.state(stub), place.len());
        let mut reader = Reader::new(self, ctx, place, body, 1);
        state.regions[0] = reader.region().map_err(|error| self.dating.producer.explain(error))?;
        reader.finish()?;
        self.source.note_read(length);
        Ok(body.create(&state))
    }
}

impl<'a> Reader<'a> {
    fn new(file: &'a File, ctx: &'a Context, place: Range<usize>, body: &'a mut Body, depth: u32) -> Self {
        let (entries, room, cursor) = (Entries::new(file, ctx), place.len(), Cursor::new(file.source.text(), place));
        let (values, replacements) = default();
        Self { entries, body, cursor, values, first_value: 0, replacements, room, depth, stubs: None }
    }

    fn finish(self) -> Result<()> {
        self.body.replace_uses(self.replacements);
        self.cursor.finish("the ops")
    }

    fn region(&mut self) -> Result<Region> {
        let (at, region, block_count) = (self.cursor.at, self.body.new_region(), self.cursor.count()?);
        if block_count == 0 {
            return Ok(region);
        }
        if self.depth >= limits::NESTING {
            return Err(limits::too_deep().at(byte(at)));
        }
        let (value_count, first_value, first_block) =
            (self.cursor.count()?, self.values.len(), self.body.block_count());
        sound!(block_count + value_count <= self.room, at, "a region announces more than the file can hold");
        self.room -= block_count + value_count;
        // Items that pass values to one another cannot be loaded alone.
        if self.depth == 0 && (value_count > 0 || block_count > 1) {
            self.stubs = None;
        }
        self.values.resize(first_value + value_count, None);
        for _ in 0..block_count {
            let block = self.body.new_block();
            self.body.append_block(region, block);
        }
        let mut scope =
            Scope { blocks: first_block..first_block + block_count, undefined: first_value..self.values.len() };
        self.depth += 1;
        scope.blocks.clone().try_for_each(|index| self.block(Block::from_index(index), &mut scope))?;
        self.depth -= 1;
        sound!(
            scope.undefined.is_empty(),
            at,
            "a region defines fewer than the {value_count} values that it announces"
        );
        self.values.truncate(first_value);
        Ok(region)
    }

    fn block(&mut self, block: Block, scope: &mut Scope) -> Result<()> {
        let (op_count, has_arguments) = self.cursor.flagged()?;
        if has_arguments {
            let count = self.cursor.count()?;
            (0..count).try_for_each(|_| self.argument(block, scope))?;
            if self.entries.file.version >= since::USE_ORDERS && self.cursor.byte()? != 0 {
                self.skip_use_orders(count)?;
            }
        }
        (0..self.cursor.room_for(op_count)?).try_for_each(|_| self.op(block, scope))
    }

    fn argument(&mut self, block: Block, scope: &mut Scope) -> Result<()> {
        let at = self.cursor.at;
        let (number, has_location) = match self.entries.file.version >= since::OPTIONAL_ARGUMENT_LOCATIONS {
            true => self.cursor.flagged()?,
            false => (self.cursor.number()?, true),
        };
        let ty = self.entries.ty(at, number)?;
        let loc = if has_location { self.entries.loc(&mut self.cursor)? } else { byte(at) };
        let value = self.body.add_argument(block, ty, loc);
        self.define(value, scope)
    }

    #[inline(always)]
    fn define(&mut self, value: Value, scope: &mut Scope) -> Result<()> {
        let Some(place) = scope.undefined.next() else {
            return Err(damage(self.cursor.at, "a region defines more values than it announces"));
        };
        if let Some(placeholder) = self.values[place].replace(value) {
            self.replacements.push((placeholder, value));
        }
        Ok(())
    }

    fn op(&mut self, block: Block, scope: &mut Scope) -> Result<()> {
        let (file, ctx) = (self.entries.file, self.entries.ctx);
        let kind = &file.kinds[self.cursor.small_index(file.kinds.len(), "kind of op")?];
        let (parts, loc) = (self.cursor.byte()?, self.entries.loc(&mut self.cursor)?);
        let Some(def) = kind.def else { return Err(ctx.unknown_op(kind.name.bytes(ctx)).at(loc)) };
        let own;
        let (props, attrs) = match parts & (has::ATTRIBUTES | has::PROPERTIES) {
            0 if def.prop_count() == 0 => (&[][..], None),
            has::PROPERTIES if kind.was_registered && def != &UNREGISTERED => {
                (self.entries.shared_props(&mut self.cursor, kind, def).map_err(|error| error.at(loc))?, None)
            }
            _ => {
                own = self.entries.own_attrs(&mut self.cursor, kind, def, parts).map_err(|error| error.at(loc))?;
                (&own.props[..], own.attrs)
            }
        };
        let (mut results, mut operands) = (SmallVec::<[Type; 4]>::new(), SmallVec::<[Value; 8]>::new());
        for _ in 0..self.count_if(parts & has::RESULTS)? {
            results.push(self.entries.ty(self.cursor.at, self.cursor.small_number()?)?);
        }
        for _ in 0..self.count_if(parts & has::OPERANDS)? {
            let place = self.first_value + self.cursor.small_index(self.values.len() - self.first_value, "value")?;
            operands.push(*self.values[place].get_or_insert_with(|| self.body.placeholder(Type::NONE)));
        }
        let (mut successors, mut regions) = (SmallVec::<[Block; 4]>::new(), Regions::new());
        for _ in 0..self.count_if(parts & has::SUCCESSORS)? {
            successors.push(Block::from_index(scope.blocks.start + self.cursor.index(scope.blocks.len(), "block")?));
        }
        if parts & has::USE_ORDERS != 0 && file.version >= since::USE_ORDERS {
            self.skip_use_orders(results.len())?;
        }
        let unread = if parts & has::REGIONS != 0 { self.regions(def, props, &mut regions)? } else { None };
        let counts = [operands.len(), results.len(), regions.len(), successors.len()];
        def.check_shape(props, counts).map_err(|error| error.about(def.name).at(loc))?;
        let parts = Parts { ctx, def, operands: &operands, props, regions: &regions, successors: &successors };
        let op = self.body.create_from(parts, &results, attrs, loc);
        self.body.append(block, op);
        if let (Some(place), Some(stubs)) = (unread, &mut self.stubs) {
            stubs.push((op, place));
        }
        self.body.results(op).try_for_each(|result| self.define(result, scope))
    }

    #[inline(always)]
    fn count_if(&mut self, bit: u8) -> Result<usize> {
        if bit == 0 { Ok(0) } else { self.cursor.count() }
    }

    /// Gives the place of a function's body that is left for later.
    #[inline(never)]
    fn regions(&mut self, def: &OpDef, props: &[Option<Attr>], regions: &mut Regions) -> Result<Option<Range<usize>>> {
        let (count, is_isolated) = self.cursor.flagged()?;
        if self.depth == 0 && def != ModuleOp::DEF {
            self.stubs = None;
        }
        let (outer_first, mut after) = (self.first_value, None);
        if is_isolated && self.entries.file.version >= since::NESTED_SECTIONS {
            let contents = self.cursor.nested_section(section::OPS)?;
            let is_item = self.depth == 1 && self.stubs.is_some();
            if is_item && count == 1 && { contents }.number()? > 0 && is_plain_function(self.entries.ctx, def, props) {
                regions.push(self.body.new_region_with_block(&[], Loc::UNKNOWN).0);
                return Ok(Some(contents.place()));
            }
            after = Some(std::mem::replace(&mut self.cursor, contents));
        }
        if is_isolated {
            self.first_value = self.values.len();
        }
        for _ in 0..self.cursor.room_for(count)? {
            regions.push(self.region()?);
        }
        self.first_value = outer_first;
        after.map_or(Ok(()), |after| std::mem::replace(&mut self.cursor, after).finish("an op's regions"))?;
        Ok(None)
    }

    /// MLIR keeps each value's uses in an order. Nothing here has one.
    #[cold]
    fn skip_use_orders(&mut self, values: usize) -> Result<()> {
        for _ in 0..if values > 1 { self.cursor.count()? } else { 1 } {
            if values > 1 {
                self.cursor.index(values, "value")?;
            }
            let (length, _) = self.cursor.flagged()?;
            (0..length).try_for_each(|_| self.cursor.number().map(drop))?;
        }
        Ok(())
    }
}

/// Whether a function's signature holds together. Its callers read that from the stub before it is verified.
fn is_plain_function(ctx: &Context, def: &OpDef, props: &[Option<Attr>]) -> bool {
    let prop = |name: &str| props[def.attr_index(name.as_bytes())?];
    let counts = |ty: Type| match ty.get::<llvm::Function>(ctx) {
        Some(function) => Some((function.inputs.len(), usize::from(!function.result.is::<llvm::Void>(ctx)))),
        None => ty.as_function(ctx).map(|(inputs, results)| (inputs.len(), results.len())),
    };
    let has = |name, count| prop(name).is_none_or(|all| all.as_array(ctx).is_some_and(|all| all.len() == count));
    def.traits.has(Trait::Function)
        && (prop("function_type").and_then(Attr::as_type).and_then(counts))
            .is_some_and(|(inputs, results)| has("arg_attrs", inputs) && has("res_attrs", results))
}

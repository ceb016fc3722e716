//! An old op between its text and the MLIR 22 op that it becomes.

use rappel_core::builtin::UNREGISTERED;
use rappel_core::prelude::*;

use crate::attributes::{i32_array, integers};
use crate::era::Version;
use crate::reader::Reader;
use crate::types::Pointing;

/// The parts of an op as its generic form had them. Old custom syntax is read into the same parts.
pub struct Draft<'p, 'a> {
    pub reader: &'p Reader,
    pub p: &'p mut Parser<'a>,
    pub ctx: &'a Context,
    pub name: &'static str,
    pub loc: Loc,
    /// Where the ops go that this one needs before it.
    pub block: Block,
    /// The operands as they were written. Nothing is resolved until the syntax is known to be old.
    pub uses: Vec<(Use<'a>, Pointing)>,
    pub operands: Vec<Value>,
    pub results: Vec<Pointing>,
    pub attrs: Vec<NamedAttr>,
    pub regions: Vec<Region>,
    pub successors: Vec<Block>,
}

/// Reading.
impl<'a> Draft<'_, 'a> {
    pub fn dictionary(&mut self) -> Result<()> {
        if self.p.at("{") {
            self.attrs.extend(self.p.entries()?);
        }
        Ok(())
    }

    /// `{attributes} : type`
    pub fn tail(&mut self) -> Result<Pointing> {
        self.dictionary()?;
        self.p.expect(":")?;
        self.reader.pointing(self.p)
    }

    /// `{attributes} : (types) -> types`, for these operands.
    pub fn signature(&mut self, uses: &[Use<'a>]) -> Result<()> {
        self.dictionary()?;
        self.p.expect(":")?;
        let (reader, loc) = (self.reader, self.p.loc());
        let list = |p: &mut Parser| p.list::<_, Vec<_>>("(", ")", |p| reader.pointing(p));
        let inputs = if self.p.at("!") {
            let Some((inputs, results)) = self.p.ty()?.as_function(self.ctx) else {
                bail!(at loc, "expected a function type")
            };
            self.results = results.iter().map(|&ty| ty.into()).collect();
            inputs.iter().map(|&ty| ty.into()).collect()
        } else {
            let inputs = list(self.p)?;
            self.p.expect("->")?;
            self.results = if self.p.at("(") { list(self.p)? } else { vec![reader.pointing(self.p)?] };
            inputs
        };
        ensure!(inputs.len() == uses.len(), at loc, "there are {} operands, but {} types", uses.len(), inputs.len());
        self.uses.extend(uses.iter().copied().zip(inputs));
        Ok(())
    }

    /// Sets the unit attribute `name`, if this keyword is next.
    pub fn flag(&mut self, keyword: &str, name: &str) {
        if self.p.eat_keyword(keyword) {
            self.set(name, Attr::UNIT);
        }
    }

    pub fn operand_then(&mut self, punctuation: &str) -> Result<Use<'a>> {
        let operand = self.p.operand()?;
        self.p.expect(punctuation).map(|()| operand)
    }

    pub fn add(&mut self, operand: Use<'a>, ty: impl Into<Pointing>) {
        self.uses.push((operand, ty.into()));
    }

    /// A successor and the values that it is given, which it counts.
    pub fn successor(&mut self) -> Result<usize> {
        let (block, values) = self.p.successor_with_operands()?;
        self.successors.push(block);
        self.operands.extend(&values);
        Ok(values.len())
    }

    /// `(operands)[successors] <properties> (regions) {attributes} : type`
    pub fn generic_form(&mut self) -> Result<()> {
        let uses = self.p.enclosed("(", ")", Parser::operands)?;
        let mut groups = vec![uses.len()];
        if self.p.eat("[") {
            while groups.len() == 1 || self.p.eat(",") {
                groups.push(self.successor()?);
            }
            self.p.expect("]")?;
        }
        if self.p.eat("<") {
            self.dictionary()?;
            self.p.expect(">")?;
        }
        if self.p.at("(") {
            let owner = self.def();
            self.regions = self.p.list("(", ")", |p| p.bare_region(owner, &[]))?;
        }
        self.signature(&uses)?;
        // In 2019 each successor was followed by its own values.
        if self.name.ends_with(".cond_br") && !self.has_segments() && self.reader.era.latest() <= Version::LATE_2020 {
            self.set_segments(&groups);
        }
        Ok(())
    }

    /// Resolves the operands, which go before those of the successors, and looks ahead to the op's location.
    pub fn resolve(&mut self) -> Result<()> {
        let values: Result<Vec<_>> =
            self.uses.iter().map(|&(operand, read)| self.p.resolve(operand, read.ty)).collect();
        self.operands.splice(0..0, values?);
        self.loc.spelled = super::location_ahead(self.p)?;
        Ok(())
    }
}

/// Upgrading.
impl Draft<'_, '_> {
    pub fn def(&self) -> &'static OpDef {
        self.ctx.op_def(self.name.as_bytes()).unwrap_or(&UNREGISTERED)
    }

    pub fn saw(&self, last: Version) {
        self.reader.era.saw(self.loc, last);
    }

    pub fn get(&self, name: &str) -> Option<Attr> {
        self.attrs.iter().find(|entry| entry.name.is(self.ctx, name)).map(|entry| entry.value)
    }

    pub fn take(&mut self, name: &str) -> Option<Attr> {
        let index = self.attrs.iter().position(|entry| entry.name.is(self.ctx, name))?;
        Some(self.attrs.remove(index).value)
    }

    pub fn set(&mut self, name: &str, value: impl Into<Attr>) {
        self.take(name);
        self.attrs.push(self.ctx.named(name, value.into()));
    }

    /// Renames an attribute that the op cannot do without.
    pub fn rename(&mut self, old: &str, new: &str, last: Version) {
        if let Some(value) = self.get(new).is_none().then(|| self.take(old)).flatten() {
            self.saw(last);
            self.set(new, value);
        }
    }

    pub fn has_segments(&self) -> bool {
        self.get("operandSegmentSizes").or(self.get("operand_segment_sizes")).is_some()
    }

    /// The sizes of the groups of operands, in any of their spellings, if they are sound.
    pub fn segments(&self) -> Option<Vec<usize>> {
        let sizes = self.get("operandSegmentSizes").or(self.get("operand_segment_sizes"))?;
        let sizes = match sizes.as_i32_array(self.ctx) {
            Some(sizes) => sizes.iter().copied().map(i64::from).collect(),
            None => integers(self.ctx, sizes)?,
        };
        sizes.into_iter().map(|size| usize::try_from(size).ok()).collect()
    }

    pub fn set_segments(&mut self, sizes: &[usize]) {
        self.set("operandSegmentSizes", self.ctx.i32_array(&sizes.iter().map(|&size| size as i32).collect::<Vec<_>>()));
    }

    pub fn ty(&self, value: Value) -> Type {
        self.p.body().ty(value)
    }

    pub fn only_result(&self) -> Result<Type> {
        let [result] = self.results[..] else { bail!("expected 1 result, but found {}", self.results.len()) };
        Ok(result.ty)
    }

    pub fn exactly<const N: usize>(&self) -> Result<[Value; N]> {
        let count = self.operands.len();
        self.operands[..].try_into().map_err(|_| Error::new(format_args!("expected {N} operands, but found {count}")))
    }

    /// Puts an op before this one, and gives its result.
    pub fn emit<'o>(&mut self, op: impl Declared<'o>, result: Type) -> Value {
        super::emit(self.p, self.block, OpState::of(self.ctx, op, self.loc), result)
    }

    pub fn index_constant(&mut self, number: i64) -> Value {
        self.emit(rappel_dialects::arith::Constant { value: self.ctx.int(Type::INDEX, number) }, Type::INDEX)
    }

    pub fn into_state(mut self) -> Result<OpState> {
        let (ctx, def) = (self.ctx, self.def());
        let mut state = OpState::new(def, self.loc);
        if def == &UNREGISTERED {
            state.props[0] = Some(ctx.string(self.name));
        }
        let mut others = Vec::new();
        for mut entry in std::mem::take(&mut self.attrs) {
            if let Some((list, last)) = dense_array_for(ctx, def, entry) {
                self.saw(last);
                entry.value = list;
            }
            if !state.set_prop(ctx, entry).map_err(|error| error.at(self.loc))? {
                others.push(entry);
            }
        }
        state.add_attrs(ctx, &others)?;
        state.results.extend(self.results.iter().map(|result| result.ty));
        state.operands.extend(self.operands);
        state.regions.extend(self.regions);
        state.successors.extend(self.successors);
        state.check_shape().map(|()| state)
    }
}

/// Where an op now takes `array<…>`, it took `[…]` or `dense<…>`.
fn dense_array_for(ctx: &Context, def: &OpDef, NamedAttr { name, value }: NamedAttr) -> Option<(Attr, Version)> {
    if name.is(ctx, "operand_segment_sizes") {
        return Some((i32_array(ctx, &integers(ctx, value)?)?, Version::V15));
    }
    let accepts = def.attrs[def.attr_index(name.bytes(ctx))?].codec.accepts;
    let numbers = integers(ctx, Some(value).filter(|&value| !accepts(ctx, value))?)?;
    let list = [Some(ctx.i64_array(&numbers)), i32_array(ctx, &numbers)]
        .into_iter()
        .flatten()
        .find(|&list| accepts(ctx, list));
    Some((list?, Version::V19))
}

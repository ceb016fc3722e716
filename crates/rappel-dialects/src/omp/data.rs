//! Private variables and reductions: their recipes, and the clauses that bind them to a region's arguments.

use rappel_core::prelude::*;

use super::clauses::{PointerLike, check_pairing, items};
use super::{DataSharing, ReductionModifier, Sharing, Target};
use crate::structured::{Arguments, BODY, Uses};

ops! {
    /// Says how to set up, copy and clean up a private variable. Its memory is there before `init` runs.
    Private = "omp.private" {
        attrs { sym_name: Name, ty as "type": Type, sharing as "data_sharing_type": Is<DataSharing> }
        regions { init, copy, dealloc }
        traits [Isolated, Symbol]
        format "$sharing custom<Symbol>($sym_name) `:` $ty (`init` $init^)? (`copy` $copy^)? (`dealloc` $dealloc^)? attr-dict"
        verify_regions check_private
    }

    /// Says how to reduce: the neutral value, and how to combine two. With `alloc`, values are passed by reference.
    DeclareReduction = "omp.declare_reduction" {
        attrs { sym_name: Name, ty as "type": Type, byref_element_type: Option<Type> }
        regions { alloc, init, combiner, atomic, cleanup, data_pointer }
        traits [Isolated, Symbol]
        format "custom<Symbol>($sym_name) `:` $ty attr-dict-with-keyword (`alloc` $alloc^)? `init` $init `combiner` $combiner
                (`atomic` $atomic^)? (`cleanup` $cleanup^)? (`data_ptr_ptr` $data_pointer^)?"
        verify_regions check_reduction
    }

    /// Gives the address of this thread's copy of a global.
    Threadprivate = "omp.threadprivate" {
        operands { global: PointerLike }
        results { result: PointerLike }
        format "$global `:` type($global) `->` type($result) attr-dict"
    }

    /// Ends a round of a loop, or gives the value of a recipe's region.
    Yield<'a> = "omp.yield" {
        operands { values[*]: Any }
        traits [Terminator, Pure]
        parents ["omp.atomic.update", "omp.declare_reduction", "omp.loop_nest", "omp.private"]
        format "(`(` $values^ `:` type($values) `)`)? attr-dict"
    }
}

impl Private {
    /// Whether each copy starts with the value of the original.
    pub fn is_firstprivate(self, ctx: &Context) -> bool {
        self.sharing.get::<DataSharing>(ctx).is_some_and(|sharing| sharing.kind == Sharing::Firstprivate)
    }
}

/// In `private_maps`, for a variable that no map describes.
const NO_MAP: i64 = -1;

/// A clause whose variables the region knows by arguments of its own. They come in this order.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[allow(missing_docs)]
pub enum Clause {
    HasDeviceAddress,
    HostEval,
    InReduction,
    Map,
    Private,
    Reduction,
    TaskReduction,
    UseDeviceAddress,
    UseDevicePointer,
}

impl Clause {
    const ALL: [(Self, &str); 9] = [
        (Self::HasDeviceAddress, "has_device_addr"),
        (Self::HostEval, "host_eval"),
        (Self::InReduction, "in_reduction"),
        (Self::Map, "map_entries"),
        (Self::Private, "private"),
        (Self::Reduction, "reduction"),
        (Self::TaskReduction, "task_reduction"),
        (Self::UseDeviceAddress, "use_device_addr"),
        (Self::UseDevicePointer, "use_device_ptr"),
    ];

    fn all() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().map(|(clause, _)| clause)
    }

    fn is_reduction(self) -> bool {
        matches!(self, Self::InReduction | Self::Reduction | Self::TaskReduction)
    }

    fn has_recipes(self) -> bool {
        self == Self::Private || self.is_reduction()
    }

    /// It is also the name of the operands, and the stem of the attributes.
    pub fn keyword(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    fn variables(self, op: OpRef<'_>) -> &[Value] {
        let group = op.def().operands.iter().position(|group| group.name == self.keyword());
        group.map_or(&[], |group| op.parts().operand_group(group))
    }

    fn attr(self, op: OpRef, suffix: &str) -> Option<Attr> {
        let is_wanted = |name: &str| name.strip_prefix(self.keyword()) == Some(suffix);
        op.props()[op.def().attrs.iter().position(|field| is_wanted(field.name))?]
    }

    fn by_reference(self, op: OpRef<'_>) -> Option<&[u8]> {
        match self.attr(op, "_byref")?.kind(op.ctx) {
            AttrKind::DenseArray { bytes, .. } => Some(bytes),
            _ => None,
        }
    }
}

/// One variable of a [`Clause`].
#[derive(Clone, Copy)]
pub struct Binding {
    /// The operand.
    pub variable: Value,
    /// What stands for it within the region.
    pub argument: Value,
    /// The symbol of its `omp.private` or `omp.declare_reduction`, or `unit` in a clause that takes neither.
    pub recipe: Attr,
    /// Whether it is marked `byref`.
    pub is_by_reference: bool,
}

/// The variables of a clause. There are none if the op does not take the clause.
pub fn bindings(op: OpRef<'_>, clause: Clause) -> impl Iterator<Item = Binding> + Clone {
    let before: usize = Clause::all().take(clause as usize).map(|other| other.variables(op).len()).sum();
    let arguments = op.body.region_arguments(op.regions()[0]).iter().skip(before);
    let (recipes, flags) = (items(op.ctx, clause.attr(op, "_syms")), clause.by_reference(op).unwrap_or_default());
    let all = clause.variables(op).iter().zip(arguments).enumerate();
    all.map(|(index, (&variable, &argument))| {
        let recipe = recipes.get(index).copied().unwrap_or(Attr::UNIT);
        let is_by_reference = flags.get(index).is_some_and(|&flag| flag != 0);
        Binding { variable, argument, recipe, is_by_reference }
    })
}

/// The clauses that bind arguments, and then the region. The first slot is the region. Each clause has its
/// variables and their types. One with recipes then has those and its flags. Last come the modifier of `reduction`, and
/// in a target region the maps of `private`.
pub(super) static BOUND_REGION: Directive = Directive {
    name: "BoundRegion",
    parse: |p, parsed, slots| {
        let mut arguments = Arguments::new();
        for (index, &slot) in slots.iter().enumerate() {
            let Slot::Operands(group) = slot else { continue };
            let keyword = parsed.state.def.operands[group].name;
            if let Some(clause) = Clause::all().find(|clause| clause.keyword() == keyword && p.eat_keyword(keyword)) {
                p.enclosed("(", ")", |p| parse_bindings(p, parsed, &slots[index..], clause, &mut arguments))?;
                if clause == Clause::Private && p.eat_keyword("private_barrier") {
                    parsed.set_attr(slots[index + 3], Some(Attr::UNIT));
                }
            }
        }
        p.bare_region(parsed.state.def, &arguments).map(|region| parsed.add_region(slots[0], region))
    },
    print: |p, slots| {
        Clause::all().for_each(|clause| print_bindings(p, clause));
        p.region(p.slot_regions(slots[0])[0], BODY);
    },
};

/// `mod: modifier, byref @recipe %variable -> %argument [map_idx=0], … : types`
fn parse_bindings<'a>(
    p: &mut Parser<'a>,
    parsed: &mut Parsed<'a, '_>,
    slots: &[Slot],
    clause: Clause,
    arguments: &mut Arguments<'a>,
) -> Result<()> {
    let (ctx, first) = (p.ctx, arguments.len());
    if clause == Clause::Reduction && p.eat_keyword("mod") {
        let scope = p.enclosed(":", ",", Parser::enumeration)?;
        parsed.set_attr(slots[4], Some(ReductionModifier { scope }.intern(ctx)));
    }
    let (mut variables, mut recipes, mut flags) = (Uses::new(), Vec::new(), Vec::new());
    let (has_maps, mut maps) = (clause == Clause::Private && parsed.state.def == Target::DEF, Vec::new());
    p.separated(|p| {
        flags.push(u8::from(clause.is_reduction() && p.eat_keyword("byref")));
        if clause.has_recipes() {
            recipes.push(ctx.symbol_ref(p.symbol_name()?));
        }
        variables.push(p.operand()?);
        arguments.push(p.expect("->").and_then(|()| p.untyped_argument(Type::NONE))?);
        let index =
            |p: &mut Parser| p.expect_keyword("map_idx").and_then(|()| p.expect("=")).and_then(|()| p.integer());
        maps.push(if has_maps && p.at("[") { p.enclosed("[", "]", index)? } else { NO_MAP });
        Ok(())
    })?;
    let types = p.expect(":").and_then(|()| p.types())?;
    ensure!(types.len() == variables.len(), "there are {} variables, but {} types", variables.len(), types.len());
    arguments[first..].iter_mut().zip(&types).for_each(|(argument, &ty)| argument.ty = ty);
    parsed.set_uses(slots[0], &variables);
    parsed.set_types(slots[1], &types);
    if clause.has_recipes() {
        parsed.set_attr(slots[2], Some(ctx.array(&recipes)));
    }
    if maps.iter().any(|&index| index != NO_MAP) {
        parsed.set_attr(slots[4], Some(ctx.i64_array(&maps)));
    }
    if clause.is_reduction() {
        parsed.set_attr(slots[3], Some(ctx.attr(AttrKind::DenseArray { element: Type::I1, bytes: &flags })));
    }
    Ok(())
}

fn print_bindings(p: &mut Printer, clause: Clause) {
    let (op, variables) = (p.op(), clause.variables(p.op()));
    if variables.is_empty() {
        return;
    }
    p.text(clause.keyword()).text("(");
    if let Some(ReductionModifier { scope }) = clause.attr(op, "_mod").and_then(|modifier| modifier.get(op.ctx)) {
        p.text("mod: ").enumeration(scope).text(", ");
    }
    let maps = op.get::<Target>().and_then(|target| target.private_maps).filter(|_| clause == Clause::Private);
    p.separated(bindings(op, clause).enumerate(), |p, (index, binding)| {
        if clause.has_recipes() {
            p.text(if binding.is_by_reference { "byref " } else { "" }).attr(binding.recipe).text(" ");
        }
        p.value(binding.variable).text(" -> ").value(binding.argument);
        if let Some(&map) = maps.and_then(|maps| maps.get(index)).filter(|&&map| map != NO_MAP) {
            p.text(" [map_idx=").int(map).text("]");
        }
    });
    p.text(" : ").types_of(variables).text(") ");
    p.text(if clause.attr(op, "_needs_barrier").is_some() { "private_barrier " } else { "" });
}

/// Checks that the region has an argument for each bound variable, and each of those a recipe.
pub(super) fn check_bindings(cx: &Verifier) -> Result<()> {
    let mut types = Types::new();
    for clause in Clause::all() {
        let (keyword, variables) = (clause.keyword(), clause.variables(cx.op));
        if clause.has_recipes() {
            check_pairing(keyword, variables, "symbols", items(cx.ctx, clause.attr(cx.op, "_syms")).len())?;
        }
        let flags = clause.by_reference(cx.op).map_or(variables.len(), <[u8]>::len);
        check_pairing(keyword, variables, "flags", flags)?;
        let is_distinct = !clause.is_reduction() || variables.iter().collect::<HashSet<_>>().len() == variables.len();
        ensure!(is_distinct, "the `{keyword}` clause names a variable twice");
        types.extend(variables.iter().map(|&variable| cx.ty(variable)));
    }
    cx.check_types("the region's arguments", cx.body.region_arguments(cx.op.regions()[0]), &types)
}

pub(super) fn check_recipes(cx: &Verifier, _: ()) -> Result<()> {
    for clause in Clause::all().filter(|clause| clause.has_recipes()) {
        let wanted = if clause == Clause::Private { Private::DEF } else { DeclareReduction::DEF };
        for Binding { variable, recipe: symbol, .. } in bindings(cx.op, clause) {
            let Some(recipe) = cx.resolve(symbol).filter(|recipe| recipe.def() == wanted) else {
                bail!("there is no `{}` named `{}`", wanted.name, cx.show(symbol));
            };
            let by_address = match recipe.get::<DeclareReduction>() {
                Some(reduction) => &[reduction.atomic],
                None => recipe.regions(),
            };
            let first = by_address.iter().find_map(|&region| recipe.body.region_arguments(region).first());
            if let Some(ty) = first.map(|&first| recipe.body.ty(first)).filter(|&ty| ty != cx.ty(variable)) {
                bail!(
                    "`{}` is for a variable of type `{}`, not `{}`",
                    cx.show(symbol),
                    cx.show(ty),
                    cx.show(cx.ty(variable))
                );
            }
        }
    }
    Ok(())
}

/// Checks a recipe's region, unless it is empty.
fn check_region(cx: &Verifier, name: &str, region: Region, arguments: &[Type], results: &[Type]) -> Result<()> {
    let Some(entry) = cx.body.entry(region) else { return Ok(()) };
    cx.check_types(format_args!("the arguments of `{name}`"), cx.body.arguments(entry), arguments)?;
    let lasts = cx.body.blocks(region).filter_map(|block| cx.body.last_op(block)).map(|last| cx.op.at(last));
    lasts
        .filter_map(OpRef::get::<Yield>)
        .try_for_each(|last| cx.check_types(format_args!("the results of `{name}`"), last.values, results))
}

fn first_argument_type(cx: &Verifier, regions: &[Region]) -> Type {
    regions
        .iter()
        .find_map(|&region| cx.body.region_arguments(region).first())
        .map_or(Type::NONE, |&first| cx.ty(first))
}

fn check_private(cx: &Verifier, op: Private) -> Result<()> {
    let copies = cx.body.entry(op.copy).is_some();
    ensure!(copies == op.is_firstprivate(cx.ctx), "there must be a `copy` region just if the type is `firstprivate`");
    let ty = first_argument_type(cx, cx.op.regions());
    check_region(cx, "init", op.init, &[ty, ty], &[ty])?;
    check_region(cx, "copy", op.copy, &[ty, ty], &[ty])?;
    check_region(cx, "dealloc", op.dealloc, &[ty], &[])
}

fn check_reduction(cx: &Verifier, op: DeclareReduction) -> Result<()> {
    let (has, ty) = (|region| cx.body.entry(region).is_some(), op.ty);
    ensure!(has(op.init) && has(op.combiner), "`init` and `combiner` cannot be empty");
    ensure!(cx.body.blocks(op.alloc).count() <= 1, "`alloc` must have only one block");
    let own: Types = cx.body.region_arguments(op.alloc).iter().map(|&argument| cx.ty(argument)).collect();
    check_region(cx, "alloc", op.alloc, &own, &[ty])?;
    check_region(cx, "init", op.init, &[ty, ty][..1 + usize::from(has(op.alloc))], &[ty])?;
    check_region(cx, "combiner", op.combiner, &[ty, ty], &[ty])?;
    check_region(cx, "atomic", op.atomic, &[first_argument_type(cx, &[op.atomic]); 2], &[])?;
    check_region(cx, "cleanup", op.cleanup, &[ty], &[])
}

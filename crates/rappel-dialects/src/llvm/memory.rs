//! The stack, addresses, loads and stores.

use rappel_core::prelude::*;

use super::atomics::check_access;
use super::attributes::Dereferenceable;
use super::casts::check_dereferenceable;
use super::constraints::*;
use super::enums::{AtomicOrdering, NoWrap};
use super::metadata::{AccessGroups, AliasScopes, TbaaTags};
use super::types::{Array, Struct, TargetExt, struct_fields};

ops! {
    /// Reserves `count` elements on the stack, until the function returns.
    Alloca = "llvm.alloca" {
        operands { count: SignlessInteger }
        attrs { alignment: Option<u64>, element as "elem_type": Type, inalloca: Unit }
        results { result: AnyPointer }
        effects [AllocateOnStack(result)]
        syntax (parse_alloca, print_alloca)
        verify element_lives_in_memory
    }

    /// Works out the address of an element, or of a part of one.
    GetElementPtr<'a> = "llvm.getelementptr" {
        operands { base: Pointers, dynamic_indices[*]: Integers }
        attrs {
            indices as "rawConstantIndices": &'a [i32],
            element as "elem_type": Type,
            no_wrap as "noWrapFlags": Native<NoWrap> = NoWrap::NONE,
        }
        results { result: Pointers }
        traits [Pure]
        aliases { result: ViewOf(base) }
        syntax (parse_address, print_address)
        verify indices_suit_element
    }

    /// Reads a value from memory.
    Load = "llvm.load" {
        operands { address: AnyPointer }
        attrs {
            alignment: Option<u64>,
            is_volatile as "volatile_": Unit,
            nontemporal: Unit,
            invariant: Unit,
            invariant_group as "invariantGroup": Unit,
            ordering: AtomicOrdering = AtomicOrdering::NotAtomic,
            syncscope: Option<Name>,
            dereferenceable: Option<Is<Dereferenceable>>,
            access_groups: Option<AccessGroups>,
            alias_scopes: Option<AliasScopes>,
            noalias_scopes: Option<AliasScopes>,
            tbaa: Option<TbaaTags>,
        }
        results { result: Loadable }
        effects [Read(address)] unless load_is_ordered
        format "(`volatile` $is_volatile^)? $address (`atomic` (`syncscope` `(` $syncscope^ `)`)? $ordering^)?
                (`invariant` $invariant^)? (`invariant_group` $invariant_group^)?
                (`dereferenceable` `` $dereferenceable^)? attr-dict `:` type($address) `->` type($result)"
        verify check_load
    }

    /// Writes a value to memory.
    Store = "llvm.store" {
        operands { value: Loadable, address: AnyPointer }
        attrs {
            alignment: Option<u64>,
            is_volatile as "volatile_": Unit,
            nontemporal: Unit,
            invariant_group as "invariantGroup": Unit,
            ordering: AtomicOrdering = AtomicOrdering::NotAtomic,
            syncscope: Option<Name>,
            access_groups: Option<AccessGroups>,
            alias_scopes: Option<AliasScopes>,
            noalias_scopes: Option<AliasScopes>,
            tbaa: Option<TbaaTags>,
        }
        effects [Write(address)] unless store_is_ordered
        format "(`volatile` $is_volatile^)? $value `,` $address (`atomic` (`syncscope` `(` $syncscope^ `)`)? $ordering^)?
                (`invariant_group` $invariant_group^)? attr-dict `:` type($value) `,` type($address)"
        verify check_store
    }

    /// Takes the next of a function's variable arguments from a `va_list`.
    VaArg = "llvm.va_arg" {
        operands { list: AnyPointer }
        results { result: Compatible }
        format "$list attr-dict `:` functional-type($list, $result)"
    }
}

fn load_is_ordered(_: OpRef, op: Load) -> bool {
    op.is_volatile || op.ordering != AtomicOrdering::NotAtomic
}

fn store_is_ordered(_: OpRef, op: Store) -> bool {
    op.is_volatile || op.ordering != AtomicOrdering::NotAtomic
}

/// In the `indices` of a [`GetElementPtr`], stands for the next of its `dynamic_indices`.
pub const DYNAMIC_INDEX: i32 = i32::MIN;

/// One index of a [`GetElementPtr`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[allow(missing_docs)]
pub enum GepIndex {
    Constant(i32),
    Dynamic(Value),
}

impl<'a> GetElementPtr<'a> {
    /// The constant and the dynamic indices, in order.
    pub fn all_indices(self) -> impl Iterator<Item = GepIndex> + 'a {
        let mut values = self.dynamic_indices.iter();
        self.indices.iter().filter_map(move |&index| match index {
            DYNAMIC_INDEX => values.next().copied().map(GepIndex::Dynamic),
            _ => Some(GepIndex::Constant(index)),
        })
    }
}

fn parse_alloca(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let (inalloca, count) = (p.eat_keyword("inalloca"), p.operand()?);
    p.expect_keyword("x")?;
    let element = p.ty()?;
    p.attr_dict(state)?;
    p.expect(":")?;
    let (loc, (inputs, results)) = (p.loc(), p.function_type()?);
    let (&[input], &[result]) = (&inputs[..], &results[..]) else {
        bail!(at loc, "expected the count's type and the pointer's, as in `(i32) -> !llvm.ptr`")
    };
    // The alignment is the first attribute, and 0 stands for none.
    state.props[0].take_if(|alignment| alignment.as_int(p.ctx) == Some(0));
    state.fill(p.ctx, Alloca { count: p.resolve(count, input)?, element, inalloca, alignment: None });
    state.results.push(result);
    Ok(())
}

fn print_alloca(p: &mut Printer, op: Alloca) {
    let (elided, results) = (["elem_type", "inalloca", "alignment"], p.op().result_types());
    p.text(if op.inalloca { " inalloca " } else { " " }).value(op.count).text(" x ").ty(op.element);
    let count_type = p.type_of(op.count);
    p.attr_dict(if op.alignment == Some(0) { &elided } else { &elided[..2] });
    p.text(" : ").function_type(&[count_type], results);
}

fn element_lives_in_memory(cx: &Verifier, op: Alloca) -> Result<()> {
    let is_valid = op.element.get::<TargetExt>(cx.ctx).is_none_or(|target| target.lives_in_memory(cx.ctx));
    ensure!(is_valid, "`{}` cannot be kept on the stack", cx.show(op.element));
    Ok(())
}

fn parse_address(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let no_wrap = if p.at("%") { NoWrap::NONE } else { p.enumeration()? };
    let (mut uses, mut indices) = (SmallVec::<[Use; 6]>::new(), SmallVec::<[i32; 8]>::new());
    uses.push(p.operand()?);
    let index = |p: &mut _| -> Result<()> {
        let index = if Parser::at_number(p) {
            p.integer()?
        } else {
            p.operand().map(|o| uses.push(o)).map(|()| DYNAMIC_INDEX)?
        };
        indices.push(index);
        Ok(())
    };
    p.delimited("[", "]", index)?;
    p.attr_dict(state)?;
    p.expect(":")?;
    let (inputs, results) = p.function_type()?;
    p.expect(",")?;
    let (element, values) = (p.ty()?, p.resolve_each(&uses, &inputs)?);
    ensure!(results.len() == 1, "expected 1 result type, but found {}", results.len());
    state.fill(
        p.ctx,
        GetElementPtr { base: values[0], dynamic_indices: &values[1..], indices: &indices, element, no_wrap },
    );
    state.results.push(results[0]);
    Ok(())
}

fn print_address<'a>(p: &mut Printer<'a>, op: GetElementPtr<'a>) {
    let whole = p.op();
    if op.no_wrap != NoWrap::NONE {
        p.text(" ").enumeration(op.no_wrap);
    }
    p.text(" ").value(op.base).text("[").separated(op.all_indices(), |p, index| match index {
        GepIndex::Constant(index) => _ = p.int(index),
        GepIndex::Dynamic(index) => _ = p.value(index),
    });
    p.text("]").op_attrs(" ", |_| None, &[]).text(" : (").types_of(whole.operands()).text(")");
    p.arrow_types(whole.result_types()).text(", ").ty(op.element);
}

fn indices_suit_element(cx: &Verifier, op: GetElementPtr) -> Result<()> {
    let (ctx, marks) = (cx.ctx, op.indices.iter().filter(|&&index| index == DYNAMIC_INDEX).count());
    let values = op.dynamic_indices.len();
    ensure!(marks == values, "`rawConstantIndices` leaves room for {marks} values, but there are {values}");
    ensure!(op.no_wrap != NoWrap::INBOUNDS_FLAG, "`inbounds_flag` cannot stand alone; write `inbounds`");
    let mut ty = op.element;
    for (place, &index) in op.indices.iter().enumerate().skip(1) {
        ty = if ty.is::<Struct>(ctx) {
            ensure!(index != DYNAMIC_INDEX, "index #{place} picks a field of a struct, so it must be a number");
            let field = struct_fields(ctx, ty).and_then(|fields| fields.get(usize::try_from(index).ok()?));
            let Some(&field) = field else { bail!("`{}` has no field {index}", cx.show(ty)) };
            field
        } else {
            let element = ty.get::<Array>(ctx).map(|array| array.element).or(ty.as_vector(ctx).map(|v| v.element));
            let Some(element) = element else {
                bail!("index #{place} goes into `{}`, which has no parts", cx.show(ty))
            };
            element
        };
    }
    Ok(())
}

fn check_load(cx: &Verifier, op: Load) -> Result<()> {
    ensure!(!matches!(op.ordering, AtomicOrdering::Release | AtomicOrdering::AcqRel), "a load cannot release");
    check_dereferenceable(cx, op.dereferenceable)?;
    check_access(cx, cx.result_type(), op.ordering, op.alignment, op.syncscope)
}

fn check_store(cx: &Verifier, op: Store) -> Result<()> {
    ensure!(!matches!(op.ordering, AtomicOrdering::Acquire | AtomicOrdering::AcqRel), "a store cannot acquire");
    check_access(cx, cx.ty(op.value), op.ordering, op.alignment, op.syncscope)
}

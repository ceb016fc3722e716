//! The syntax and the rules of clauses that several constructs take.

#![allow(non_upper_case_globals)]

use rappel_core::declare::Codec;
use rappel_core::prelude::fields::all_items;
use rappel_core::prelude::*;

use super::{Depend, GrainsizeModifier, Hint, NumTasksModifier, Order, OrderModifier, Schedule, ScheduleModifier};
use crate::llvm;
use crate::structured::Uses;

pub(super) const PointerLike: TypeRule =
    TypeRule::Is("a pointer or a memref", |ctx, ty| ty.is::<llvm::Pointer>(ctx) || ty.as_memref(ctx).is_some());
pub(super) const IntLike: TypeRule = TypeRule::Is("an integer or `index`", |ctx, ty| ty.is_integer_or_index(ctx));

rappel_core::checked_attrs! {
    /// A symbol for each variable of a clause.
    SymbolRefs = Codec::new("an array of symbols", |ctx, attr| {
        all_items(ctx, attr, |item| matches!(item.kind(ctx), AttrKind::SymbolRef { .. }))
    });
    /// A flag for each variable of a clause.
    Bools = Codec::new("an `array<i1>`", |ctx, attr| matches!(attr.kind(ctx), AttrKind::DenseArray { element: Type::I1, .. }));
    /// How a task uses each variable of its `depend` clause.
    Depends = Codec::new("an array of `#omp.clause_task_depend`", |ctx, attr| {
        all_items(ctx, attr, |item| item.is::<Depend>(ctx))
    });
}

/// The items of an optional array.
pub(super) fn items(ctx: &Context, array: Option<Attr>) -> &[Attr] {
    array.and_then(|array| array.as_array(ctx)).unwrap_or_default()
}

/// `%value : type`, added to the operands and the types in the first two slots.
fn parse_typed<'a>(p: &mut Parser<'a>, list: &mut (Uses<'a>, Types)) -> Result<()> {
    list.extend([(p.operand()?, p.colon_type()?)]);
    Ok(())
}

fn set_typed<'a>(parsed: &mut Parsed<'a, '_>, slots: &[Slot], (uses, types): &(Uses<'a>, Types)) {
    parsed.set_uses(slots[0], uses);
    parsed.set_types(slots[1], types);
}

fn print_typed<'p, 'a>(p: &'p mut Printer<'a>, value: Value) -> &'p mut Printer<'a> {
    p.value(value).text(" : ").types_of(&[value])
}

/// A list whose items each give a variable, its type and an attribute, for the three slots.
fn parse_tagged<'a>(
    p: &mut Parser<'a>,
    parsed: &mut Parsed<'a, '_>,
    slots: &[Slot],
    item: impl Fn(&mut Parser<'a>, &mut (Uses<'a>, Types)) -> Result<Attr>,
) -> Result<()> {
    let (mut variables, mut tags) = (default(), Vec::new());
    p.separated(|p| item(p, &mut variables).map(|tag| tags.push(tag)))?;
    set_typed(parsed, slots, &variables);
    parsed.set_attr(slots[2], Some(p.ctx.array(&tags)));
    Ok(())
}

fn print_tagged(p: &mut Printer, slots: &[Slot], item: impl Fn(&mut Printer, Value, Attr)) {
    let pairs = p.slot_values(slots[0]).iter().zip(items(p.ctx, p.slot_attr(slots[2])));
    p.separated(pairs, |p, (&variable, &tag)| item(p, variable, tag));
}

/// `%variable : type -> alignment, …`
pub(super) static ALIGNED: Directive = Directive {
    name: "Aligned",
    parse: |p, parsed, slots| {
        parse_tagged(p, parsed, slots, |p, list| {
            parse_typed(p, list).and_then(|()| p.expect("->")).and_then(|()| p.attr())
        })
    },
    print: |p, slots| print_tagged(p, slots, |p, variable, tag| _ = print_typed(p, variable).text(" -> ").attr(tag)),
};

/// `%variable -> @function : type, …`
pub(super) static COPYPRIVATE: Directive = Directive {
    name: "Copyprivate",
    parse: |p, parsed, slots| {
        parse_tagged(p, parsed, slots, |p, list| {
            let (variable, function) = (p.operand()?, p.expect("->").and_then(|()| p.symbol_name())?);
            list.extend([(variable, p.colon_type()?)]);
            Ok(p.ctx.symbol_ref(function))
        })
    },
    print: |p, slots| {
        print_tagged(p, slots, |p, variable, tag| {
            _ = p.value(variable).text(" -> ").attr(tag).text(" : ").types_of(&[variable])
        })
    },
};

/// `kind -> %variable : type, …`
pub(super) static DEPEND: Directive = Directive {
    name: "Depend",
    parse: |p, parsed, slots| {
        parse_tagged(p, parsed, slots, |p, list| {
            let kind = p.enumeration()?;
            p.expect("->").and_then(|()| parse_typed(p, list)).map(|()| Depend { kind }.intern(p.ctx))
        })
    },
    print: |p, slots| {
        print_tagged(p, slots, |p, variable, tag| {
            let kind = tag.get::<Depend>(p.ctx).unwrap_or_default().kind;
            print_typed(p.enumeration(kind).text(" -> "), variable);
        })
    },
};

/// `%allocator : type -> %variable : type, …`
pub(super) static ALLOCATE: Directive = Directive {
    name: "Allocate",
    parse: |p, parsed, slots| {
        let (mut variables, mut allocators) = default();
        p.separated(|p| {
            parse_typed(p, &mut allocators)?;
            p.expect("->").and_then(|()| parse_typed(p, &mut variables))
        })?;
        set_typed(parsed, slots, &variables);
        set_typed(parsed, &slots[2..], &allocators);
        Ok(())
    },
    print: |p, slots| {
        let pairs = p.slot_values(slots[0]).iter().zip(p.slot_values(slots[2]));
        p.separated(pairs, |p, (&variable, &allocator)| {
            _ = print_typed(print_typed(p, allocator).text(" -> "), variable)
        });
    },
};

/// `%variable = %step : type, …`
pub(super) static LINEAR: Directive = Directive {
    name: "Linear",
    parse: |p, parsed, slots| {
        let (mut variables, mut steps): ((Uses, Types), Uses) = default();
        p.separated(|p| {
            let variable = p.operand()?;
            steps.push(p.expect("=").and_then(|()| p.operand())?);
            p.colon_type().map(|ty| variables.extend([(variable, ty)]))
        })?;
        set_typed(parsed, slots, &variables);
        parsed.set_uses(slots[2], &steps);
        Ok(())
    },
    print: |p, slots| {
        let pairs = p.slot_values(slots[0]).iter().zip(p.slot_values(slots[2]));
        p.separated(pairs, |p, (&variable, &step)| {
            _ = p.value(variable).text(" = ").value(step).text(" : ").types_of(&[variable])
        });
    },
};

/// `modifier:concurrent`, where the modifier is optional.
pub(super) static ORDER: Directive = Directive {
    name: "Order",
    parse: |p, parsed, slots| {
        if let Some(modifier) = p.optional_enumeration::<OrderModifier>() {
            parsed.set_attr(slots[1], Some(modifier.intern(p.ctx)));
            p.expect(":")?;
        }
        p.enumeration::<Order>().map(|order| parsed.set_attr(slots[0], Some(order.intern(p.ctx))))
    },
    print: |p, slots| {
        if let Some(modifier) = p.slot_attr(slots[1]) {
            p.enum_attr(OrderModifier::def(), modifier).text(":");
        }
        p.enumeration(Order::Concurrent);
    },
};

/// `kind = %chunk : type, modifier, simd`, of which only the kind must be there.
pub(super) static SCHEDULE: Directive = Directive {
    name: "Schedule",
    parse: |p, parsed, slots| {
        let (kind, mut chunk) = (p.enumeration::<Schedule>()?, default());
        if matches!(kind, Schedule::Static | Schedule::Dynamic | Schedule::Guided) && p.eat("=") {
            parse_typed(p, &mut chunk)?;
        }
        set_typed(parsed, slots, &chunk);
        parsed.set_attr(slots[2], Some(kind.intern(p.ctx)));
        if p.eat(",") {
            let first = p.enumeration::<ScheduleModifier>()?;
            let is_simd = first == ScheduleModifier::Simd;
            parsed.set_attr(slots[3], Some(if is_simd { ScheduleModifier::None } else { first }.intern(p.ctx)));
            if is_simd || (p.eat(",") && p.expect_keyword("simd").map(|()| true)?) {
                parsed.set_attr(slots[4], Some(Attr::UNIT));
            }
        }
        Ok(())
    },
    print: |p, _| {
        let op = p.op().view::<super::Wsloop>();
        p.enumeration(op.schedule.unwrap_or(Schedule::Static));
        op.chunk.map(|chunk| print_typed(p.text(" = "), chunk));
        op.schedule_modifier.map(|modifier| p.text(", ").enumeration(modifier));
        p.text(if op.schedule_simd { ", simd" } else { "" });
    },
};

/// `strict, %size: type`, where the modifier is optional. It is `strict` that the third slot then holds.
fn parse_granularity<'a>(p: &mut Parser<'a>, parsed: &mut Parsed<'a, '_>, slots: &[Slot], strict: Attr) -> Result<()> {
    if p.eat_keyword("strict") {
        parsed.set_attr(slots[2], Some(strict));
        p.expect(",")?;
    }
    let mut size = default();
    parse_typed(p, &mut size).map(|()| set_typed(parsed, slots, &size))
}

fn print_granularity(p: &mut Printer, slots: &[Slot]) {
    let size = p.slot_values(slots[0]);
    p.text(if p.slot_attr(slots[2]).is_some() { "strict, " } else { "" }).values(size).text(": ").types_of(size);
}

pub(super) static GRAINSIZE: Directive = Directive {
    name: "Grainsize",
    parse: |p, parsed, slots| parse_granularity(p, parsed, slots, GrainsizeModifier::Strict.intern(p.ctx)),
    print: print_granularity,
};

pub(super) static NUM_TASKS: Directive = Directive {
    name: "NumTasks",
    parse: |p, parsed, slots| parse_granularity(p, parsed, slots, NumTasksModifier::Strict.intern(p.ctx)),
    print: print_granularity,
};

/// `%least : type to %most : type`, of which only the second part must be there.
pub(super) static NUM_TEAMS: Directive = Directive {
    name: "NumTeams",
    parse: |p, parsed, slots| {
        let (mut least, mut most) = default();
        if p.at("%") {
            parse_typed(p, &mut least)?;
        }
        p.expect_keyword("to").and_then(|()| parse_typed(p, &mut most))?;
        set_typed(parsed, slots, &least);
        set_typed(parsed, &slots[2..], &most);
        Ok(())
    },
    print: |p, _| {
        let op = p.op().view::<super::Teams>();
        op.least_teams.map(|least| print_typed(p, least));
        op.most_teams.map(|most| print_typed(p.text(" to "), most));
    },
};

/// Checks that a clause has as many of `what` as it has variables.
pub(super) fn check_pairing(clause: &str, variables: &[Value], what: &str, count: usize) -> Result<()> {
    ensure!(variables.len() == count, "the `{clause}` clause has {} variables, but {count} {what}", variables.len());
    Ok(())
}

pub(super) fn check_hint(hint: Hint) -> Result<()> {
    ensure!(!hint.contains(Hint::CONTENDED | Hint::UNCONTENDED), "a lock cannot be both contended and uncontended");
    ensure!(!hint.contains(Hint::SPECULATIVE | Hint::NONSPECULATIVE), "a lock cannot be both speculative and not");
    Ok(())
}

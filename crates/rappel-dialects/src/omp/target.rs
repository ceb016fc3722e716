//! Regions and data that are meant for a device. Where there is none, they stay on the host.

#![allow(non_upper_case_globals)]

use rappel_core::prelude::fields::SymbolName;
use rappel_core::prelude::*;

use super::clauses::{ALLOCATE, Bools, DEPEND, Depends, IntLike, PointerLike, SymbolRefs, check_pairing, items};
use super::data::{BOUND_REGION, check_bindings, check_recipes};
use super::regions::check_clauses;
use super::{BoundsHandle, Capture, MapFlags};
use crate::structured::Uses;

const Bounds: TypeRule = TypeRule::Is("`!omp.map_bounds_ty`", |ctx, ty| ty.is::<BoundsHandle>(ctx));

ops! {
    /// Runs its region as a task, on a device if there is one.
    Target<'a> = "omp.target" {
        operands {
            allocated[*]: Any,
            allocators[*]: Any,
            depend[*]: PointerLike,
            device[?]: AnyInteger,
            has_device_addr[*]: PointerLike,
            host_eval[*]: Any,
            condition[?]: I1,
            in_reduction[*]: PointerLike,
            device_pointers[*]: PointerLike,
            map_entries[*]: PointerLike,
            private[*]: Any,
            thread_limit[?]: AnyInteger,
        }
        attrs {
            bare: Unit,
            depend_kinds: Option<Depends>,
            in_reduction_syms: Option<SymbolRefs>,
            in_reduction_byref: Option<Bools>,
            nowait: Unit,
            private_syms: Option<SymbolRefs>,
            private_needs_barrier: Unit,
            private_maps: Option<&'a [i64]>,
        }
        regions { body }
        traits [Isolated, AllocationScope]
        format "oilist(`allocate` `(` custom<Allocate>($allocated, type($allocated), $allocators, type($allocators)) `)`
                  | `ompx_bare` $bare | `depend` `(` custom<Depend>($depend, type($depend), $depend_kinds) `)`
                  | `device` `(` $device `:` type($device) `)` | `if` `(` $condition `)`
                  | `is_device_ptr` `(` $device_pointers `:` type($device_pointers) `)` | `nowait` $nowait
                  | `thread_limit` `(` $thread_limit `:` type($thread_limit) `)`)
                custom<BoundRegion>($body, $has_device_addr, type($has_device_addr), $host_eval, type($host_eval),
                  $in_reduction, type($in_reduction), $in_reduction_syms, $in_reduction_byref,
                  $map_entries, type($map_entries),
                  $private, type($private), $private_syms, $private_needs_barrier, $private_maps) attr-dict"
        directives [ALLOCATE, DEPEND, BOUND_REGION]
        verify check_target
        verify_symbols check_recipes
    }

    /// Keeps variables on a device while its region runs on the host.
    TargetData<'a> = "omp.target_data" {
        operands {
            device[?]: AnyInteger,
            condition[?]: I1,
            mapped[*]: PointerLike,
            use_device_addr[*]: PointerLike,
            use_device_ptr[*]: PointerLike,
        }
        regions { body }
        format "oilist(`device` `(` $device `:` type($device) `)` | `if` `(` $condition `)`
                  | `map_entries` `(` $mapped `:` type($mapped) `)`)
                custom<BoundRegion>($body, $use_device_addr, type($use_device_addr),
                  $use_device_ptr, type($use_device_ptr)) attr-dict"
        directives [BOUND_REGION]
        verify check_data
    }

    /// Puts variables on a device.
    TargetEnterData<'a> = "omp.target_enter_data",
    /// Takes variables off a device.
    TargetExitData<'a> = "omp.target_exit_data",
    /// Copies variables between the host and a device.
    TargetUpdate<'a> = "omp.target_update" {
        operands { depend[*]: PointerLike, device[?]: AnyInteger, condition[?]: I1, mapped[*]: PointerLike }
        attrs { depend_kinds: Option<Depends>, nowait: Unit }
        format "oilist(`depend` `(` custom<Depend>($depend, type($depend), $depend_kinds) `)`
                  | `device` `(` $device `:` type($device) `)` | `if` `(` $condition `)`
                  | `map_entries` `(` $mapped `:` type($mapped) `)` | `nowait` $nowait) attr-dict"
        directives [DEPEND]
        verify check_transfer
    }

    /// Says how a variable gets to a device and back. On the host it gives the variable.
    MapInfo<'a> = "omp.map.info" {
        operands { variable: PointerLike, pointer[?]: PointerLike, members[*]: PointerLike, bounds[*]: Bounds }
        attrs {
            ty as "var_type": Type,
            flags as "map_type": MapFlags,
            capture as "map_capture_type": Is<Capture>,
            members_index: Option<&'a [Attr]>,
            mapper as "mapper_id": Option<SymbolName>,
            name: Option<Name>,
            partial_map: bool = false,
        }
        results { result: PointerLike }
        format "`var_ptr` `(` $variable `:` type($variable) `,` $ty `)` `map_clauses` `(` custom<MapKinds>($flags) `)`
                `capture` `` $capture
                oilist(`var_ptr_ptr` `(` $pointer `:` type($pointer) `)` | `mapper` `(` $mapper `)`
                  | `members` `(` $members `:` custom<Positions>($members_index) `:` type($members) `)`
                  | `bounds` `(` custom<Bounds>($bounds, type($bounds)) `)`) `->` type($result) attr-dict"
        directives [MAP_KINDS, POSITIONS, BOUNDS]
    }

    /// The part of one dimension of an array that is mapped.
    MapBounds = "omp.map.bounds" {
        operands { lower[?]: IntLike, upper[?]: IntLike, extent[?]: IntLike, stride[?]: IntLike, start[?]: IntLike }
        attrs { stride_in_bytes: bool = false }
        results { result: Bounds }
        traits [Pure]
        format "oilist(`lower_bound` `(` $lower `:` type($lower) `)` | `upper_bound` `(` $upper `:` type($upper) `)`
                  | `extent` `(` $extent `:` type($extent) `)` | `stride` `(` $stride `:` type($stride) `)`
                  | `start_idx` `(` $start `:` type($start) `)`) `` custom<ImpliedType>(type($result)) attr-dict"
        directives [IMPLIED_TYPE]
        verify has_an_end
    }

    /// Says how to map the parts of a type.
    DeclareMapper = "omp.declare_mapper" {
        attrs { sym_name: Name, ty as "type": Type }
        regions { body }
        traits [Isolated, Symbol, SingleBlock]
        format "custom<Symbol>($sym_name) `:` $ty $body attr-dict"
        verify check_mapper
    }

    /// Ends an `omp.declare_mapper`, with the parts that are mapped.
    MapperInfo<'a> = "omp.declare_mapper.info" {
        operands { mapped[*]: PointerLike }
        traits [Terminator]
        parents ["omp.declare_mapper"]
        format "oilist(`map_entries` `(` $mapped `:` type($mapped) `)`) attr-dict"
    }
}

/// The words of `map_clauses`, in the order in which they are printed.
const KINDS: [(&str, &[MapFlags]); 21] = [
    ("always", &[MapFlags::ALWAYS]),
    ("implicit", &[MapFlags::IMPLICIT]),
    ("ompx_hold", &[MapFlags::OMPX_HOLD]),
    ("close", &[MapFlags::CLOSE]),
    ("present", &[MapFlags::PRESENT]),
    ("tofrom", &[MapFlags::TO, MapFlags::FROM]),
    ("from", &[MapFlags::FROM]),
    ("to", &[MapFlags::TO]),
    ("delete", &[MapFlags::DELETE]),
    ("return_param", &[MapFlags::RETURN_PARAM]),
    ("storage", &[MapFlags::STORAGE]),
    ("private", &[MapFlags::PRIVATE]),
    ("literal", &[MapFlags::LITERAL]),
    ("attach", &[MapFlags::ATTACH]),
    ("attach_always", &[MapFlags::ATTACH_ALWAYS]),
    ("attach_none", &[MapFlags::ATTACH_NONE]),
    ("attach_auto", &[MapFlags::ATTACH_AUTO]),
    ("ref_ptr", &[MapFlags::REF_PTR]),
    ("ref_ptee", &[MapFlags::REF_PTEE]),
    ("ref_ptr_ptee", &[MapFlags::REF_PTR_PTEE]),
    ("is_device_ptr", &[MapFlags::IS_DEVICE_PTR]),
];

fn union(flags: &[MapFlags]) -> MapFlags {
    flags.iter().fold(MapFlags::NONE, |all, &flag| all | flag)
}

/// `always, tofrom`
static MAP_KINDS: Directive = Directive {
    name: "MapKinds",
    parse: |p, parsed, slots| {
        let mut all = MapFlags::NONE;
        p.separated(|p| {
            if !p.eat_keyword("none") && !p.eat_keyword("exit_release_or_enter_alloc") {
                let kind = KINDS.iter().find(|kind| p.eat_keyword(kind.0));
                all = all | union(kind.ok_or_else(|| p.expected("a kind of mapping, such as `tofrom`"))?.1);
            }
            Ok(())
        })?;
        parsed.set_attr(slots[0], Some(all.intern(p.ctx)));
        Ok(())
    },
    print: |p, _| {
        let (all, mut printed) = (p.op().view::<MapInfo>().flags, MapFlags::NONE);
        for (word, flags) in KINDS.map(|(word, flags)| (word, union(flags))) {
            if all.contains(flags) && !printed.contains(flags) {
                p.text(if printed == MapFlags::NONE { "" } else { ", " }).text(word);
                printed = printed | flags;
            }
        }
        p.text(if all == MapFlags::NONE { "none" } else { "" });
    },
};

/// `[0, 1], [2]`
static POSITIONS: Directive = Directive {
    name: "Positions",
    parse: |p, parsed, slots| {
        let (ctx, mut all) = (p.ctx, Vec::new());
        p.separated(|p| {
            let one: Vec<_> = p.list("[", "]", |p| p.integer::<i64>().map(|index| ctx.int(Type::I64, index)))?;
            all.push(ctx.array(&one));
            Ok(())
        })?;
        parsed.set_attr(slots[0], Some(ctx.array(&all)));
        Ok(())
    },
    print: |p, slots| _ = p.separated(items(p.ctx, p.slot_attr(slots[0])), |p, &position| _ = p.attr(position)),
};

/// `%a, %b`, whose type goes without saying.
static BOUNDS: Directive = Directive {
    name: "Bounds",
    parse: |p, parsed, slots| {
        let uses: Uses = p.operands()?.into_iter().collect();
        parsed.set_uses(slots[0], &uses);
        parsed.set_types(slots[1], &vec![BoundsHandle {}.intern(p.ctx); uses.len()]);
        Ok(())
    },
    print: |p, slots| _ = p.values(p.slot_values(slots[0])),
};

static IMPLIED_TYPE: Directive = Directive {
    name: "ImpliedType",
    parse: |p, parsed, slots| {
        parsed.set_types(slots[0], &[BoundsHandle {}.intern(p.ctx)]);
        Ok(())
    },
    print: |_, _| {},
};

fn check_mapper(cx: &Verifier, op: DeclareMapper) -> Result<()> {
    let ends_well = cx.op.terminator_of(op.body).is_some_and(OpRef::is::<MapperInfo>);
    ensure!(ends_well, "the region must end with an `omp.declare_mapper.info`");
    Ok(())
}

fn has_an_end(_: &Verifier, op: MapBounds) -> Result<()> {
    ensure!(op.extent.or(op.upper).is_some(), "there must be an `extent` or an `upper_bound`");
    Ok(())
}

/// `senseless` are the kinds of mapping that the op cannot take.
fn check_mapped(cx: &Verifier, entries: &[Value], senseless: &[MapFlags]) -> Result<()> {
    for &entry in entries {
        let Some(MapInfo { flags, .. }) = cx.op.definition_of(entry).and_then(OpRef::get) else {
            bail!("each of the `map_entries` must come from an `omp.map.info`");
        };
        let is_wrong = |kind: &[MapFlags]| matches!(kind, &[only] if flags.contains(only) && senseless.contains(&only));
        if let Some((word, _)) = KINDS.iter().find(|kind| is_wrong(kind.1)) {
            bail!("this op cannot map a variable with `{word}`");
        }
        let has_one_way = flags.contains(MapFlags::TO) != flags.contains(MapFlags::FROM);
        ensure!(has_one_way || !cx.op.is::<TargetUpdate>(), "each variable must be mapped either `to` or `from`");
    }
    Ok(())
}

fn check_target(cx: &Verifier, op: Target) -> Result<()> {
    check_pairing("depend", op.depend, "kinds", items(cx.ctx, op.depend_kinds).len())?;
    check_pairing("private", op.private, "indices of maps", op.private_maps.map_or(op.private.len(), <[_]>::len))?;
    check_mapped(cx, op.map_entries, &[MapFlags::DELETE])?;
    check_clauses(cx, ())
}

fn check_data(cx: &Verifier, op: TargetData) -> Result<()> {
    let lists = [op.mapped, op.use_device_addr, op.use_device_ptr];
    ensure!(lists.iter().any(|list| !list.is_empty()), "there must be at least one variable");
    check_mapped(cx, op.mapped, &[MapFlags::DELETE])?;
    check_bindings(cx)
}

fn check_transfer(cx: &Verifier, op: TargetUpdate) -> Result<()> {
    check_pairing("depend", op.depend, "kinds", items(cx.ctx, op.depend_kinds).len())?;
    let senseless: &[_] = match cx.op {
        own if own.is::<TargetEnterData>() => &[MapFlags::FROM, MapFlags::DELETE],
        own if own.is::<TargetExitData>() => &[MapFlags::TO],
        _ => &[MapFlags::DELETE, MapFlags::ALWAYS, MapFlags::CLOSE, MapFlags::IMPLICIT],
    };
    check_mapped(cx, op.mapped, senseless)
}

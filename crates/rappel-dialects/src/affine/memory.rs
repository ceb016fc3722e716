//! Loads, stores and prefetches.

use rappel_core::prelude::*;

use super::inputs::{check_count, check_roles};

ops! {
    /// Reads the element of a memref at the results of a map.
    Load<'a> = "affine.load" {
        operands { memref: RankedMemRef, inputs[*]: Index }
        attrs { map: AffineMap<'a> }
        results { result: ElementOf(memref) }
        effects [Read(memref)]
        format "$memref `` custom<Subscripts>($inputs, $map) attr-dict `:` type($memref)"
        directives [SUBSCRIPTS]
        verify check_load
    }

    /// Writes the element of a memref at the results of a map.
    Store<'a> = "affine.store" {
        operands { value: ElementOf(memref), memref: RankedMemRef, inputs[*]: Index }
        attrs { map: AffineMap<'a> }
        effects [Write(memref)]
        format "$value `,` $memref `` custom<Subscripts>($inputs, $map) attr-dict `:` type($memref)"
        directives [SUBSCRIPTS]
        verify check_store
    }

    /// Reads a slice of a memref as a vector.
    VectorLoad<'a> = "affine.vector_load" {
        operands { memref: RankedMemRef, inputs[*]: Index }
        attrs { map: AffineMap<'a> }
        results { result: AnyVector }
        effects [Read(memref)]
        format "$memref `` custom<Subscripts>($inputs, $map) attr-dict `:` type($memref) `,` type($result)"
        directives [SUBSCRIPTS]
        verify check_vector_load
    }

    /// Writes a vector to a slice of a memref.
    VectorStore<'a> = "affine.vector_store" {
        operands { value: AnyVector, memref: RankedMemRef, inputs[*]: Index }
        attrs { map: AffineMap<'a> }
        effects [Write(memref)]
        format "$value `,` $memref `` custom<Subscripts>($inputs, $map) attr-dict `:` type($memref) `,` type($value)"
        directives [SUBSCRIPTS]
        verify check_vector_store
    }

    /// Hints that an element will be used soon. A `locality` of 3 asks most strongly to keep it in the cache.
    Prefetch<'a> = "affine.prefetch" {
        operands { memref: RankedMemRef, inputs[*]: Index }
        attrs {
            is_write as "isWrite": bool,
            locality as "localityHint": i32,
            is_data_cache as "isDataCache": bool,
            map: AffineMap<'a>,
        }
        format "$memref `` custom<Subscripts>($inputs, $map) `,` custom<Access>($is_write) `,`
                `locality` `<` $locality `>` `,` custom<Cache>($is_data_cache) attr-dict `:` type($memref)"
        directives [SUBSCRIPTS, ACCESS, CACHE_KIND]
        verify check_prefetch
    }
}

/// `[%i + 1, symbol(%n)]`
static SUBSCRIPTS: Directive = Directive {
    name: "Subscripts",
    parse: |p, parsed, slots| {
        let (map, uses) = p.affine_map_of_values("[", "]")?;
        parsed.set_uses(slots[0], &uses);
        parsed.set_attr(slots[1], Some(map));
        Ok(())
    },
    print: |p, slots| {
        let map = p.slot_attr(slots[1]).and_then(|map| map.as_affine_map(p.ctx)).unwrap_or_default();
        let inputs = p.slot_values(slots[0]);
        p.text("[").affine_map_of_values(map, inputs).text("]");
    },
};

static ACCESS: Directive = Directive {
    name: "Access",
    parse: |p, parsed, slots| parse_choice(p, "write", "read").map(|attr| parsed.set_attr(slots[0], Some(attr))),
    print: |p, _| _ = p.text(if p.op().view::<Prefetch>().is_write { "write" } else { "read" }),
};

static CACHE_KIND: Directive = Directive {
    name: "Cache",
    parse: |p, parsed, slots| parse_choice(p, "data", "instr").map(|attr| parsed.set_attr(slots[0], Some(attr))),
    print: |p, _| _ = p.text(if p.op().view::<Prefetch>().is_data_cache { "data" } else { "instr" }),
};

fn parse_choice(p: &mut Parser, yes: &str, no: &str) -> Result<Attr> {
    match [yes, no].into_iter().find(|word| p.eat_keyword(word)) {
        Some(word) => Ok((word == yes).into()),
        None => Err(p.expected(format_args!("`{yes}` or `{no}`"))),
    }
}

fn check_subscripts(cx: &Verifier, memref: Value, map: AffineMap, inputs: &[Value]) -> Result<()> {
    let (rank, found) = (cx.ty(memref).shape(cx.ctx).map_or(0, <[i64]>::len), map.results.len());
    ensure!(found == rank, "the memref has {rank} dimensions, but there are {found} subscripts");
    check_count(map.input_count(), inputs)
}

fn check_load(cx: &Verifier, op: Load) -> Result<()> {
    check_subscripts(cx, op.memref, op.map, op.inputs)?;
    check_roles(cx, op.map.dims as usize, op.inputs)
}

fn check_store(cx: &Verifier, Store { memref, inputs, map, .. }: Store) -> Result<()> {
    check_load(cx, Load { memref, inputs, map })
}

fn check_vector(cx: &Verifier, memref: Value, vector: Type) -> Result<()> {
    let (ctx, element) = (cx.ctx, cx.ty(memref).element_or_self(cx.ctx));
    ensure!(vector.shape(ctx) != Some(&[]), "the vector must have at least one dimension");
    ensure!(vector.element(ctx) == Some(element), "the vector must hold the memref's elements, `{}`", cx.show(element));
    Ok(())
}

fn check_vector_load(cx: &Verifier, VectorLoad { memref, inputs, map }: VectorLoad) -> Result<()> {
    check_vector(cx, memref, cx.result_type())?;
    check_load(cx, Load { memref, inputs, map })
}

fn check_vector_store(cx: &Verifier, VectorStore { value, memref, inputs, map }: VectorStore) -> Result<()> {
    check_vector(cx, memref, cx.ty(value))?;
    check_load(cx, Load { memref, inputs, map })
}

fn check_prefetch(cx: &Verifier, op: Prefetch) -> Result<()> {
    ensure!((0..=3).contains(&op.locality), "the locality must be from 0 to 3, not {}", op.locality);
    check_subscripts(cx, op.memref, op.map, op.inputs)?;
    check_roles(cx, op.inputs.len(), op.inputs)
}

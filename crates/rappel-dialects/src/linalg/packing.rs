//! `linalg.pack` and `linalg.unpack`, which go between a tensor and its tiles.

use rappel_core::prelude::*;

use super::rules::{check_compatible, check_dimensions, has_static_tensors};
use super::{element_of, shape_of};
use crate::build::stated_int;
use crate::index_list::{self, DYNAMIC_INDEX_LIST, Mixed};

const IN_ORDER: &[i64] = &[];

ops! {
    /// Cuts some dimensions into tiles. The result's first dimensions pick a tile, in the order of `outer_dims_perm`,
    /// and its last ones are those of a tile. A tile that reaches past the source is filled with the padding value.
    Pack<'a> = "linalg.pack" {
        operands { source: RankedTensor, dest: RankedTensor, padding_value[?]: Any, inner_tiles[*]: Index }
        attrs { outer_dims_perm: &'a [i64] where absent(IN_ORDER), inner_dims_pos: &'a [i64], static_inner_tiles: &'a [i64] }
        results { result: SameAs(dest) }
        effects [Read(source), Write(dest)]
        speculatable if has_static_tensors
        aliases { result: Updates(dest) }
        format "$source (`padding_value` `(` $padding_value^ `:` type($padding_value) `)`)?
                (`outer_dims_perm` `=` $outer_dims_perm^)? `inner_dims_pos` `=` $inner_dims_pos
                `inner_tiles` `=` custom<DynamicIndexList>($inner_tiles, $static_inner_tiles)
                `into` $dest attr-dict `:` type($source) `->` type($dest)"
        directives [DYNAMIC_INDEX_LIST]
        result_name name_result
        verify check_packing
    }

    /// Undoes `linalg.pack`, and drops the padding.
    Unpack<'a> = "linalg.unpack" {
        operands { source: RankedTensor, dest: RankedTensor, inner_tiles[*]: Index }
        attrs { outer_dims_perm: &'a [i64] where absent(IN_ORDER), inner_dims_pos: &'a [i64], static_inner_tiles: &'a [i64] }
        results { result: SameAs(dest) }
        effects [Read(source), Write(dest)]
        speculatable if has_static_tensors
        aliases { result: Updates(dest) }
        format "$source (`outer_dims_perm` `=` $outer_dims_perm^)? `inner_dims_pos` `=` $inner_dims_pos
                `inner_tiles` `=` custom<DynamicIndexList>($inner_tiles, $static_inner_tiles)
                `into` $dest attr-dict `:` type($source) `->` type($dest)"
        directives [DYNAMIC_INDEX_LIST]
        result_name name_result
        verify check_packing
    }
}

/// What `linalg.pack` and `linalg.unpack` have in common.
#[derive(Clone, PartialEq)]
pub struct Packing {
    /// The tensor that has no tiles.
    pub plain: Value,
    /// The one that has.
    pub tiled: Value,
    /// What a `linalg.pack` fills the last tiles with.
    pub padding: Option<Value>,
    /// For each of the tiled tensor's first dimensions, the plain one's that it belongs to.
    pub outer: SmallVec<[i64; 8]>,
    /// The same for its last dimensions, which are a tile's.
    pub inner: SmallVec<[i64; 8]>,
    /// A tile's sizes.
    pub tiles: SmallVec<[Mixed; 4]>,
}

impl Packing {
    /// `None` for any other op.
    pub fn of(op: OpRef) -> Option<Self> {
        let (plain, tiled, padding, outer, inner, numbers, values) = if let Some(op) = op.get::<Pack>() {
            let Pack { source, dest, padding_value, outer_dims_perm, inner_dims_pos, .. } = op;
            (source, dest, padding_value, outer_dims_perm, inner_dims_pos, op.static_inner_tiles, op.inner_tiles)
        } else {
            let op = op.get::<Unpack>()?;
            (op.dest, op.source, None, op.outer_dims_perm, op.inner_dims_pos, op.static_inner_tiles, op.inner_tiles)
        };
        let rank = shape_of(op.ctx, op.body.ty(plain)).len() as i64;
        let outer = if outer.is_empty() { (0..rank).collect() } else { outer.into() };
        Some(Self {
            plain,
            tiled,
            padding,
            outer,
            inner: inner.into(),
            tiles: index_list::entries(numbers, values).collect(),
        })
    }

    /// For each dimension of the plain tensor, which of a tile's belongs to it, if it is tiled.
    pub fn tile_axes(&self) -> SmallVec<[Option<usize>; 8]> {
        let mut axes = smallvec![None; self.outer.len()];
        for (axis, &dimension) in self.inner.iter().enumerate() {
            axes[dimension as usize] = Some(axis);
        }
        axes
    }
}

fn name_result(op: OpRef, _: usize) -> Option<String> {
    op.def().name.strip_prefix("linalg.").map(String::from)
}

fn check_packing(cx: &Verifier, (): ()) -> Result<()> {
    let (ctx, parts) = (cx.ctx, cx.op.parts());
    let Some(op) = Packing::of(cx.op) else { return Ok(()) };
    let numbers = cx.op.attr("static_inner_tiles").and_then(|tiles| tiles.as_i64_array(ctx)).unwrap_or_default();
    index_list::check("tile sizes", numbers, parts.operand_group(parts.def.operands.len() - 1))?;
    let [plain, tiled] = [op.plain, op.tiled].map(|value| shape_of(ctx, cx.ty(value)));
    let (rank, tile_rank) = (plain.len(), op.inner.len());
    let known = |&tile: &Mixed| match tile {
        Mixed::Static(size) => Some(size),
        Mixed::Dynamic(value) => stated_int(cx.ctx, cx.body, value),
    };
    let is_valid = |tile: &Mixed| known(tile) != Some(0) && !matches!(tile, Mixed::Static(..0));
    ensure!(op.tiles.iter().all(is_valid), "a tile's sizes must be positive");
    check_dimensions("inner_dims_pos", &op.inner, rank)?;
    check_dimensions("outer_dims_perm", &op.outer, rank)?;
    ensure!(op.outer.len() == rank, "`outer_dims_perm` must have all {rank} dimensions, or none");
    ensure!(op.tiles.len() == tile_rank, "{tile_rank} dimensions are tiled, but there are {} sizes", op.tiles.len());
    let mut counts = SmallVec::<[i64; 8]>::from(plain);
    for (&dimension, &tile) in op.inner.iter().zip(numbers) {
        let count = &mut counts[dimension as usize];
        *count = if [*count, tile].contains(&DYNAMIC) { DYNAMIC } else { (*count as u64).div_ceil(tile as u64) as i64 };
    }
    let wanted: SmallVec<[i64; 8]> =
        op.outer.iter().map(|&at| counts[at as usize]).chain(numbers.iter().copied()).collect();
    check_compatible(cx, "the tiled tensor", cx.ty(op.tiled), &wanted)?;
    ensure!(tiled[rank..] == *numbers, "the last sizes of `{}` must be those of a tile", cx.show(cx.ty(op.tiled)));
    if let Some(padding) = op.padding {
        let (ty, element) = (cx.ty(padding), element_of(ctx, cx.ty(op.plain)));
        ensure!(ty == element, "the padding is `{}`, but the source holds `{}`", cx.show(ty), cx.show(element));
    } else if cx.op.is::<Pack>() {
        let axes = op.tile_axes();
        for (&dimension, &count) in op.outer.iter().zip(tiled) {
            let Some(tile) = axes[dimension as usize] else { continue };
            let (size, divisor) = (plain[dimension as usize], known(&op.tiles[tile]).unwrap_or(count));
            let is_even = size == DYNAMIC || divisor <= 0 || size % divisor == 0;
            ensure!(is_even, "dimension {dimension} is not a whole number of tiles, so a `padding_value` is needed");
        }
    }
    Ok(())
}

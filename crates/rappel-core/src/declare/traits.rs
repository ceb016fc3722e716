//! Facts about an op, a type or an attribute that generic code acts on.

/// A fact about an op, a type or an attribute, for the `traits` clause of its declaration.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Trait {
    /// Must end its block.
    Terminator,
    /// A terminator that is never reached, or that leaves the function by unwinding.
    DeadEnd,
    /// Short for `effects []` and `speculatable`: it may be dropped if unused, merged with its equal, and moved.
    Pure,
    /// Short for `effects [Read, Allocate]`: it may be dropped if unused, but neither merged nor moved.
    Droppable,
    /// Has the effects of the ops in its regions, and no others but those that it lists.
    RecursiveEffects,
    Commutative,
    /// Gives its first attribute as its one result.
    ConstantLike,
    /// Acts on each element of vectors or tensors, which must all have one shape.
    Elementwise,
    /// Keeps `operandSegmentSizes`. Implied by two or more operand groups of varying size.
    Segmented,
    /// The operand groups of varying size all have the same size, so there is no `operandSegmentSizes`.
    SameVariadicSize,
    /// Its regions use no value from outside.
    Isolated,
    /// Each region has at most one block.
    SingleBlock,
    NoTerminator,
    NoRegionArguments,
    /// Within its regions, a use may come before its definition.
    Graph,
    /// Is named by `sym_name`.
    Symbol,
    SymbolTable,
    /// A module op with one block. Alone in a file, it is the root, and is not put in a `builtin.module`.
    Root,
    /// Has `function_type`, `arg_attrs`, `res_attrs` and one region, which is empty in a declaration.
    Function,
    /// Speaks of the very function that it is in, which therefore is never inlined.
    BoundToFunction,
    /// Values at the top of its regions are valid affine symbols.
    AffineScope,
    /// Stack allocations in its regions end with it.
    AllocationScope,
    /// An attribute whose last parameter is its type, spelled after a colon.
    Typed,
    /// A type that a vector may hold.
    VectorElement,
    /// A type that a memref may hold.
    MemRefElement,
}

/// A set of [`Trait`]s.
#[derive(Clone, Copy, Default)]
pub struct Traits(u32);

impl Traits {
    /// The set of these.
    pub const fn of(mut traits: &[Trait]) -> Self {
        let mut bits = 0;
        while let [first, rest @ ..] = traits {
            (bits, traits) = (bits | 1 << *first as u32, rest);
        }
        Self(bits)
    }

    /// Whether the set has it.
    #[inline]
    pub const fn has(self, wanted: Trait) -> bool {
        self.0 & 1 << wanted as u32 != 0
    }
}

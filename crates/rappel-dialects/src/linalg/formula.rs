//! The notation in which a named op gives its loops and maps, such as `mnk: mk, kn -> mn`.
//!
//! Before the colon is a letter for each loop, outermost first. After it are the indices of each input and of the
//! output, where `()` is a scalar. A loop that the output lacks is a reduction. If both `h` and `H` are loops, `H` is
//! the place within a window, and the first input's `h` stands for `h * stride + H * dilation`.

use rappel_core::prelude::*;

use super::{IteratorType, Iterators, Maps};

#[derive(Clone, Copy)]
pub(super) struct Formula(pub &'static str);

impl Formula {
    fn loops(self) -> &'static [u8] {
        self.0.split(':').next().unwrap_or_default().as_bytes()
    }

    fn operands(self) -> impl DoubleEndedIterator<Item = &'static [u8]> {
        let words = self.0.as_bytes()[self.loops().len()..].split(|byte| b": ,->".contains(byte));
        words.filter(|word| !word.is_empty()).map(|word| if word == b"()" { &[][..] } else { word })
    }

    pub fn operand_count(self) -> usize {
        self.operands().count()
    }

    /// How many dimensions a window has.
    pub fn window_rank(self) -> usize {
        self.loops().iter().filter(|letter| letter.is_ascii_uppercase()).count()
    }

    pub fn iterators(self) -> Iterators {
        let output = self.operands().next_back().unwrap_or_default();
        let kind = |letter| if output.contains(letter) { IteratorType::Parallel } else { IteratorType::Reduction };
        self.loops().iter().map(kind).collect()
    }

    /// `steps` gives the stride and the dilation of a window's dimension.
    pub fn maps(self, ctx: &Context, steps: impl Fn(usize) -> [i64; 2]) -> Maps {
        let loops = self.loops();
        let counter =
            |letter| ctx.expr(ExprKind::Dim(loops.iter().take_while(|&&other| other != letter).count() as u32));
        let slide = |letter: u8| {
            let tap = letter.to_ascii_uppercase();
            let axis = loops.iter().filter(|other| other.is_ascii_uppercase()).position(|&other| other == tap)?;
            let [stride, dilation] = steps(axis);
            let scaled = |letter, by| counter(letter).with_constant(ctx, AffineOperator::Mul, by);
            Some(scaled(letter, stride).combine(ctx, AffineOperator::Add, scaled(tap, dilation)))
        };
        let map = |(position, letters): (usize, &[u8])| {
            let index = |&letter: &u8| (position == 0).then(|| slide(letter)).flatten().unwrap_or(counter(letter));
            let results: SmallVec<[Expr; 8]> = letters.iter().map(index).collect();
            AffineMap { dims: loops.len() as u32, symbols: 0, results: &results }.intern(ctx)
        };
        self.operands().enumerate().map(map).collect()
    }

    /// The maps of an op that has no window.
    pub fn plain_maps(self, ctx: &Context) -> Maps {
        self.maps(ctx, |_| [1, 1])
    }
}

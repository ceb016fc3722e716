//! Random numbers. A seed gives the sequence that it gives with MLIR's runtime on Linux.

use alloc::boxed::Box;
use alloc::vec::Vec;

use crate::descriptor::MemRef;
use crate::twister::Twister;

/// How many values one draw can have.
const SPAN: u64 = 1 << 32;

exported! {
    fn rtdrand(generator: Box<Twister>) { drop(generator) }
    /// Only the low 32 bits of the seed count.
    fn rtsrand(seed: u64) -> Box<Twister> { Box::new(Twister::new(seed as u32)) }
}

exported_by_index! {
    /// The result may be `most` itself.
    fn rtrand(generator: &mut Twister, most: Count) -> u64 { up_to(generator, most.into()) }

    /// Fills the memref with a permutation of its indices.
    fn _mlir_ciface_shuffle(memref: *const Ranked<u64>, generator: &mut Twister) {
        let memref = MemRef::ranked(1, memref);
        for (index, value) in (0..).zip(permutation(generator, memref.sizes[0] as u64)) {
            memref.row(index).first().write(value);
        }
    }
}

fn up_to(generator: &mut Twister, most: u64) -> u64 {
    loop {
        let drawn = if most < SPAN {
            // Lemire's method: scale, and reject the few draws that would make some results likelier.
            let product = u64::from(generator.draw()) * (most + 1);
            (product % SPAN >= SPAN % (most + 1)).then_some(product / SPAN)
        } else {
            Some(up_to(generator, most / SPAN) * SPAN + u64::from(generator.draw())).filter(|&wide| wide <= most)
        };
        if let Some(drawn) = drawn {
            return drawn;
        }
    }
}

/// Fisher and Yates's shuffle. Where one draw has room for two choices, it makes both.
fn permutation(generator: &mut Twister, size: u64) -> Vec<u64> {
    let (mut values, mut next) = (Vec::from_iter(0..size), 1);
    while next < size {
        let is_pair = size < 1 << 16 && (size - next).is_multiple_of(2);
        let second_choices = if is_pair { next + 2 } else { 1 };
        let drawn = up_to(generator, (next + 1) * second_choices - 1);
        values.swap(next as usize, (drawn / second_choices) as usize);
        if is_pair {
            values.swap(next as usize + 1, (drawn % second_choices) as usize);
        }
        next += 1 + u64::from(is_pair);
    }
    values
}

//! Making one nest of two, where the second reads what the first stores, each element just when it is made.

use crate::kernels::form::{Form, each};
use crate::kernels::nest::{Kind, Loop, MOST_LOOPS, Nest};
use crate::kernels::view::take_common;

/// Past this many nodes or stores, registers run out, and fusing would not take linear time.
const LARGEST: usize = 128;

const MISMATCH: &str = "this op reads its result more than once, in part, or with padding";

/// The producer's stores stay. An error says why the two are kept apart.
pub fn merge(producer: &Nest, consumer: &Nest, buffer: usize) -> Result<Nest, &'static str> {
    let store = producer.store_to(buffer).ok_or(MISMATCH)?;
    let load = consumer.loads().find(|place| place.buffer == buffer).ok_or(MISMATCH)?;
    let (read, has_sum) = (load.index.loops(), producer.reductions() != 0);
    if producer.nodes.len() + consumer.nodes.len() > LARGEST || producer.stores.len() + consumer.stores.len() > LARGEST
    {
        return Err("together they would be too long");
    } else if has_sum && (consumer.reductions() != 0 || store.is_inner) {
        return Err("its reduction must end first");
    } else if read != consumer.all_loops() && read != consumer.parallels() {
        return Err(MISMATCH);
    }
    let is_inner = read & consumer.reductions() != 0;
    if is_inner && !consumer.may_reorder() {
        return Err("this op's reduction must keep its order, and would slow it down");
    }
    let made = producer.dense_order(&store.place.index).ok_or(MISMATCH)?;
    let taken = consumer.dense_order(&load.index).ok_or(MISMATCH)?;
    let digits = Digits::of([(producer, &made), (consumer, &taken)]).ok_or("their shapes do not divide one another")?;
    // The loops keep the order of the nest that has the reduction.
    let (loops, [mine, theirs]) = digits.loops([producer, consumer], usize::from(!has_sum));
    if loops.len() > MOST_LOOPS {
        return Err("together they would have too many loops");
    }
    join(producer.over(loops.clone(), &mine), consumer.over(loops, &theirs), is_inner)
}

/// For two nests with the same loops. `is_inner` tells whether the first one runs within the second one's reduction.
fn join(mut merged: Nest, mut consumer: Nest, is_inner: bool) -> Result<Nest, &'static str> {
    merged.stores.iter_mut().for_each(|store| store.is_inner |= is_inner);
    let mut ids = Vec::with_capacity(consumer.nodes.len());
    for mut node in std::mem::take(&mut consumer.nodes) {
        let stored = node.place().and_then(|at| merged.store_to(at.buffer));
        node.operands.iter_mut().for_each(|operand| *operand = ids[*operand]);
        ids.push(match (stored, &node.kind) {
            (Some(store), Kind::Load(place)) if store.place == *place && (is_inner || !store.is_inner) => store.value,
            (Some(_), _) => return Err(MISMATCH),
            (None, _) => merged.add(node),
        });
    }
    merged.adopt_ends(consumer, &ids);
    Ok(merged)
}

/// The coarsest way to count through a buffer that the loops of two nests are both made of.
struct Digits {
    /// Each one's size, and the loop of each nest that it belongs to, from the outermost.
    digits: Vec<(Form, [usize; 2])>,
}

impl Digits {
    /// Each nest comes with the loops that run through the buffer, from the outermost.
    fn of(sides: [(&Nest, &Vec<usize>); 2]) -> Option<Self> {
        let [mut a, mut b] =
            sides.map(|(nest, order)| order.iter().map(|&of| (of, nest.loops[of].size.clone())).collect::<Vec<_>>());
        let mut digits = Vec::new();
        while let (Some((mine, left)), Some((theirs, right))) = (a.last_mut(), b.last_mut()) {
            digits.insert(0, (take_common(left, right)?, [*mine, *theirs]));
            a.pop_if(|(_, size)| size.is(1));
            b.pop_if(|(_, size)| size.is(1));
        }
        (a.is_empty() && b.is_empty()).then_some(Self { digits })
    }

    /// The loops of both, in the order of the nest `leader`, and each nest's counters in terms of those.
    fn loops(&self, nests: [&Nest; 2], leader: usize) -> (Vec<Loop>, [Vec<Form>; 2]) {
        let (mut loops, mut places) = (Vec::new(), vec![0; self.digits.len()]);
        let mut counters = nests.map(|nest| vec![Form::default(); nest.loops.len()]);
        for of in each(nests[leader].all_loops()) {
            let Loop { size, is_reduction } = nests[leader].loops[of].clone();
            if self.digits.iter().all(|(_, owners)| owners[leader] != of) {
                counters[leader][of] = Form::counter(loops.len());
                loops.push(Loop { size, is_reduction });
            }
            for (place, (size, _)) in
                places.iter_mut().zip(&self.digits).filter(|(_, (_, owners))| owners[leader] == of)
            {
                *place = loops.len();
                loops.push(Loop { size: size.clone(), is_reduction });
            }
        }
        for (&place, (size, owners)) in places.iter().zip(&self.digits) {
            for (counters, &of) in counters.iter_mut().zip(owners) {
                counters[of] = &(&counters[of] * size) + &Form::counter(place);
            }
        }
        (loops, counters)
    }
}

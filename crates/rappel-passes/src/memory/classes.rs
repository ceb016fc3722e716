//! Which buffers may be the same memory, and when each kind was last touched.

use rappel_core::prelude::*;

use super::families::Family;
use crate::Rewriter;
use crate::facts::allocates_result;

/// How many views are looked through to find an argument. One that lies deeper may be any memory.
const MOST_VIEWS: usize = 8;

/// What is known of the memory that a value refers to. Allocations are numbered.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Class {
    /// An allocation that is reached only through its own views, and by one thread.
    Private(usize),
    /// An allocation that unknown code may reach.
    Shared(usize),
    /// What the caller gave, which is none of the function's allocations.
    Argument,
    /// Anything but a private allocation.
    Unknown,
}

#[derive(Default)]
pub(super) struct Classes {
    pub allocations: Vec<Op>,
    views: HashMap<Value, Class>,
}

impl Classes {
    pub fn of(rw: &Rewriter) -> Self {
        let mut classes = Self::default();
        rw.body().walk(Body::ROOT, &mut |id| {
            let op = rw.at(id);
            let allocates = |access| allocates_result(op, access);
            if !op.def().has_no_effects() && op.result_types().len() == 1 && op.accesses().any(allocates) {
                classes.add(rw, op);
            }
        });
        classes
    }

    fn add(&mut self, rw: &Rewriter, maker: OpRef) {
        let (mut views, mut done, mut is_private) = (vec![maker.result(0)], 0, true);
        while let Some(&view) = views.get(done) {
            done += 1;
            for (user, position) in rw.users(view) {
                let (user, count) = (rw.at(user), views.len());
                let own = user.aliases().filter(|&(_, how, at)| how == Aliasing::ViewOf && at == position);
                views.extend(own.map(|(result, ..)| result));
                let is_named = views.len() > count || user.accesses().any(|access| access.on == Some(view));
                is_private = is_private
                    && is_named
                    && user.accesses().all(|access| access.on.is_some())
                    && user.operands().iter().filter(|&&operand| operand == view).count() == 1
                    && is_on_the_thread_of(maker, user);
            }
        }
        let class = if is_private { Class::Private } else { Class::Shared }(self.allocations.len());
        self.views.extend(views.into_iter().map(|view| (view, class)));
        self.allocations.push(maker.id);
    }

    pub fn class(&self, rw: &Rewriter, buffer: Value) -> Class {
        self.views.get(&buffer).copied().unwrap_or_else(|| {
            let (body, source) = (rw.body(), rw.viewed_through(buffer, MOST_VIEWS));
            let is_parameter = |function: OpRef| {
                function.has(Trait::Function) && body.defining_block(source) == body.entry(function.regions()[0])
            };
            let is_argument = rw.maker(source).is_none() && rw.op().holder_of(source).is_some_and(is_parameter);
            if is_argument { Class::Argument } else { Class::Unknown }
        })
    }
}

fn is_on_the_thread_of(maker: OpRef, user: OpRef) -> bool {
    let home = maker.parent().map(|parent| parent.id);
    let mut between = std::iter::successors(user.parent(), |op| op.parent()).take_while(|op| Some(op.id) != home);
    between.all(|op| op.runs().is_some_and(|runs| runs != Runs::Concurrently))
}

/// When memory was last read, or when it was last written.
#[derive(Default)]
pub(super) struct Clocks {
    allocations: HashMap<usize, Clock>,
    shared: Clock,
    arguments: Clock,
    unknown: Clock,
}

#[derive(Clone, Copy, Default)]
struct Clock {
    last: usize,
    family: Option<Family>,
    /// The last access that was not of that family.
    last_other: usize,
}

impl Clock {
    fn note(&mut self, family: Option<Family>, now: usize) {
        *self = Self { last_other: self.last_outside(family), last: now, family };
    }

    fn last_outside(&self, family: Option<Family>) -> usize {
        if family.is_some() && family == self.family { self.last_other } else { self.last }
    }
}

impl Clocks {
    pub fn note(&mut self, class: Class, family: Option<Family>, now: usize) {
        if let Class::Private(number) | Class::Shared(number) = class {
            self.allocations.entry(number).or_default().note(family, now);
        }
        match class {
            Class::Private(_) => {}
            Class::Shared(_) => self.shared.note(family, now),
            Class::Argument => self.arguments.note(family, now),
            Class::Unknown => self.unknown.note(family, now),
        }
    }

    /// The last access that may have touched memory of this class, other than those of the family.
    pub fn last(&self, class: Class, family: Family) -> usize {
        let last = |clock: &Clock| clock.last_outside(Some(family));
        let own = |number| self.allocations.get(&number).map_or(0, last);
        match class {
            Class::Private(number) => own(number),
            Class::Shared(number) => own(number).max(last(&self.unknown)),
            Class::Argument => last(&self.arguments).max(last(&self.unknown)),
            Class::Unknown => last(&self.arguments).max(last(&self.unknown)).max(last(&self.shared)),
        }
    }
}

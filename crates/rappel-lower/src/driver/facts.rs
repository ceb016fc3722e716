//! What a dialect's patterns work out once and share. The driver holds it by type, and knows nothing of it.

use std::any::Any;
use std::rc::Rc;

use super::Lowering;

#[derive(Default)]
pub(super) struct Facts(Vec<Rc<dyn Any>>);

impl Facts {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    fn get<T: 'static>(&self) -> Option<Rc<T>> {
        self.0.iter().find(|fact| fact.is::<T>())?.clone().downcast().ok()
    }

    fn add<T: 'static>(&mut self, fact: T) -> Rc<T> {
        let fact = Rc::new(fact);
        self.0.push(fact.clone());
        fact
    }
}

impl Lowering<'_> {
    /// The one `T` for the module, which `find` gives when this thread first asks. Use a type of your own.
    pub fn module_fact<T: 'static>(&mut self, find: impl FnOnce(&Self) -> T) -> Rc<T> {
        self.module_facts.get().unwrap_or_else(|| {
            let fact = find(self);
            self.module_facts.add(fact)
        })
    }

    /// As [`Lowering::module_fact`], for the function or the other item in hand.
    pub fn body_fact<T: 'static>(&mut self, find: impl FnOnce(&Self) -> T) -> Rc<T> {
        self.body_facts.get().unwrap_or_else(|| {
            let fact = find(self);
            self.body_facts.add(fact)
        })
    }
}

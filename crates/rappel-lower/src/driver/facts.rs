//! What a dialect's patterns work out once and share. The driver holds it by type, and knows nothing of it.

use std::any::Any;
use std::rc::Rc;

use super::Lowering;

type List = Vec<Rc<dyn Any>>;

#[derive(Default)]
pub(super) struct Facts {
    of_module: List,
    of_body: List,
}

impl Facts {
    pub fn forget_body(&mut self) {
        self.of_body.clear();
    }
}

fn fact<'a, T: 'static>(
    cx: &mut Lowering<'a>,
    list: impl Fn(&mut Facts) -> &mut List,
    find: impl FnOnce(&Lowering<'a>) -> T,
) -> Rc<T> {
    let known = list(&mut cx.facts).iter().find(|fact| fact.is::<T>()).and_then(|fact| fact.clone().downcast().ok());
    known.unwrap_or_else(|| {
        let found = Rc::new(find(cx));
        list(&mut cx.facts).push(found.clone());
        found
    })
}

impl Lowering<'_> {
    /// The one `T` for the module, which `find` gives when this thread first asks. Use a type of your own.
    pub fn module_fact<T: 'static>(&mut self, find: impl FnOnce(&Self) -> T) -> Rc<T> {
        fact(self, |facts| &mut facts.of_module, find)
    }

    /// As [`Lowering::module_fact`], for the function or the other item in hand.
    pub fn body_fact<T: 'static>(&mut self, find: impl FnOnce(&Self) -> T) -> Rc<T> {
        fact(self, |facts| &mut facts.of_body, find)
    }
}

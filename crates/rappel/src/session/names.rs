//! What each name in a session stands for.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use rappel_core::prelude::HashMap;

use super::host::Host;
use super::loaded::Loaded;
use super::{Buffer, lock};

#[derive(Clone)]
pub(super) enum Definition {
    Host(Arc<Host>),
    Data(Arc<Buffer>),
    Address(usize),
    /// A module, and the position among its symbols.
    Module(Arc<Loaded>, usize),
}

/// No definition is dropped under the lock, since that may run the user's code.
#[derive(Default)]
pub(super) struct Names {
    /// The last of each list counts.
    definitions: Mutex<HashMap<Box<str>, Vec<Definition>>>,
    pub libraries: Mutex<Vec<PathBuf>>,
}

impl Names {
    pub fn get(&self, name: &str) -> Option<Definition> {
        lock(&self.definitions).get(name)?.last().cloned()
    }

    /// The names that stand for bare addresses.
    pub fn addresses(&self) -> Vec<String> {
        let definitions = lock(&self.definitions);
        let bare = definitions.iter().filter(|(_, list)| matches!(list.last(), Some(Definition::Address(_))));
        bare.map(|(name, _)| name.to_string()).collect()
    }

    /// Takes the place of the host's earlier definition, and hides those of modules.
    pub fn define(&self, name: &str, definition: Definition) {
        let mut definitions = lock(&self.definitions);
        let list = definitions.entry(name.into()).or_default();
        let earlier = list.iter().position(|earlier| !matches!(earlier, Definition::Module(..)));
        let replaced = earlier.map(|position| list.remove(position));
        list.push(definition);
        drop(definitions);
        drop(replaced);
    }

    pub fn publish(&self, module: &Arc<Loaded>) {
        let mut definitions = lock(&self.definitions);
        for (position, name) in module.exports() {
            definitions.entry(name.into()).or_default().push(Definition::Module(module.clone(), position));
        }
    }

    /// Brings back what the module's definitions have hidden.
    pub fn withdraw(&self, module: &Arc<Loaded>) {
        let is_own = |entry: &Definition| matches!(entry, Definition::Module(owner, _) if Arc::ptr_eq(owner, module));
        let mut definitions = lock(&self.definitions);
        for (_, name) in module.exports() {
            let Some(list) = definitions.get_mut(name) else { continue };
            if let Some(position) = list.iter().rposition(is_own) {
                list.remove(position);
            }
            if list.is_empty() {
                definitions.remove(name);
            }
        }
    }
}

//! A table keyed by the kind of an op.

use super::OpDef;

/// Holds a `T` for some kinds of op. To look one up is to index a vector.
#[derive(Clone)]
pub struct OpTable<T> {
    rows: Vec<Option<T>>,
}

impl<T> Default for OpTable<T> {
    fn default() -> Self {
        Self { rows: Vec::new() }
    }
}

impl<T> OpTable<T> {
    /// What the table has for this kind.
    #[inline]
    pub fn get(&self, def: &OpDef) -> Option<&T> {
        self.rows.get(def.index())?.as_ref()
    }

    /// Whether the table has anything for this kind.
    #[inline]
    pub fn contains(&self, def: &OpDef) -> bool {
        self.get(def).is_some()
    }

    /// Sets what the table has for this kind.
    pub fn insert(&mut self, def: &OpDef, value: T) -> &mut T {
        self.row(def).insert(value)
    }

    /// What the table has for this kind, which starts as the default.
    pub fn entry(&mut self, def: &OpDef) -> &mut T
    where
        T: Default,
    {
        self.row(def).get_or_insert_default()
    }

    /// All that the table has, in an order that differs from run to run.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.rows.iter_mut().flatten()
    }

    fn row(&mut self, def: &OpDef) -> &mut Option<T> {
        if self.rows.len() <= def.index() {
            self.rows.resize_with(def.index() + 1, || None);
        }
        &mut self.rows[def.index()]
    }
}

impl<T> OpTable<Vec<T>> {
    /// The list for this kind, which is empty if the table has none.
    #[inline]
    pub fn list(&self, def: &OpDef) -> &[T] {
        self.get(def).map_or(&[], Vec::as_slice)
    }
}

impl<'a, T> FromIterator<(&'a OpDef, T)> for OpTable<T> {
    fn from_iter<I: IntoIterator<Item = (&'a OpDef, T)>>(rows: I) -> Self {
        let mut table = Self::default();
        rows.into_iter().for_each(|(def, value)| _ = table.insert(def, value));
        table
    }
}

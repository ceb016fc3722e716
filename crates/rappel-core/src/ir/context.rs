//! What all threads share: the registered dialects and everything interned.

use std::borrow::Cow;
use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::affine::ExprEntry;
use super::intern::{Interner, Texts};
use super::types::TypeEntry;
use super::{AttrKind, HashMap};
use crate::builtin;
use crate::declare::{Dialect, OpDef, RecordDef};
use crate::source::Source;
use crate::word::{Word, same};

/// Holds the types, attributes and names that handles stand for. All threads share it, and nothing in it is ever freed.
pub struct Context {
    pub(super) names: Texts,
    pub(super) types: Interner<TypeEntry>,
    pub(super) attrs: Interner<AttrKind<'static>>,
    pub(super) exprs: Interner<ExprEntry>,
    pub(super) has_tensors: AtomicBool,
    distinct_count: AtomicU32,
    resources: boxcar::Vec<(Name, OnceLock<Blob>)>,
    resource_keys: Mutex<HashMap<(u32, Name), Resource>>,
    dialects: Vec<&'static Dialect>,
    ops: HashMap<Word<'static>, &'static OpDef>,
    type_defs: HashMap<&'static [u8], &'static RecordDef>,
    attr_defs: HashMap<&'static [u8], &'static RecordDef>,
    /// Whether ops, types and attributes of dialects that are not registered may be parsed.
    pub allow_unregistered: bool,
    /// The same for types and attributes alone.
    pub allow_foreign_attributes: bool,
}

/// An interned string of bytes, which need not be UTF-8.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Name(pub(super) NonZeroU32);

/// A named blob in a file's `dialect_resources` section, which follows its uses.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Resource(u32);

pub(crate) enum Blob {
    /// Four bytes of alignment, then the data.
    Spelled(Vec<u8>),
    InFile {
        alignment: u32,
        source: Arc<Source>,
        place: Range<usize>,
    },
}

impl Default for Context {
    /// A context that knows the `builtin` dialect.
    fn default() -> Self {
        let mut ctx = Self { ops: HashMap::with_capacity(800), ..Self::without_dialects() };
        ctx.register(&builtin::DIALECT);
        ctx
    }
}

impl Context {
    fn without_dialects() -> Self {
        let ctx = Self {
            names: Texts::default(),
            types: Interner::default(),
            attrs: Interner::default(),
            exprs: Interner::default(),
            has_tensors: AtomicBool::new(false),
            distinct_count: AtomicU32::new(0),
            resources: boxcar::Vec::new(),
            resource_keys: Mutex::default(),
            dialects: Vec::new(),
            ops: HashMap::new(),
            type_defs: HashMap::new(),
            attr_defs: HashMap::new(),
            allow_unregistered: false,
            allow_foreign_attributes: false,
        };
        ctx.name("");
        ctx.intern_fixed_types();
        ctx.intern_fixed_attrs();
        ctx.intern_fixed_exprs();
        ctx
    }

    /// Forgets all that is interned, and keeps the dialects. No earlier handle belongs to this context any more.
    pub fn renew(&mut self) {
        let old = std::mem::replace(self, Self::without_dialects());
        (self.dialects, self.ops, self.type_defs, self.attr_defs) =
            (old.dialects, old.ops, old.type_defs, old.attr_defs);
        (self.allow_unregistered, self.allow_foreign_attributes) =
            (old.allow_unregistered, old.allow_foreign_attributes);
    }

    /// Makes a dialect known, in place of any earlier one with its name.
    pub fn register(&mut self, dialect: &'static Dialect) {
        let records = |groups: &'static [&'static [&'static RecordDef]]| {
            groups.iter().copied().flatten().map(|&def| (def.name.as_bytes(), def))
        };
        self.dialects.retain(|known| known.name != dialect.name);
        self.dialects.push(dialect);
        self.ops.extend(dialect.op_defs().map(|def| (Word(def.name.as_bytes()), def)));
        self.type_defs.extend(records(dialect.types));
        self.attr_defs.extend(records(dialect.attributes));
    }

    /// The dialects that are registered.
    pub fn dialects(&self) -> &[&'static Dialect] {
        &self.dialects
    }

    /// The dialect that a name such as `llvm` or `llvm.noalias` belongs to.
    pub(crate) fn dialect_of(&self, name: &[u8]) -> Option<&'static Dialect> {
        let prefix = name.split(|&byte| byte == b'.').next()?;
        self.dialects.iter().copied().find(|dialect| same(dialect.name.as_bytes(), prefix))
    }

    /// The declaration of the op with this name.
    #[inline]
    pub fn op_def(&self, name: &[u8]) -> Option<&'static OpDef> {
        let ops: &HashMap<Word, _> = &self.ops;
        ops.get(&Word(name)).copied()
    }

    /// The declaration of the type with this name, such as `llvm.ptr`.
    pub fn type_def(&self, name: &[u8]) -> Option<&'static RecordDef> {
        self.type_defs.get(name).copied()
    }

    pub(crate) fn attr_def(&self, name: &[u8]) -> Option<&'static RecordDef> {
        self.attr_defs.get(name).copied()
    }

    /// The handle for this text.
    pub fn name(&self, text: impl AsRef<[u8]>) -> Name {
        Name(handle(self.names.intern(text.as_ref()) + 1))
    }

    /// A number that this context has not given before.
    pub(crate) fn fresh_id(&self) -> u32 {
        self.distinct_count.fetch_add(1, Ordering::Relaxed)
    }

    /// The resource that `key` names in one file. `file` is any [`Context::fresh_id`].
    pub(crate) fn resource(&self, file: u32, key: Name) -> Resource {
        let mut keys = self.resource_keys.lock().unwrap_or_else(PoisonError::into_inner);
        *keys.entry((file, key)).or_insert_with(|| Resource(self.resources.push((key, OnceLock::new())) as u32))
    }
}

#[inline]
pub(super) const fn handle(number: u32) -> NonZeroU32 {
    NonZeroU32::new(number).expect("handles start at 1")
}

impl Name {
    /// The empty string.
    pub const EMPTY: Self = Self(handle(1));

    /// The text as it is.
    #[inline]
    pub fn bytes(self, ctx: &Context) -> &[u8] {
        ctx.names.get(self.0.get() - 1)
    }

    /// For messages: bytes that are not UTF-8 are replaced.
    pub fn text(self, ctx: &Context) -> Cow<'_, str> {
        String::from_utf8_lossy(self.bytes(ctx))
    }

    /// Whether it is this text.
    pub fn is(self, ctx: &Context, text: &str) -> bool {
        same(self.bytes(ctx), text.as_bytes())
    }
}

impl Default for Name {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl Resource {
    /// The name that the file gives it.
    pub fn key(self, ctx: &Context) -> Name {
        ctx.resources[self.0 as usize].0
    }

    /// Its alignment and its bytes, unless the file leaves them out.
    pub fn blob(self, ctx: &Context) -> Option<(u32, &[u8])> {
        match ctx.resources[self.0 as usize].1.get()? {
            Blob::Spelled(bytes) => bytes.split_first_chunk().map(|(&head, data)| (u32::from_le_bytes(head), data)),
            Blob::InFile { alignment, source, place } => Some((*alignment, &source.text()[place.clone()])),
        }
    }

    /// Its bytes, unless the file leaves them out.
    pub fn data(self, ctx: &Context) -> Option<&[u8]> {
        self.blob(ctx).map(|(_, data)| data)
    }

    /// Gives it bytes that stay in their file, unless it has some.
    pub fn define_in(self, ctx: &Context, source: &Arc<Source>, place: Range<usize>, alignment: u32) {
        self.define(ctx, Blob::InFile { alignment, source: source.clone(), place });
    }

    /// The first blob given stays.
    pub(crate) fn define(self, ctx: &Context, blob: Blob) {
        let _ = ctx.resources[self.0 as usize].1.set(blob);
    }
}

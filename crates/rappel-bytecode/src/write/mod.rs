//! The writer. It numbers each thing where the ops first use it, and encodes the tables afterwards.

mod bytes;
mod entries;
mod ops;

use std::hash::Hash;
use std::io::{BufWriter, Write};

use rappel_core::prelude::*;
use rappel_core::source::BYTECODE_MAGIC;
use rappel_core::text::Shared;

pub use self::bytes::Bytes;
use self::bytes::Section;
use crate::format::{VERSION, resource, section, since};
use crate::producer::RAPPEL;

/// The most that a resource may be aligned to, since the file is padded for it.
const MOST_ALIGNMENT: u32 = 1 << 24;

/// Things in the order of their first use.
struct Numbered<T> {
    list: Vec<T>,
    numbers: HashMap<T, u32>,
}

impl<T> Default for Numbered<T> {
    fn default() -> Self {
        Self { list: Vec::new(), numbers: HashMap::new() }
    }
}

impl<T: Copy + Eq + Hash> Numbered<T> {
    #[inline]
    fn of(&mut self, thing: T) -> usize {
        *self.numbers.entry(thing).or_insert_with(|| {
            self.list.push(thing);
            self.list.len() as u32 - 1
        }) as usize
    }
}

#[derive(Default)]
struct Tables {
    strings: Numbered<Name>,
    dialects: Numbered<Name>,
    /// With whether its properties are stored by position.
    op_names: Numbered<(Name, bool)>,
    attrs: Numbered<Attr>,
    types: Numbered<Type>,
    resources: Numbered<Resource>,
    /// Each with its length.
    properties: Bytes,
    property_numbers: HashMap<Vec<u8>, usize>,
}

impl Shared for Tables {
    fn distinct_number(&mut self, distinct: Attr) -> usize {
        self.attrs.of(distinct)
    }

    fn mention(&mut self, resource: Resource) {
        self.resources.of(resource);
    }
}

/// Writes a verified module whose functions are all [parsed](Module::parse_functions), in this version of the format.
pub fn write(ctx: &Context, module: &Module, version: u8, out: &mut dyn Write) -> Result<()> {
    ensure!(version <= VERSION, "there is no bytecode of version {version}; the latest is {VERSION}");
    let mut tables = Tables::default();
    let ops = ops::encode(ctx, module, version, &mut tables)?;
    let (entry_sizes, [attrs, types]) = entries::encode(ctx, &mut tables)?;
    let (resource_sizes, resources) = tables.resources(ctx, &module.external_resources)?;
    let mut sections = vec![
        (section::DIALECTS, tables.dialects(ctx, version).into()),
        (section::ENTRY_SIZES, entry_sizes.into()),
        (section::ENTRIES, attrs.followed_by(types)),
        (section::OPS, ops.into()),
        (section::RESOURCE_SIZES, resource_sizes.into()),
        (section::RESOURCES, resources),
        (section::STRINGS, tables.strings(ctx).into()),
    ];
    if version >= since::PROPERTIES {
        let mut properties = Bytes::default();
        properties.count(tables.property_numbers.len()).raw(&tables.properties.0);
        sections.push((section::PROPERTIES, properties.into()));
    }
    let (mut head, mut out) = (Bytes::default(), BufWriter::new(out));
    head.raw(BYTECODE_MAGIC).number(version.into()).raw(RAPPEL.as_bytes()).byte(0);
    out.write_all(&head.0)
        .and_then(|()| {
            sections.iter().try_fold(head.0.len(), |offset, (id, section)| section.write(*id, offset, &mut out))
        })
        .and_then(|_| out.flush())
        .map_err(Error::new)
}

impl Tables {
    fn strings(&self, ctx: &Context) -> Bytes {
        let (mut out, strings) = (Bytes::default(), self.strings.list.iter().map(|name| name.bytes(ctx)));
        strings.clone().rev().fold(out.count(strings.len()), |out, text| out.count(text.len() + 1));
        strings.fold(&mut out, |out, text| out.raw(text).byte(0));
        out
    }

    /// Each op's name is a group of its own, which lets them keep the order of their first use.
    fn dialects(&mut self, ctx: &Context, version: u8) -> Bytes {
        let (mut out, mut names) = (Bytes::default(), Bytes::default());
        for &(name, is_registered) in &self.op_names.list {
            let mut parts = name.bytes(ctx).splitn(2, |&byte| byte == b'.');
            let [dialect, rest] = [parts.next(), parts.next()].map(|part| ctx.name(part.unwrap_or_default()));
            let rest = self.strings.of(rest);
            names.count(self.dialects.of(dialect)).count(1);
            _ = if version >= since::PROPERTIES { names.flagged(rest, is_registered) } else { names.count(rest) };
        }
        out.count(self.dialects.list.len());
        for &dialect in &self.dialects.list {
            let name = self.strings.of(dialect);
            _ = if version >= since::DIALECT_VERSIONS { out.flagged(name, false) } else { out.count(name) };
        }
        if version >= since::OPTIONAL_ARGUMENT_LOCATIONS {
            out.count(self.op_names.list.len());
        }
        out.raw(&names.0);
        out
    }

    fn resources<'a>(&mut self, ctx: &'a Context, external: &[ExternalResource]) -> Result<(Bytes, Section<'a>)> {
        let (mut sizes, mut data) = (Bytes::default(), Section::default());
        let groups = || external.chunk_by(|a, b| a.group == b.group);
        sizes.count(groups().count());
        for group in groups() {
            sizes.count(self.strings.of(group[0].group)).count(group.len());
            for entry in group {
                let (start, kind) = (data.length(), self.external_value(ctx, entry, &mut data)?);
                sizes.count(self.strings.of(entry.key)).count(data.length() - start).byte(kind);
            }
        }
        if !self.resources.list.is_empty() {
            sizes.count(self.dialects.of(ctx.name("builtin"))).count(self.resources.list.len());
        }
        let mut keys = HashSet::new();
        for resource in &self.resources.list {
            let (start, key) = (data.length(), resource.key(ctx));
            ensure!(keys.insert(key), "two resources are named `{}`", key.text(ctx));
            if let Some((alignment, blob)) = resource.blob(ctx) {
                start_blob(&mut data, alignment, blob.len())?;
                data.blob(blob);
            }
            sizes.count(self.strings.of(key)).count(data.length() - start).byte(resource::BLOB);
        }
        Ok((sizes, data))
    }

    /// Gives its kind.
    fn external_value(&mut self, ctx: &Context, entry: &ExternalResource, data: &mut Section) -> Result<u8> {
        if let Some(flag) = entry.value.as_bool() {
            data.bytes.byte(flag.into());
            return Ok(resource::BOOL);
        }
        let Some(text) = entry.value.as_string() else {
            bail!("the external resource `{}` must be a string, `true` or `false`", entry.key.text(ctx))
        };
        let bytes = text.bytes(ctx).strip_prefix(b"0x").and_then(|digits| const_hex::decode(digits).ok());
        let blob =
            bytes.as_deref().and_then(<[u8]>::split_first_chunk).map(|(&head, rest)| (u32::from_le_bytes(head), rest));
        if let Some((alignment, blob)) = blob.filter(|blob| blob.0.is_power_of_two()) {
            start_blob(data, alignment, blob.len())?;
            data.bytes.raw(blob);
            return Ok(resource::BLOB);
        }
        data.bytes.count(self.strings.of(text));
        Ok(resource::STRING)
    }
}

fn start_blob(data: &mut Section, alignment: u32, length: usize) -> Result<()> {
    ensure!(alignment <= MOST_ALIGNMENT, "in bytecode a resource is aligned to at most {MOST_ALIGNMENT} bytes");
    let alignment = alignment.max(1) as usize;
    data.bytes.count(alignment).count(length);
    data.align(alignment);
    Ok(())
}

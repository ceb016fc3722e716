//! The blobs that `dense_resource` names, which stay in the file, and what tools have left there.

use std::ops::Range;

use rappel_core::prelude::*;

use super::File;
use super::cursor::{Cursor, byte, damage, sound};
use crate::format::resource;

impl File {
    pub(super) fn read_resources(&mut self, ctx: &Context, mut sizes: Cursor, mut data: Cursor) -> Result<()> {
        for _ in 0..sizes.count()? {
            let group = self.string(ctx, &mut sizes)?;
            for _ in 0..sizes.count()? {
                let (key, kind, contents) = self.next_resource(ctx, &mut sizes, &mut data)?;
                let value = self.external_value(ctx, kind, contents)?;
                self.external_resources.push(ExternalResource { group, key, value });
            }
        }
        let mut keys = HashSet::new();
        while sizes.left() > 0 {
            let (at, dialect) = (sizes.at, self.dialects[sizes.index(self.dialects.len(), "dialect")?]);
            for _ in 0..sizes.count()? {
                ensure!(dialect.is(ctx, "builtin"), at byte(at), "only the builtin dialect has resources");
                let (key, kind, contents) = self.next_resource(ctx, &mut sizes, &mut data)?;
                sound!(keys.insert(key), sizes.at, "two resources are named `{}`", key.bytes(ctx).escape_ascii());
                let resource = self.snippets.resource(ctx, key);
                // An empty one is only named, as elided weights are.
                if contents.left() > 0 {
                    sound!(kind == resource::BLOB, contents.at, "a dialect's resource is not a blob");
                    let (alignment, place) = blob(contents)?;
                    resource.define_in(ctx, &self.source, place, alignment);
                }
                self.resources.push(resource);
            }
        }
        Ok(())
    }

    fn next_resource<'a>(
        &self,
        ctx: &Context,
        sizes: &mut Cursor,
        data: &mut Cursor<'a>,
    ) -> Result<(Name, u8, Cursor<'a>)> {
        let (key, size) = (self.string(ctx, sizes)?, sizes.number()?);
        Ok((key, sizes.byte()?, data.split(size)?))
    }

    /// As the text spells it.
    fn external_value(&self, ctx: &Context, kind: u8, mut contents: Cursor) -> Result<Attr> {
        match kind {
            resource::BOOL => Ok((contents.byte()? != 0).into()),
            resource::STRING => Ok(self.string(ctx, &mut contents)?.into()),
            resource::BLOB => {
                let (alignment, place) = blob(contents)?;
                let [head, data] = [&alignment.to_le_bytes(), &self.source.text()[place]].map(const_hex::encode_upper);
                Ok(ctx.string(format!("0x{head}{data}")))
            }
            _ => Err(damage(contents.at, format_args!("there is no kind of resource #{kind}"))),
        }
    }
}

fn blob(mut cursor: Cursor) -> Result<(u32, Range<usize>)> {
    let (alignment, size) = (cursor.number_of_32_bits()?, cursor.number()?);
    cursor.align(alignment.max(1))?;
    let data = cursor.split(size)?;
    cursor.finish("a resource").map(|()| (alignment, data.place()))
}

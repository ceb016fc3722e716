//! The attributes that become metadata for LLVM's optimiser: what may alias what, and how to treat a loop.

pub mod loops;
pub mod params;

use rappel_core::declare::Codec;
use rappel_core::prelude::*;
use rappel_core::{checked_attrs, field_types};

use self::params::{Distinct, Flag, is_distinct, parse_list, print_list};

attributes! {
    /// A set of memory accesses, which a loop annotation can declare free of dependences.
    AccessGroup = "llvm.access_group" {
        params { id: Distinct }
        alias "access_group"
        format "`<` struct(params) `>`"
    }

    /// A family of alias scopes.
    AliasScopeDomain = "llvm.alias_scope_domain" {
        params { id: Attr, description: Option<Name> }
        alias "alias_scope_domain"
        format "`<` struct(params) `>`"
    }

    /// A set of memory accesses that others can be declared not to alias.
    AliasScope = "llvm.alias_scope" {
        params { id: Attr, domain: Is<AliasScopeDomain>, description: Option<Name> }
        alias "alias_scope"
        format "`<` struct(params) `>`"
        verify has_identity
    }

    /// The root of a tree of types for type-based alias analysis.
    TbaaRoot = "llvm.tbaa_root" {
        params { id: Option<Name> }
        alias "tbaa_root"
        format "(`<` struct($id)^ `>`)?"
    }

    /// A member of a type for alias analysis, or the parent of a scalar type.
    TbaaMember = "llvm.tbaa_member" {
        params { ty: TbaaNode, offset: i64 }
        format "`<` params `>`"
    }

    /// A type for alias analysis.
    TbaaTypeDescriptor<'a> = "llvm.tbaa_type_desc" {
        params { id: Name, members: TbaaMembers<'a> }
        alias "tbaa_type_desc"
        format "`<` struct(params) `>`"
    }

    /// Says which member of which type an access touches.
    TbaaTag = "llvm.tbaa_tag" {
        params { base_type: TbaaType, access_type: TbaaType, offset: i64, constant: Flag = false }
        alias "tbaa_tag"
        format "`<` struct(params) `>`"
    }

    /// A memory model relaxation annotation, for an op's `llvm.mmra`.
    MmraTag = "llvm.mmra_tag" {
        params { prefix: Name, suffix: Name }
        alias "mmra_tag"
        format "`<` $prefix `` `:` `` $suffix `>`"
    }
}

checked_attrs! {
    /// The value of `access_groups`.
    AccessGroups = Codec::new("an array of `#llvm.access_group`", |ctx, attr| {
        fields::all_items(ctx, attr, |item| item.is::<AccessGroup>(ctx))
    });
    /// The value of `alias_scopes` and `noalias_scopes`.
    AliasScopes = Codec::new("an array of `#llvm.alias_scope`", |ctx, attr| {
        fields::all_items(ctx, attr, |item| item.is::<AliasScope>(ctx))
    });
    /// The value of `tbaa`.
    TbaaTags = Codec::new("an array of `#llvm.tbaa_tag`", |ctx, attr| {
        fields::all_items(ctx, attr, |item| item.is::<TbaaTag>(ctx))
    });
    /// A [`TbaaTypeDescriptor`].
    TbaaType = <Is<TbaaTypeDescriptor>>::CODEC;
    /// A root or a type descriptor.
    TbaaNode = Codec::new("a `#llvm.tbaa_root` or a `#llvm.tbaa_type_desc`", |ctx, attr| {
        attr.is::<TbaaRoot>(ctx) || attr.is::<TbaaTypeDescriptor>(ctx)
    });
}

/// `{<#type, 0>, …}`
pub struct TbaaMembers<'a>(std::marker::PhantomData<&'a ()>);

field_types! {
    TbaaMembers<'a> => &'a [Attr],
    <&[Attr]>::CODEC.spelled(
        |p| p.enclosed("{", "}", parse_list::<Is<TbaaMember>>),
        |p, members| {
            print_list::<Is<TbaaMember>>(p.text("{"), members);
            p.text("}");
        },
    ),
    |ctx, attr| attr.as_array(ctx), |members, ctx| Some(ctx.array(members));
}

fn has_identity(ctx: &Context, scope: AliasScope) -> Result<()> {
    let is_valid = scope.id.as_string().is_some() || is_distinct(ctx, scope.id);
    ensure!(is_valid, "the `id` of an alias scope must be a string or a `distinct` attribute");
    Ok(())
}

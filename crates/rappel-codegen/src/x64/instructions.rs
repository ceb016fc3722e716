//! The intrinsics `llvm.x86.*` that are one instruction of SSE to AVX2, as C's and Rust's own headers call them.

use rappel_llvm::{Type, Value};

use super::moves::MOVD_IN;
use super::native::{Form, Native};
use super::{Features, PAUSE};
use crate::function::Result;
use crate::function::split::{Kind, Splitter, Val};
use crate::function::steps::{Class, Op, Part};

/// By mnemonic, which is the intrinsic's name without its dots, its family and its width.
pub const INSTRUCTIONS: [(Form, &[(&str, u32)]); 2] = [(Form::Binary, BINARY), (Form::Unary, UNARY)];

#[rustfmt::skip]
const BINARY: &[(&str, u32)] = &[
    ("packsswb", 0x66_0F_63), ("packuswb", 0x66_0F_67), ("packssdw", 0x66_0F_6B), ("packusdw", 0x66_0F38_2B),
    ("pmaddwd", 0x66_0F_F5), ("pmaddubsw", 0x66_0F38_04), ("psadbw", 0x66_0F_F6), ("pshufb", 0x66_0F38_00),
    ("pmulhw", 0x66_0F_E5), ("pmulhuw", 0x66_0F_E4), ("pmulhrsw", 0x66_0F38_0B),
    ("pavgb", 0x66_0F_E0), ("pavgw", 0x66_0F_E3),
    ("phaddw", 0x66_0F38_01), ("phaddd", 0x66_0F38_02), ("phaddsw", 0x66_0F38_03),
    ("phsubw", 0x66_0F38_05), ("phsubd", 0x66_0F38_06), ("phsubsw", 0x66_0F38_07),
    ("psignb", 0x66_0F38_08), ("psignw", 0x66_0F38_09), ("psignd", 0x66_0F38_0A),
    ("psllw", 0x66_0F_F1), ("pslld", 0x66_0F_F2), ("psllq", 0x66_0F_F3), ("psraw", 0x66_0F_E1), ("psrad", 0x66_0F_E2),
    ("psrlw", 0x66_0F_D1), ("psrld", 0x66_0F_D2), ("psrlq", 0x66_0F_D3),
    ("psrlvd", 0x66_0F38_45), ("psravd", 0x66_0F38_46), ("psllvd", 0x66_0F38_47),
    ("minps", 0x0F_5D), ("minpd", 0x66_0F_5D), ("minss", 0xF3_0F_5D), ("minsd", 0xF2_0F_5D),
    ("maxps", 0x0F_5F), ("maxpd", 0x66_0F_5F), ("maxss", 0xF3_0F_5F), ("maxsd", 0xF2_0F_5F),
    ("haddps", 0xF2_0F_7C), ("haddpd", 0x66_0F_7C), ("hsubps", 0xF2_0F_7D), ("hsubpd", 0x66_0F_7D),
    ("addsubps", 0xF2_0F_D0), ("addsubpd", 0x66_0F_D0),
    ("cmpps", 0x0F_C2), ("cmppd", 0x66_0F_C2), ("dpps", 0x66_0F3A_40),
];

#[rustfmt::skip]
const UNARY: &[(&str, u32)] = &[
    ("rcpps", 0x0F_53), ("rsqrtps", 0x0F_52), ("cvtps2dq", 0x66_0F_5B), ("cvttps2dq", 0xF3_0F_5B),
    ("roundps", 0x66_0F3A_08), ("roundpd", 0x66_0F3A_09),
    ("pmovmskb", 0x66_0F_D7), ("movmskps", 0x0F_50), ("movmskpd", 0x66_0F_50),
];

/// These end in a constant, which is their last argument.
pub fn has_immediate(mnemonic: &str) -> bool {
    ["cmp", "dp", "round"].iter().any(|start| mnemonic.starts_with(start))
}

/// `name` is what follows `llvm.x86.`. What a program names it gets, whatever the processor, unless that needs AVX.
pub fn named(s: &mut Splitter, features: Features, name: &str, ty: Type, all: &[Value]) -> Result<Option<Val>> {
    let Some((family, rest)) = name.split_once('.') else { return Ok(None) };
    let is_known = family.starts_with("ss") || features.v3 && matches!(family, "avx" | "avx2");
    if !is_known {
        return Ok(None);
    }
    let mnemonic = rest.trim_end_matches(".128").trim_end_matches(".256").replace('.', "");
    match &*mnemonic {
        "pause" => Native::bare(s, PAUSE),
        "mfence" | "sfence" => s.effect(Op::Fence, 0, []),
        "vzeroupper" => {}
        _ => {
            let arguments = s.values(all)?;
            return Ok(on_vectors(s, features, &mnemonic, ty, &arguments).map(|part| Val::one(ty, part)));
        }
    }
    Ok((ty == Type::VOID).then_some(Val::VOID))
}

fn on_vectors(s: &mut Splitter, features: Features, mnemonic: &str, ty: Type, all: &[Val]) -> Option<Part> {
    let register = |s: &Splitter, ty| s.packed(ty).filter(|shape| shape.part_count() == 1).map(|shape| shape.class);
    let integer = |s: &Splitter, value: Val| matches!(s.kind(value.ty), Ok(Kind::Int(_))).then(|| value.part());
    let (&first, mut rest) = all.split_first()?;
    let class = register(s, first.ty)?;
    // `pslli.w` is `psll.w` with the count in an integer.
    let plain = ["pslli", "psrli", "psrai"].iter().find_map(|by| Some([&by[..4], mnemonic.strip_prefix(by)?].concat()));
    let wanted = plain.as_deref().unwrap_or(mnemonic);
    let find = |&(form, table): &(Form, &[(&str, u32)])| Some((form, table.iter().find(|row| row.0 == wanted)?.1));
    let (form, code) = INSTRUCTIONS.iter().find_map(find)?;
    let mut op = Native::new(form, code).wide(class == Class::V256);
    let mut immediate = None;
    if has_immediate(mnemonic) {
        let constant = s.known(integer(s, *rest.split_off_last()?)?)?;
        // Only AVX has more than eight comparisons.
        immediate = Some(Some(constant as u8).filter(|&n| features.v3 || n < 8 || !mnemonic.starts_with("cmp"))?);
    }
    let (second, result) = match (form, rest) {
        (Form::Unary, []) if mnemonic.contains("movmsk") => {
            op = op.in_registers();
            (Part::ZERO, (ty == Type::I32).then_some(Class::I32)?)
        }
        (Form::Unary, []) => (Part::ZERO, register(s, ty)?),
        (Form::Binary, &[count]) if plain.is_some() => {
            let (count, result) = (integer(s, count)?, register(s, ty)?);
            let count = match s.known(count) {
                Some(count) => s.vector(Class::V128, &(count as u32).to_le_bytes()),
                None => MOVD_IN.reading(4).on(s, Class::V128, [count]),
            };
            (count, result)
        }
        (Form::Binary, &[other]) => (register(s, other.ty).map(|_| other.part())?, register(s, ty)?),
        _ => return None,
    };
    let operands = [first.part(), second];
    Some(match immediate {
        Some(immediate) => op.by(s, result, operands, immediate),
        None => op.on(s, result, operands),
    })
}

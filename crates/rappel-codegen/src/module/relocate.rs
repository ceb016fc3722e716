//! Turns the names in code and data into fixups, once everything has its place.

use rappel_llvm::Refusal;

use super::Routine;
use super::data::{Data, Place, Reference, Sum, unplaceable};
use super::merge::{Merge, Placed};
use super::object::{Binding, Fixup, FixupKind, Named, Position, Role, Target};
use crate::{RelocationKind, lacks};

const LEA: u8 = 0x8D;
/// A distance counts from the end of its instruction, which is that of the field.
const FROM_END: i64 = -4;
/// From the field that names a thread-local variable to that of the call which follows.
const TO_THREAD_CALL: u64 = 8;

impl Merge<'_> {
    pub fn fix(&mut self, at: Position, kind: FixupKind, mut target: Target, mut addend: i64) {
        if let Target::Symbol(symbol) = target {
            let named = &mut self.object.symbols[symbol as usize];
            let needs_symbol = matches!(kind, FixupKind::Pointer | FixupKind::FarPointer | FixupKind::ThreadLocal);
            match named.position() {
                Some(Position { section, offset })
                    if named.binding == Binding::Private && named.role == Role::Variable && !needs_symbol =>
                {
                    (target, addend) = (Target::Section(section), addend.wrapping_add(offset as i64));
                }
                _ => named.is_used = true,
            }
        }
        self.object.sections[at.section as usize].fixups.push(Fixup { offset: at.offset, kind, target, addend });
    }

    pub fn fix_to(&mut self, at: Position, kind: FixupKind, target: Position) {
        self.fix(at, kind, Target::Section(target.section), target.offset as i64);
    }

    pub fn relocate_code(&mut self, function: &Placed<Routine>) -> Result<(), Refusal> {
        for relocation in &function.item.relocations {
            let (symbol, at) = (self.symbol(relocation.symbol), function.position.after(relocation.offset.into()));
            let named = *self.named(symbol);
            if (named.role == Role::ThreadLocal) != (relocation.kind == RelocationKind::ThreadLocal) {
                return Err(misused_thread_local(&named));
            }
            if relocation.kind == RelocationKind::Address {
                self.check_address_of(symbol)?;
            }
            let section = named.position().map(|position| &self.object.sections[position.section as usize]);
            let kind = match relocation.kind {
                RelocationKind::Call => FixupKind::Call,
                RelocationKind::ThreadLocal => FixupKind::ThreadLocal,
                RelocationKind::Address if section.is_some_and(|section| section.identity.kind.is_large()) => {
                    FixupKind::FarPointer
                }
                RelocationKind::Address if self.is_fixed(&named) => {
                    let opcode = function.item.bytes.start + relocation.offset as usize - 2;
                    self.object.buffers[function.buffer as usize][opcode] = LEA;
                    FixupKind::Distance32
                }
                RelocationKind::Address => FixupKind::Pointer,
            };
            self.fix(at, kind, Target::Symbol(symbol), FROM_END);
            if kind == FixupKind::ThreadLocal {
                let finder = Target::Symbol(self.symbol(self.llvm.symbol("__tls_get_addr")));
                self.fix(at.after(TO_THREAD_CALL), FixupKind::Call, finder, FROM_END);
            }
        }
        Ok(())
    }

    /// Whether the symbol will stand for its place in this object, whatever that is linked with.
    fn is_fixed(&self, named: &Named) -> bool {
        named.position().is_some() && named.role != Role::Ifunc && (named.is_local() || self.is_for_memory)
    }

    pub fn relocate_data(&mut self, variable: &Placed<Data>) -> Result<(), Refusal> {
        variable.item.references.iter().try_for_each(|reference| {
            self.refer(variable, reference).map_err(|refusal| {
                let reason = format!("{}, as in `{}`", refusal.reason, self.named(variable.symbol).name.escape_ascii());
                Refusal { reason, ..refusal }
            })
        })
    }

    fn refer(&mut self, variable: &Placed<Data>, reference: &Reference) -> Result<(), Refusal> {
        let (Sum { plus: Some(plus), minus, addend }, size) = (reference.sum, reference.field.len()) else {
            return Err(unplaceable());
        };
        let (at, (target, offset)) = (variable.position.after(reference.offset), self.target(plus)?);
        let addend = addend.wrapping_add(offset);
        let Some(minus) = minus else {
            let kind = match size {
                4 => FixupKind::Absolute32,
                8 => FixupKind::Absolute64,
                _ => return Err(unplaceable()),
            };
            self.fix(at, kind, target, addend);
            return Ok(());
        };
        let base = match self.target(minus)? {
            (Target::Section(section), offset) => Position { section, offset: offset as u64 },
            (Target::Symbol(symbol), _) => self.named(symbol).position().ok_or_else(unplaceable)?,
        };
        let start = match target {
            Target::Section(section) => Some(Position { section, offset: 0 }),
            Target::Symbol(symbol) => Some(self.named(symbol))
                .filter(|named| named.binding != Binding::Weak && named.role != Role::Ifunc)
                .and_then(Named::position),
        };
        if let Some(start) = start.filter(|start| start.section == base.section) {
            let distance = start.offset.wrapping_sub(base.offset).wrapping_add(addend as u64);
            let field = &mut self.object.buffers[variable.buffer as usize][reference.field.clone()];
            field.copy_from_slice(&distance.to_le_bytes()[..size]);
            return Ok(());
        }
        // A linker can measure only from the field itself.
        let kind = match (size, plus) {
            _ if base.section != at.section => return Err(unplaceable()),
            (4, Place::Callable(_)) => FixupKind::Call,
            (4, _) => FixupKind::Distance32,
            (8, _) => FixupKind::Distance64,
            _ => return Err(unplaceable()),
        };
        self.fix(at, kind, target, addend.wrapping_add(at.offset.wrapping_sub(base.offset) as i64));
        Ok(())
    }

    /// With the offset from it.
    fn target(&mut self, place: Place) -> Result<(Target, i64), Refusal> {
        let (Place::Global(symbol) | Place::Callable(symbol) | Place::Block(symbol, _)) = place;
        let symbol = self.symbol(symbol);
        let block = if let Place::Block(_, tag) = place { self.blocks.get(&(symbol, tag)) } else { None };
        match block {
            Some(block) => Ok((Target::Section(block.section), block.offset as i64)),
            None if self.named(symbol).role == Role::ThreadLocal => Err(misused_thread_local(self.named(symbol))),
            // A block that nothing can reach has no code, and any address will do for it.
            None if matches!(place, Place::Block(..)) => Ok((Target::Symbol(symbol), 0)),
            None => self.check_address_of(symbol).map(|()| (Target::Symbol(symbol), 0)),
        }
    }
}

fn misused_thread_local(named: &Named) -> Refusal {
    lacks(format_args!("`{}` as both a thread-local and a fixed address", named.name.escape_ascii()))
}

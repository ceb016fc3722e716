//! `.eh_frame`, by which exceptions, debuggers and profilers walk the stack, and the exception tables that it names.

use gimli::write::{
    Address, CallFrameInstruction, CommonInformationEntry, EhFrame, EndianVec, FrameDescriptionEntry, FrameTable,
    RelocateWriter, Relocation, RelocationTarget,
};
use gimli::{DwEhPe, Encoding, Format, LittleEndian, Register, SectionId, X86_64, constants};
use hashbrown::HashMap;
use rappel_llvm::Refusal;

use super::Routine;
use super::merge::{Merge, Placed};
use super::object::{FixupKind, Identity, Kind, Position, Target};
use crate::{UnwindStep, lacks};

const RELATIVE: DwEhPe = DwEhPe(constants::DW_EH_PE_pcrel.0 | constants::DW_EH_PE_sdata4.0);
/// The distance to a pointer, which needs no change when the program is loaded.
pub(super) const INDIRECT: DwEhPe = DwEhPe(constants::DW_EH_PE_indirect.0 | RELATIVE.0);

pub(super) fn add(merge: &mut Merge, functions: &[Placed<Routine>]) -> Result<(), Refusal> {
    let (mut table, mut commons) = (FrameTable::default(), HashMap::new());
    for &Placed { item, position, .. } in functions.iter().filter(|function| function.item.instruction_bytes > 0) {
        let (mut entry, mut personality) =
            (FrameDescriptionEntry::new(address(position), item.instruction_bytes), None);
        item.unwind.iter().for_each(|&(offset, step)| entry.add_instruction(offset, instruction(step)));
        if let Some(exceptions) = &item.exceptions {
            let start = merge.append(Identity::named(".gcc_except_table", Kind::Constant), exceptions.bytes.clone(), 4);
            for &(offset, info) in &exceptions.types {
                let pointer = merge.pointer_to(info);
                merge.fix_to(start.after(offset.into()), FixupKind::Distance32, pointer);
            }
            (entry.lsda, personality) = (Some(address(start)), Some(address(merge.pointer_to(exceptions.personality))));
        }
        let common = *commons.entry(personality).or_insert_with(|| table.add_cie(common_entry(personality)));
        table.add_fde(common, entry);
    }
    if table.fde_count() > 0 {
        let mut section = EhFrame(Written::default());
        table.write_eh_frame(&mut section).map_err(unwritable)?;
        section.0.add_to(merge, Identity::named(Kind::Unwind.usual_name(), Kind::Unwind), 8, &HashMap::new());
    }
    Ok(())
}

fn common_entry(personality: Option<Address>) -> CommonInformationEntry {
    let encoding = Encoding { format: Format::Dwarf32, version: 1, address_size: 8 };
    let mut entry = CommonInformationEntry::new(encoding, 1, -8, X86_64::RA);
    entry.fde_address_encoding = RELATIVE;
    entry.personality = personality.map(|pointer| (INDIRECT, pointer));
    entry.lsda_encoding = personality.map(|_| RELATIVE);
    entry.add_instruction(CallFrameInstruction::Cfa(X86_64::RSP, 8));
    entry.add_instruction(CallFrameInstruction::Offset(X86_64::RA, -8));
    entry
}

fn instruction(step: UnwindStep) -> CallFrameInstruction {
    match step {
        UnwindStep::Frame { register, offset } => CallFrameInstruction::Cfa(Register(register.into()), offset),
        UnwindStep::Saved { register, offset } => CallFrameInstruction::Offset(Register(register.into()), offset),
        UnwindStep::Remember => CallFrameInstruction::RememberState,
        UnwindStep::Restore => CallFrameInstruction::RestoreState,
    }
}

/// What gimli calls a symbol is a section here.
pub(super) fn address(position: Position) -> Address {
    Address::Symbol { symbol: position.section as usize, addend: position.offset as i64 }
}

pub(super) fn unwritable(error: gimli::write::Error) -> Refusal {
    lacks(format_args!("the DWARF of this module ({error})"))
}

/// A section that gimli writes.
#[derive(Clone)]
pub(super) struct Written {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<Relocation>,
}

impl Written {
    /// Gives the section's index. `earlier` has those of the DWARF sections that it names.
    pub fn add_to<'a>(
        &mut self,
        merge: &mut Merge<'a>,
        identity: Identity<'a>,
        alignment: u64,
        earlier: &HashMap<SectionId, u32>,
    ) -> u32 {
        let start = merge.append(identity, self.bytes.take(), alignment);
        for &Relocation { offset, size, target, addend, eh_pe } in &self.relocations {
            let kind = match (eh_pe, size) {
                (Some(_), _) => FixupKind::Distance32,
                (None, 4) => FixupKind::Absolute32,
                (None, _) => FixupKind::Absolute64,
            };
            let section = match target {
                RelocationTarget::Symbol(section) => section as u32,
                RelocationTarget::Section(id) => earlier[&id],
            };
            merge.fix(start.after(offset as u64), kind, Target::Section(section), addend);
        }
        start.section
    }
}

impl Default for Written {
    fn default() -> Self {
        Self { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() }
    }
}

impl RelocateWriter for Written {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}

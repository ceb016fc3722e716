//! The table in which a personality function looks up where an exception arrives, in the format of the Itanium C++ ABI.

use gimli::constants::{DW_EH_PE_omit, DW_EH_PE_uleb128};
use gimli::leb128::write::Leb128;
use rappel_llvm::{Context, Function, Refusal, Symbol, Value};

use super::data::{Sum, unplaceable};
use super::frames::INDIRECT;
use crate::{Clause, Code, lacks};

pub(super) struct ExceptionTable {
    pub personality: Symbol,
    pub bytes: Vec<u8>,
    /// The offset of each field that is to hold the distance to a pointer to a symbol.
    pub types: Vec<(u32, Symbol)>,
}

impl ExceptionTable {
    /// `None` if no exception stops in the function.
    pub fn of(llvm: &Context, function: &Function, code: &Code) -> Result<Option<Self>, Refusal> {
        if code.call_sites.is_empty() {
            return Ok(None);
        }
        let personality = function.personality.map(|address| symbol_at(llvm, address)).transpose()?.flatten();
        let personality = personality.ok_or_else(|| lacks("a landing pad without a personality function"))?;
        let Actions { records, firsts, filters } = Actions::of(code);
        let sites = call_sites(code, &firsts);

        let mut rest = vec![DW_EH_PE_uleb128.0];
        unsigned(&mut rest, sites.len());
        rest.extend(sites.iter().chain(&records));
        let mut bytes = vec![DW_EH_PE_omit.0, INDIRECT.0];
        unsigned(&mut bytes, rest.len() + 4 * code.type_infos.len());
        bytes.append(&mut rest);
        // Types are counted backwards from where the filters start.
        let mut types = Vec::new();
        for &info in code.type_infos.iter().rev() {
            types.extend(symbol_at(llvm, info)?.map(|symbol| (bytes.len() as u32, symbol)));
            bytes.extend([0; 4]);
        }
        bytes.extend(filters);
        Ok(Some(Self { personality, bytes, types }))
    }
}

#[derive(Default)]
struct Actions {
    records: Vec<u8>,
    /// For each landing pad: one more than the offset of its first record, or 0 if it only cleans up.
    firsts: Vec<usize>,
    filters: Vec<u8>,
}

impl Actions {
    fn of(code: &Code) -> Self {
        let mut actions = Self::default();
        for pad in &code.landing_pads {
            actions.firsts.push(if pad.clauses.is_empty() { 0 } else { actions.records.len() + 1 });
            let mut selectors: Vec<_> = pad.clauses.iter().map(|clause| actions.selector(clause)).collect();
            selectors.extend((pad.is_cleanup && !selectors.is_empty()).then_some(0));
            for (index, &selector) in selectors.iter().enumerate() {
                actions.records.extend(Leb128::signed(selector).bytes());
                // The distance to the next record, which follows at once.
                actions.records.push((index + 1 < selectors.len()).into());
            }
        }
        actions
    }

    fn selector(&mut self, clause: &Clause) -> i64 {
        match clause {
            Clause::Catch(number) => (*number).into(),
            Clause::Filter(allowed) => {
                let start = self.filters.len();
                allowed.iter().chain(&[0]).for_each(|&number| unsigned(&mut self.filters, number as usize));
                -1 - start as i64
            }
        }
    }
}

/// Covers the whole function, since an exception from a place that is not listed ends the program.
fn call_sites(code: &Code, actions: &[usize]) -> Vec<u8> {
    let (mut table, mut covered) = (Vec::new(), 0);
    let mut reach = |end: u32, pad: u32, action: usize| {
        if end > covered {
            for field in [covered as usize, (end - covered) as usize, pad as usize, action] {
                unsigned(&mut table, field);
            }
            covered = end;
        }
    };
    for site in &code.call_sites {
        let pad = site.landing_pad as usize;
        reach(site.start, 0, 0);
        reach(site.end, code.landing_pads[pad].offset, actions[pad]);
    }
    reach(code.instruction_bytes, 0, 0);
    table
}

fn unsigned(out: &mut Vec<u8>, number: usize) {
    out.extend(Leb128::unsigned(number as u64).bytes());
}

/// `None` for null.
fn symbol_at(llvm: &Context, address: Value) -> Result<Option<Symbol>, Refusal> {
    let sum = Sum::of(llvm, address)?;
    if sum.addend == 0 { Ok(sum.symbol()) } else { Err(unplaceable()) }
}

//! The intrinsics that depend on the frame or on the processor.

use rappel_llvm::{Intrinsic, Type};

use super::native::Native;
use super::{UD2, variadic};
use crate::function::Result;
use crate::function::split::{Splitter, Val};
use crate::function::steps::{Address, Class};

pub fn of_the_machine(s: &mut Splitter, which: Intrinsic, ty: Type, arguments: &[Val]) -> Result<Option<Val>> {
    let known = |s: &Splitter, index: usize| s.known(arguments[index].part()).unwrap_or(0);
    match which {
        Intrinsic::VaStart => variadic::start(s, arguments[0].part())?,
        Intrinsic::VaCopy => {
            let [to, from] = [0, 1].map(|index| s.address(arguments[index].part()));
            s.copy(to, from, variadic::LIST_SIZE);
        }
        Intrinsic::Trap | Intrinsic::Ubsantrap => Native::bare(s, UD2),
        Intrinsic::Prefetch => {
            // From the least locality to the most: `prefetchnta`, then `prefetcht2` to `prefetcht0`.
            let (digit, address) = ([0, 3, 2, 1][known(s, 2) as usize % 4], s.address(arguments[0].part()));
            Native::addressed(0x0F_18, digit).at(s, address);
        }
        Intrinsic::Frameaddress | Intrinsic::Returnaddress if (0..=1024).contains(&known(s, 0)) => {
            let (depth, own) = (known(s, 0), s.frame(0));
            let mut address = (0..depth).fold(own, |frame, _| s.load(Class::I64, 8, Address::at(frame), false));
            if which == Intrinsic::Returnaddress {
                address = s.load(Class::I64, 8, Address::after(address, 8), false);
            }
            return Ok(Some(Val::one(ty, address)));
        }
        _ => return Ok(None),
    }
    Ok(Some(Val::VOID))
}

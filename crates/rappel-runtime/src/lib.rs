//! The support functions that programs compiled by Rappel call.

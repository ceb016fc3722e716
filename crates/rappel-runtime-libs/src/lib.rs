//! Rappel's runtime as `librappel_rt.a` and `librappel_rt.so`.
//!
//! A crate of its own, so that those who depend on `rappel-runtime` do not link two libraries with every build.

use rappel_runtime as _;

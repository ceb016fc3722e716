//! Sudden ends: a signal, an input that shrinks while it is mapped, a panic. None leaves a temporary file.

use std::ffi::c_int;
use std::panic;
use std::sync::{Arc, Mutex};

use libc::{SIG_DFL, SIG_IGN, SIGABRT, SIGBUS, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ, sighandler_t};
use rappel_core::ir::{Loc, Module};
use rappel_core::source::Source;

use super::Identity;
use super::failure::Failure;
use super::report::log;
use crate::Note;
use crate::files::temporaries;

const PANIC_STATUS: c_int = 101;

static SOURCE: Mutex<Option<Arc<Source>>> = Mutex::new(None);

pub fn prepare() {
    temporaries::start_keeping();
    rappel_exec::on_fatal_error(|error| {
        Failure::new(error).report();
        exit_now(1)
    });
    for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGABRT] {
        // What the parent chose to ignore, as `nohup` does, stays ignored.
        if handle(signal, on_interrupt as extern "C" fn(c_int) as sighandler_t) == SIG_IGN {
            handle(signal, SIG_IGN);
        }
    }
    handle(SIGBUS, on_lost_input as extern "C" fn(c_int) as sighandler_t);
    // Passing the limit on a file's size is then an error of the write.
    handle(SIGXFSZ, SIG_IGN);
    panic::set_hook(Box::new(|panic| {
        // The lock is kept, so that one thread alone reports.
        let source = SOURCE.lock();
        log(crash_report(panic, source.as_ref().ok().and_then(|source| source.as_deref()), Module::item_in_hand()));
        exit_now(PANIC_STATUS)
    }));
}

/// Says which text a crash report quotes.
pub fn working_on(source: &Arc<Source>) {
    if let Ok(mut current) = SOURCE.lock() {
        *current = Some(source.clone());
    }
}

pub fn exit_now(status: c_int) -> ! {
    temporaries::remove_all();
    // SAFETY: it has no preconditions.
    unsafe { libc::_exit(status) }
}

fn crash_report(panic: impl std::fmt::Display, source: Option<&Source>, function: Loc) -> String {
    let Identity { name, version } = Identity::current();
    let place = source.filter(|source| function.offset().is_some_and(|offset| offset < source.text().len()));
    let place = place
        .map(|source| Note::within(source, function, &format!("{name} crashed while working on this")).render("error"));
    let place = place.unwrap_or(format!("error: {name} crashed\n"));
    format!(
        "{place}{name} {version} {panic}\nThis is a bug in {name}. Please report it, with this message and the input.\n"
    )
}

fn handle(signal: c_int, handler: sighandler_t) -> sighandler_t {
    // SAFETY: the handlers of this module make only calls that are safe in one.
    unsafe { libc::signal(signal, handler) }
}

extern "C" fn on_interrupt(signal: c_int) {
    temporaries::remove_all();
    handle(signal, SIG_DFL);
    // SAFETY: it has no preconditions.
    unsafe { libc::raise(signal) };
}

extern "C" fn on_lost_input(_: c_int) {
    let message = "error: the input file was cut short while it was being read\n";
    // SAFETY: the pointer and the length are those of a string.
    unsafe { libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len()) };
    exit_now(1)
}

#[test]
fn crash_report_quotes_the_function() {
    let source = Source::new("in.mlir", "\nfunc.func @kernel() {\n");
    let report = crash_report("panicked at a.rs:1:1", Some(&source), Loc::at(1));
    assert!(report.starts_with(&format!("in.mlir:2:1: error: {} crashed", Identity::current().name)), "{report}");
    assert!(report.contains("@kernel") && report.contains("a.rs:1:1") && report.contains("Please report"));
}

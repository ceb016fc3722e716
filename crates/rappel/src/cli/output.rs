//! Writing the output, so that a failure leaves the old file whole.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, RenameFlags, renameat_with};
use tempfile::TempPath;

use super::accidents;
use super::failure::{Failure, Outcome};

/// Lets `produce` write to `path`, where `-` is standard output. A file appears only if all goes well.
pub fn write_with(path: &Path, produce: impl FnOnce(&mut dyn Write) -> Outcome) -> Outcome {
    write_and_place(path, produce, swap)
}

/// As [`write_with`], for what may be the only copy of a user's text.
pub fn write(path: &Path, bytes: &[u8]) -> Outcome {
    write_and_place(path, |out| out.write_all(bytes).map_err(Failure::new), rename)
}

fn rename(temporary: TempPath, target: &Path) -> io::Result<()> {
    Ok(temporary.persist(target)?)
}

/// Renaming over a file makes ext4 start writing to the disk, which takes up to a tenth of a compilation's time.
fn swap(temporary: TempPath, target: &Path) -> io::Result<()> {
    renameat_with(CWD, &*temporary, CWD, target, RenameFlags::EXCHANGE).or_else(|_| rename(temporary, target))
}

fn write_and_place(
    path: &Path,
    produce: impl FnOnce(&mut dyn Write) -> Outcome,
    place: fn(TempPath, &Path) -> io::Result<()>,
) -> Outcome {
    let failure = |error: io::Error| match error.kind() {
        ErrorKind::BrokenPipe => Failure::ClosedPipe,
        _ if path == "-" => Failure::new(format_args!("cannot write to standard output: {error}")),
        _ => Failure::new(format_args!("cannot write {}: {error}", path.display())),
    };
    let (file, renaming) = open(path).map_err(failure)?;
    let mut sink = Sink { file: BufWriter::with_capacity(1 << 16, file), error: None };
    let produced = produce(&mut sink);
    sink.error.map_or_else(|| sink.file.flush(), Err).map_err(failure)?;
    produced?;
    renaming.map_or(Ok(()), |(temporary, target)| place(temporary, &target).map_err(failure))
}

/// The file to write to and, if it is a temporary one, what it is to replace.
fn open(path: &Path) -> io::Result<(File, Option<(TempPath, PathBuf)>)> {
    if path == "-" {
        return Ok((io::stdout().as_fd().try_clone_to_owned()?.into(), None));
    }
    let existing = match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        metadata => Some(metadata?),
    };
    let mut target = path.to_owned();
    // A link in /proc, which /dev/stdout leads to, names an open file and not a place in a folder.
    let is_descriptor = |path: &Path| path.starts_with("/proc") || path.starts_with("/dev/fd");
    while !is_descriptor(&target) && target.is_symlink() {
        target = target.with_file_name(fs::read_link(&target)?);
    }
    if is_descriptor(&target) || existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return Ok((File::options().append(true).open(path)?, None));
    }
    let permissions = existing.map_or(Permissions::from_mode(0o666), |metadata| metadata.permissions());
    let folder = target.parent().unwrap_or(&target);
    let create = |temporary: &Path| {
        accidents::remove_on_exit(temporary);
        File::options().mode(permissions.mode()).write(true).create_new(true).open(temporary)
    };
    let (file, temporary) = tempfile::Builder::new().prefix(".rappel-").make_in(folder, create)?.into_parts();
    Ok((file, Some((temporary, target))))
}

/// Keeps the first error, so that it is reported as the machine's whatever the producer makes of it.
struct Sink {
    file: BufWriter<File>,
    error: Option<io::Error>,
}

impl Sink {
    fn remember(&mut self, error: io::Error) -> io::Error {
        self.error.get_or_insert(error).kind().into()
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write_all(bytes).map(|()| bytes.len()).map_err(|error| self.remember(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush().map_err(|error| self.remember(error))
    }
}

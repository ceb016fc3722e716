//! Writing the output, so that a failure leaves the old file whole and a success changes nothing but its bytes.

mod draft;

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::fd::{FromRawFd, RawFd};
use std::path::Path;

use self::draft::{Draft, Urgency};
use super::failure::{Failure, Outcome};

/// Lets `produce` write to `path`, where `-` is standard output. A file appears only if all goes well.
pub fn write_with(path: &Path, produce: impl FnOnce(&mut dyn Write) -> Outcome) -> Outcome {
    write_and_place(path, produce, Urgency::CanBeMadeAgain)
}

/// As [`write_with`], for what may be the only copy of a user's text.
pub fn write(path: &Path, bytes: &[u8]) -> Outcome {
    write_and_place(path, |out| out.write_all(bytes).map_err(Failure::new), Urgency::OnlyCopy)
}

/// Why `path` could not be written.
pub fn failure(path: &Path, error: io::Error) -> Failure {
    match error.kind() {
        ErrorKind::BrokenPipe => Failure::ClosedPipe,
        _ if path == "-" => Failure::new(format_args!("cannot write to standard output: {error}")),
        _ => Failure::new(format_args!("cannot write {}: {error}", path.display())),
    }
}

fn write_and_place(path: &Path, produce: impl FnOnce(&mut dyn Write) -> Outcome, urgency: Urgency) -> Outcome {
    let failure = |error| failure(path, error);
    let (file, draft) = open(path).map_err(failure)?;
    let mut sink = Sink { file: BufWriter::with_capacity(1 << 16, &file), error: None };
    let produced = produce(&mut sink);
    sink.error.map_or_else(|| sink.file.flush(), Err).map_err(failure)?;
    produced?;
    draft.map_or(Ok(()), |draft| draft.place(&file, urgency).map_err(failure))
}

/// The file to write to and, unless that is the output itself, how it becomes that.
fn open(path: &Path) -> io::Result<(File, Option<Draft>)> {
    if path == "-" {
        return Ok((duplicate(libc::STDOUT_FILENO)?, None));
    }
    let existing = match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        metadata => Some(metadata?),
    };
    let mut target = std::path::absolute(path)?;
    loop {
        // A link in such a folder, which /dev/stdout leads to, names an open file and not a place.
        let folder = target.parent().unwrap_or(&target).canonicalize()?;
        let is_own = folder == Path::new("/dev/fd") || folder.starts_with(format!("/proc/{}", std::process::id()));
        match target.file_name().and_then(|name| name.to_str()?.parse().ok()).filter(|_| folder.ends_with("fd")) {
            Some(descriptor) if is_own => return Ok((duplicate(descriptor)?, None)),
            Some(_) if folder.starts_with("/proc") => break,
            _ if target.is_symlink() => target = target.with_file_name(fs::read_link(&target)?),
            _ if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) => break,
            _ => return Draft::open(target, existing).map(|(file, draft)| (file, Some(draft))),
        }
    }
    Ok((File::options().append(true).open(path)?, None))
}

/// The same open file, so that writing goes on where it stands, and moves it on for whoever writes next.
fn duplicate(descriptor: RawFd) -> io::Result<File> {
    // SAFETY: any number may be tried, and what comes back is a descriptor that nothing else owns.
    match unsafe { libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, 0) } {
        -1 => Err(io::Error::last_os_error()),
        copy => Ok(unsafe { File::from_raw_fd(copy) }),
    }
}

/// Keeps the first error, so that it is reported as the machine's whatever the producer makes of it.
struct Sink<'a> {
    file: BufWriter<&'a File>,
    error: Option<io::Error>,
}

impl Sink<'_> {
    fn remember(&mut self, error: io::Error) -> io::Error {
        self.error.get_or_insert(error).kind().into()
    }
}

impl Write for Sink<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write_all(bytes).map(|()| bytes.len()).map_err(|error| self.remember(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush().map_err(|error| self.remember(error))
    }
}

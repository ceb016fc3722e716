//! Writing the output, so that a failure leaves the old file whole and a success changes nothing but its bytes.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::fd::{FromRawFd, RawFd};
use std::path::{Path, PathBuf};

use super::draft::Draft;
pub use super::draft::Nature;

/// Lets `produce` write to `path`, where `-` is standard output. A file appears only if all goes well.
///
/// The outer error is of the writing, and the inner one is the producer's own.
pub fn write_with<E>(
    path: &Path,
    nature: Nature,
    produce: impl FnOnce(&mut dyn Write) -> Result<(), E>,
) -> io::Result<Result<(), E>> {
    let (file, draft) = match Destination::of(path)? {
        Destination::Descriptor(descriptor) => (duplicate(descriptor)?, None),
        Destination::Stream => (File::options().append(true).open(path)?, None),
        Destination::File(target, existing) => {
            Draft::open(target, existing, nature).map(|(file, draft)| (file, Some(draft)))?
        }
    };
    let mut sink = Sink { file: BufWriter::with_capacity(1 << 16, &file), error: None };
    let produced = produce(&mut sink);
    sink.error.map_or_else(|| sink.file.flush(), Err)?;
    draft.filter(|_| produced.is_ok()).map_or(Ok(()), |draft| draft.place(&file)).map(|()| produced)
}

/// Why `path` could not be written.
pub fn complaint(path: &Path, error: &io::Error) -> String {
    if path == "-" {
        format!("cannot write to standard output: {error}")
    } else {
        format!("cannot write {}: {error}", path.display())
    }
}

/// Whether `path` is a plain file or would become one. A device, a pipe and a name of a descriptor are not.
pub fn is_plain_file(path: &Path) -> bool {
    matches!(Destination::of(path), Ok(Destination::File(..)))
}

enum Destination {
    /// One of this process.
    Descriptor(RawFd),
    /// What can only be written directly.
    Stream,
    /// Where the links lead, and what is there.
    File(PathBuf, Option<Metadata>),
}

impl Destination {
    fn of(path: &Path) -> io::Result<Self> {
        if path == "-" {
            return Ok(Self::Descriptor(libc::STDOUT_FILENO));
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
                Some(descriptor) if is_own => return Ok(Self::Descriptor(descriptor)),
                Some(_) if folder.starts_with("/proc") => return Ok(Self::Stream),
                _ if target.is_symlink() => target = target.with_file_name(fs::read_link(&target)?),
                _ if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) => return Ok(Self::Stream),
                _ => return Ok(Self::File(target, existing)),
            }
        }
    }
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

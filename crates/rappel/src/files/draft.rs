//! A file that has no name until it is whole, so that even a kill leaves nothing behind.

use std::fs::{File, Metadata, Permissions};
use std::io::{self, ErrorKind, Seek};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, FallocateFlags, RenameFlags, fallocate, linkat, listxattr, renameat_with};
use rustix::io::Errno;
use tempfile::TempPath;

use super::temporaries;

/// What is written, as far as that matters to its file.
#[derive(Clone, Copy, PartialEq)]
pub enum Nature {
    /// It can be made again, should a power cut soon after the writing cost it.
    Derived,
    /// The same, and whoever may read it may run it.
    Program,
    /// It may be the only copy of a user's text.
    OnlyCopy,
}

pub struct Draft {
    /// An absolute path, and not that of a link.
    target: PathBuf,
    existing: Option<Metadata>,
    nature: Nature,
}

impl Draft {
    pub fn open(target: PathBuf, existing: Option<Metadata>, nature: Nature) -> io::Result<(File, Self)> {
        let draft = Self { target, existing, nature };
        #[cfg(target_os = "linux")]
        if let Ok(file) = draft.options().custom_flags(libc::O_TMPFILE).open(draft.folder()) {
            return Ok((file, draft));
        }
        // Such a file cannot be given a name, so it will be copied.
        let file = match tempfile::tempfile_in(draft.folder()) {
            Err(_) if draft.existing.is_some() => tempfile::tempfile(),
            file => file,
        };
        Ok((file?, draft))
    }

    /// Makes what has been written to `file` the target.
    pub fn place(&self, file: &File) -> io::Result<()> {
        let Some(existing) = &self.existing else {
            return link(file, &self.target).or_else(|_| Ok(self.named(file)?.persist(&self.target)?));
        };
        if existing.nlink() > 1 || has_extended_attributes(&self.target) {
            return self.overwrite(file, existing);
        }
        match self.named(file).and_then(|temporary| self.replace(temporary)) {
            // The folder is not ours to change, the owner not ours to give, or the file is mounted there.
            Err(error) if is_refusal(&error) => self.overwrite(file, existing),
            outcome => outcome,
        }
    }

    fn folder(&self) -> &Path {
        self.target.parent().unwrap_or(&self.target)
    }

    fn options(&self) -> std::fs::OpenOptions {
        let mut options = File::options();
        let fresh = if self.nature == Nature::Program { 0o777 } else { 0o666 };
        options.read(true).write(true).mode(if self.existing.is_some() { 0o600 } else { fresh });
        options
    }

    fn permissions(&self, existing: &Metadata) -> Permissions {
        let to_run = if self.nature == Nature::Program { (existing.mode() & 0o444) >> 2 } else { 0 };
        Permissions::from_mode(existing.mode() | to_run)
    }

    /// `file` or a copy of it beside the target, with that one's owner and mode.
    fn named(&self, file: &File) -> io::Result<TempPath> {
        let create = |name: &Path| {
            temporaries::add(name);
            link(file, name).map(|()| None).or_else(|_| self.options().create_new(true).open(name).map(Some))
        };
        let (copy, temporary) =
            tempfile::Builder::new().prefix(".rappel-").make_in(self.folder(), create)?.into_parts();
        copy.as_ref().map(|copy| copy_all(file, copy)).transpose()?;
        if let (Some(existing), named) = (&self.existing, copy.as_ref().unwrap_or(file)) {
            // A change of owner clears the set-user-ID bit, so it comes first.
            fchown(named, Some(existing.uid()), Some(existing.gid()))?;
            named.set_permissions(self.permissions(existing))?;
        }
        Ok(temporary)
    }

    fn replace(&self, temporary: TempPath) -> io::Result<()> {
        // Renaming over a file makes ext4 start writing to the disk, which takes up to a tenth of a compilation's time.
        let swap = || renameat_with(CWD, &*temporary, CWD, &self.target, RenameFlags::EXCHANGE).is_ok();
        if self.nature != Nature::OnlyCopy && swap() { Ok(()) } else { Ok(temporary.persist(&self.target)?) }
    }

    /// Writes into the target itself, which alone keeps its other names and its access lists.
    fn overwrite(&self, file: &File, existing: &Metadata) -> io::Result<()> {
        let (target, length) = (File::options().write(true).open(&self.target)?, file.metadata()?.len());
        // So a full disk shows before the old bytes are touched.
        if let Err(error @ (Errno::NOSPC | Errno::DQUOT)) = fallocate(&target, FallocateFlags::KEEP_SIZE, 0, length) {
            return Err(error.into());
        }
        if self.permissions(existing) != existing.permissions() {
            target.set_permissions(self.permissions(existing))?;
        }
        copy_all(file, &target)?;
        target.set_len(length)
    }
}

fn link(file: &File, name: &Path) -> io::Result<()> {
    Ok(linkat(CWD, format!("/proc/self/fd/{}", file.as_raw_fd()), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
}

fn copy_all(mut from: &File, mut to: &File) -> io::Result<()> {
    from.rewind()?;
    io::copy(&mut from, &mut to).map(drop)
}

/// A security label does not count, since every file of a system that uses them has one.
fn has_extended_attributes(path: &Path) -> bool {
    let mut names = [0; 4096];
    let listed = listxattr(path, &mut names).map_or(&[][..], |length| &names[..length]);
    listed.split(|&byte| byte == 0).any(|name| !name.is_empty() && !name.starts_with(b"security."))
}

fn is_refusal(error: &io::Error) -> bool {
    use ErrorKind::*;
    matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem | ResourceBusy | InvalidInput | Unsupported)
}

//! Replaces a file in one step, so that no reader ever sees half a profile.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use pf2_profile::Profile;

use super::{Format, write_for_path};

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// Writes a regular file, gzipped if its name ends in `.gz`. Symlinks are followed and permissions kept.
pub fn save(profile: &Profile, format: Format, path: &Path) -> io::Result<()> {
    let write = |file: &File| write_for_path(profile, format, path, file);
    let target = follow_links(path)?;
    match replace(&target, write) {
        // A file can be writable where it cannot be replaced: in a read-only folder, or mounted into a container.
        Err(error) if is_refusal(&error) && target.is_file() => write(&File::create(target)?),
        outcome => outcome,
    }
}

fn is_refusal(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem | ErrorKind::ResourceBusy)
}

fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let Ok(link) = fs::read_link(&path) else { return Ok(path) };
        path.pop();
        path.push(link);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

fn replace(target: &Path, write: impl Fn(&File) -> io::Result<()>) -> io::Result<()> {
    let existing = fs::metadata(target).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    let (file, temporary) = create_beside(target)?;
    existing
        .map_or(Ok(()), |existing| file.set_permissions(existing.permissions()))
        .and_then(|()| write(&file))
        .and_then(|()| fs::rename(&temporary, target))
        .inspect_err(|_| drop(fs::remove_file(&temporary)))
}

fn create_beside(target: &Path) -> io::Result<(File, PathBuf)> {
    static SERIAL: AtomicU64 = AtomicU64::new(0);
    loop {
        let serial = SERIAL.fetch_add(1, Ordering::Relaxed);
        let path = target.with_file_name(format!(".pf2-{}-{serial}.tmp", std::process::id()));
        match File::create_new(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            outcome => return outcome.map(|file| (file, path)),
        }
    }
}

//! Reads that cannot fault.

use core::ffi::c_long;
use core::ops::Range;
use core::ptr;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::clock::own_tid;

/// The smallest page of any machine, so what holds for one byte of it holds for all.
pub const PAGE: usize = 4096;

pub fn page_of(address: usize) -> usize {
    address & !(PAGE - 1)
}

/// Fills `into` from `address`, or returns false if some of that memory cannot be read. Keeps errno.
pub fn read_checked(address: usize, into: &mut [u8]) -> bool {
    static IS_FORBIDDEN: AtomicBool = AtomicBool::new(false);

    if !IS_FORBIDDEN.load(Relaxed) {
        let local = libc::iovec { iov_base: into.as_mut_ptr().cast(), iov_len: into.len() };
        let remote = libc::iovec { iov_base: address as *mut _, iov_len: into.len() };
        // SAFETY: the kernel writes only to `into`, and checks the other address itself.
        match outcome(|| unsafe { libc::process_vm_readv(own_tid(), &local, 1, &remote, 1, 0) } as c_long) {
            Ok(copied) => return copied == into.len(),
            Err(libc::EFAULT | libc::ENOMEM | libc::EINVAL) => return false,
            Err(_) => IS_FORBIDDEN.store(true, Relaxed),
        }
    }
    probe_and_copy(address, into)
}

/// For sandboxes without `process_vm_readv`. Unlike that call, it relies on nobody unmapping the memory meanwhile.
fn probe_and_copy(address: usize, into: &mut [u8]) -> bool {
    let Some(end) = address.checked_add(into.len()) else { return false };
    let can_read = first_unreadable(page_of(address)..end).is_none();
    if can_read && !into.is_empty() {
        // SAFETY: every page of the source has just been found readable.
        unsafe { ptr::copy(address as *const u8, into.as_mut_ptr(), into.len()) };
    }
    can_read
}

/// The first of the pages that cannot be read. Several times cheaper than `read_checked`.
pub fn first_unreadable(pages: Range<usize>) -> Option<usize> {
    // Linux reads the new signal mask before it rejects the operation, so the error tells whether it could.
    static ONE_PAGE: Probe = Probe::new(|page, _| {
        // SAFETY: the operation is invalid, so the call changes nothing.
        outcome(|| unsafe { libc::syscall(libc::SYS_rt_sigprocmask, -1, page + 8, 0usize, 8usize) })
            == Err(libc::EINVAL)
    });
    // From Linux 5.14.
    static MANY_PAGES: Probe = Probe::new(|page, size| {
        // SAFETY: has the same effect as reading the memory.
        outcome(|| unsafe { libc::madvise(page as *mut _, size, libc::MADV_POPULATE_READ) }.into()).is_ok()
    });

    if pages.len() > 2 * PAGE && MANY_PAGES.can_read(pages.start, pages.len()) {
        return None;
    }
    pages.step_by(PAGE).find(|&page| !ONE_PAGE.can_read(page, PAGE))
}

/// A system call whose outcome tells whether memory is readable. An emulator may call everything readable, so it is
/// trusted only once it has refused the null page.
struct Probe {
    call: fn(usize, usize) -> bool,
    is_trusted: AtomicBool,
}

impl Probe {
    const fn new(call: fn(usize, usize) -> bool) -> Self {
        Self { call, is_trusted: AtomicBool::new(false) }
    }

    fn can_read(&self, page: usize, size: usize) -> bool {
        if !self.is_trusted.load(Relaxed) {
            if (self.call)(0, PAGE) {
                return false;
            }
            self.is_trusted.store(true, Relaxed);
        }
        (self.call)(page, size)
    }
}

pub fn process_id() -> libc::pid_t {
    // SAFETY: takes no arguments and cannot fail.
    unsafe { libc::getpid() }
}

/// The result or error of a system call, leaving errno as the program had it.
fn outcome(call: impl FnOnce() -> c_long) -> Result<usize, libc::c_int> {
    // SAFETY: errno's address is valid for as long as the thread lives.
    unsafe {
        let errno = libc::__errno_location();
        let before = *errno;
        let result = call();
        let error = errno.replace(before);
        usize::try_from(result).map_err(|_| error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ways_of_reading_stop_at_a_protected_page() {
        // SAFETY: a new mapping, of which the second half is then protected.
        let edge = unsafe {
            let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
            let start = libc::mmap(ptr::null_mut(), 2 << 16, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0);
            start.cast::<u8>().write_bytes(7, 1 << 16);
            libc::mprotect(start.add(1 << 16), 1 << 16, libc::PROT_NONE);
            start as usize + (1 << 16)
        };
        for read in [read_checked, probe_and_copy] {
            let mut bytes = [0; 8];
            assert!(read(edge - 8, &mut bytes));
            assert_eq!(bytes, [7; 8]);
            assert!(read(edge - (1 << 16), &mut [0; 1 << 16]));
            assert!(!read(edge - (1 << 15), &mut [0; 1 << 16]));
            for address in [edge - 4, edge, 0, usize::MAX - 3] {
                assert!(!read(address, &mut bytes), "{address:x}");
            }
        }
    }
}

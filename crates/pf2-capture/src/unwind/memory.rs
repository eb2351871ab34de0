//! Reads that cannot fault.

use core::ffi::c_long;
use core::ptr;
use core::sync::atomic::{AtomicBool, AtomicU8, Ordering::Relaxed};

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
        match outcome(|| unsafe { libc::process_vm_readv(thread_id(), &local, 1, &remote, 1, 0) } as c_long) {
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
    let can_read = (page_of(address)..end).step_by(PAGE).all(is_readable);
    if can_read && !into.is_empty() {
        // SAFETY: every page of the source has just been found readable.
        unsafe { ptr::copy(address as *const u8, into.as_mut_ptr(), into.len()) };
    }
    can_read
}

/// Several times cheaper than `read_checked`, and allowed in every sandbox.
pub fn is_readable(page: usize) -> bool {
    const UNTRIED: u8 = 0;
    const WORKS: u8 = 1;
    const BROKEN: u8 = 2;
    static PROBE: AtomicU8 = AtomicU8::new(UNTRIED);

    // Linux reads the new signal mask before it rejects the operation, so the error tells whether it could. An
    // emulator may check in the other order, and would call everything readable.
    let probe = |page: usize| {
        // SAFETY: the operation is invalid, so the call changes nothing.
        outcome(|| unsafe { libc::syscall(libc::SYS_rt_sigprocmask, -1, page + 8, 0usize, 8usize) })
            == Err(libc::EINVAL)
    };
    if PROBE.load(Relaxed) == UNTRIED {
        PROBE.store(if probe(0) { BROKEN } else { WORKS }, Relaxed);
    }
    PROBE.load(Relaxed) == WORKS && probe(page)
}

pub fn thread_id() -> libc::pid_t {
    // SAFETY: takes no arguments and cannot fail.
    unsafe { libc::syscall(libc::SYS_gettid) as libc::pid_t }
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
            for address in [edge - 4, edge, 0, usize::MAX - 3] {
                assert!(!read(address, &mut bytes), "{address:x}");
            }
        }
    }
}

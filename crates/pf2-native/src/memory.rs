/// Gives freed memory back to the kernel. glibc keeps it otherwise, in an arena that no other thread may ever use.
pub fn release_freed() {
    // SAFETY: takes no pointer.
    unsafe { libc::malloc_trim(0) };
}

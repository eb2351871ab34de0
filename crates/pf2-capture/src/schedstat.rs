//! The scheduler's account of how long a thread was runnable without a CPU.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Schedstat {
    pub queued: u64,
    /// How often the thread was given a CPU.
    pub turns: u64,
}

impl Schedstat {
    /// That of the calling thread. No descriptor is kept, since there can be thousands of threads.
    pub fn own() -> Option<Self> {
        let mut text = [0u8; 64];
        // SAFETY: the path ends in NUL, the buffer is as long as stated, and the descriptor is this function's own.
        let length = unsafe {
            let file = libc::open(c"/proc/thread-self/schedstat".as_ptr(), libc::O_RDONLY | libc::O_CLOEXEC);
            if file < 0 {
                return None;
            }
            let length = libc::read(file, text.as_mut_ptr().cast(), text.len());
            libc::close(file);
            length
        };
        let text = core::str::from_utf8(text.get(..usize::try_from(length).ok()?)?).ok()?;
        let mut numbers = text.split_ascii_whitespace().skip(1).map(|number| number.parse().ok());
        // A kernel that keeps no such account writes zeros.
        Some(Self { queued: numbers.next()??, turns: numbers.next()?? }).filter(|stat| stat.turns > 0)
    }
}

//! What /proc tells of this process and its threads.

use std::fs;

use pf2_capture::clock::Tid;

pub fn all() -> Vec<Tid> {
    let entries = fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

fn read(tid: Tid, file: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&fs::read(format!("/proc/self/task/{tid}/{file}")).ok()?).into_owned())
}

pub fn name(tid: Tid) -> Option<String> {
    Some(read(tid, "comm")?.trim_end().to_owned())
}

/// Whether the thread waits for something other than a CPU.
pub fn is_asleep(tid: Tid) -> bool {
    read(tid, "stat").is_some_and(|stat| stat.rsplit_once(") ").is_some_and(|(_, rest)| rest.starts_with(['S', 'D'])))
}

/// The program counter and stack pointer of a thread that is asleep.
pub fn pc_and_sp(tid: Tid) -> Option<(usize, usize)> {
    let line = read(tid, "syscall")?;
    let mut last = line.split_whitespace().rev().map(|word| usize::from_str_radix(word.strip_prefix("0x")?, 16).ok());
    Some((last.next()??, last.next()??))
}

pub fn resident_bytes() -> Option<u64> {
    let pages: u64 = fs::read_to_string("/proc/self/statm").ok()?.split(' ').nth(1)?.parse().ok()?;
    // SAFETY: takes no pointer.
    Some(pages * unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64)
}

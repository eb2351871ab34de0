//! Unwinding by the system's own unwinder, normally libgcc's.

use core::ffi::{CStr, c_void};
use core::{mem, slice};

use super::{NativeStack, Registers};

/// Fills `addresses` from its end. The walk starts here, and a signal handler's own frames are dropped on reaching
/// the interrupted one.
pub fn walk(registers: Registers, addresses: &mut [usize]) -> NativeStack<'_> {
    let (mut free, mut complete) = (addresses.len(), false);
    let mut has_reached_leaf = false;
    let visit = |frame: &backtrace::Frame| {
        let pc = frame.ip() as usize;
        complete = pc == 0;
        let is_leaf = !has_reached_leaf && pc == registers.pc;
        if is_leaf {
            (free, has_reached_leaf) = (addresses.len(), true);
        }
        let Some(address) = addresses.get_mut(free.wrapping_sub(1)).filter(|_| !complete) else { return false };
        *address = if is_leaf { pc } else { pc - 1 };
        free -= 1;
        true
    };
    // SAFETY: the lock that this variant leaves out is needed only on Windows.
    unsafe { backtrace::trace_unsynchronized(visit) };
    NativeStack { addresses: addresses.get(free..).unwrap_or_default(), complete }
}

/// From GCC 12, if built against glibc 2.35 or later, libgcc finds tables with `_dl_find_object`. Any other unwinder
/// calls `dl_iterate_phdr`, which takes the loader's lock.
pub fn is_lock_free() -> bool {
    unsafe extern "C" {
        fn _Unwind_Backtrace(visit: *const c_void, data: *mut c_void) -> libc::c_int;
    }

    // The first walk sets libgcc up, under a lock.
    walk(Registers::here(), &mut [0]);
    imports(_Unwind_Backtrace as *const c_void, c"_dl_find_object")
}

/// Whether the library that holds `function` refers to the symbol `name`.
fn imports(function: *const c_void, name: &CStr) -> bool {
    // SAFETY: libgcc is never unloaded. A library's first segment is mapped from its ELF header on, and holds its
    // program headers and the names of the symbols that it imports.
    let first_segment = unsafe {
        let mut library: libc::Dl_info = mem::zeroed();
        if libc::dladdr(function, &mut library) == 0 {
            return false;
        }
        let base = library.dli_fbase.cast::<u8>();
        let header = &*base.cast::<libc::Elf64_Ehdr>();
        let segments = base.add(header.e_phoff as usize).cast::<libc::Elf64_Phdr>();
        let segments = slice::from_raw_parts(segments, header.e_phnum.into());
        let size = segments.iter().find(|segment| segment.p_type == libc::PT_LOAD).map_or(0, |first| first.p_filesz);
        slice::from_raw_parts(base, size as usize)
    };
    first_segment.split(|&byte| byte == 0).any(|text| text == name.to_bytes())
}

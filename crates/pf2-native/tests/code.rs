use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use pf2_native::code::{Modules, Symbols};

fn name_at(address: usize) -> (String, String) {
    let (modules, mut symbols) = (Modules::scan(None), Symbols::default());
    symbols.resolve(&modules, &[address]);
    let symbol = &symbols.get(address)[0];
    (symbol.name.clone(), symbol.library.clone())
}

#[test]
fn names_functions_of_the_program_and_of_libc() {
    assert_eq!(name_at(name_at as *const () as usize + 4).0, "code::name_at");
    assert_eq!(name_at(libc::qsort as *const () as usize), ("qsort".into(), "libc.so.6".into()));
}

#[test]
fn an_address_in_no_library_has_no_name() {
    let (modules, mut symbols) = (Modules::scan(None), Symbols::default());
    symbols.resolve(&modules, &[0, 4096, usize::MAX]);
    assert!(symbols.get(4096).is_empty());
    assert_eq!(modules.lasting_address(4096), None);
}

#[test]
fn a_child_forked_during_a_scan_can_scan() {
    let (modules, is_done) = (Modules::scan(None), AtomicBool::new(false));
    // SAFETY: the child leaves by `_exit`, or by its alarm if it hangs.
    let status_of_child = || unsafe {
        let (child, mut status) = (libc::fork(), -1);
        if child == 0 {
            libc::alarm(10);
            libc::_exit(modules.is_stale().into());
        }
        libc::waitpid(child, &mut status, 0);
        status
    };
    let failure = thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Relaxed) {
                Modules::scan(None);
                thread::yield_now();
            }
        });
        let failure = (0..50).map(|_| status_of_child()).find(|&status| status != 0);
        is_done.store(true, Relaxed);
        failure
    });
    assert_eq!(failure, None);
}

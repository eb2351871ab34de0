//! Where the interpreter's own machine code is.

mod search;

use std::ops::Range;
use std::sync::Arc;

use magnus::{Error, Ruby};
use pf2_native::code::Modules;
use pf2_profile::Engine;
use pf2_profile::weave::{Capture, Code, Landmarks, Seam, Woven};

pub struct Interpreter {
    landmarks: Landmarks,
}

impl Interpreter {
    /// Runs a little Ruby code. An error is the program's own, such as a signal that arrived meanwhile.
    pub fn locate(ruby: &Ruby, modules: &Arc<Modules>) -> Result<Self, Error> {
        let code_around = |function: *const ()| modules.map().find(function as usize).map(|module| module.code());
        let libruby = code_around(rb_sys::rb_profile_frames as *const ()).unwrap_or_default();
        let profiler = code_around(Self::locate as *const ()).unwrap_or_default();
        let landmarks = search::find_loop(ruby, modules, Landmarks { libruby, profiler, ..Landmarks::default() })?;
        Ok(Self { landmarks })
    }

    /// Whether the code at `address` is libruby's.
    pub fn owns(&self, address: usize) -> bool {
        self.landmarks.libruby.contains(&address)
    }

    /// Replaces `out` with one stack, root first. Its native addresses are for `Symbols`, not for reading memory.
    pub fn weave(&self, modules: &Modules, capture: Capture, out: &mut Vec<Woven>) -> Engine {
        self.landmarks.weave(&Libraries(modules), capture, out)
    }

    pub fn find_seams(&self, capture: Capture, out: &mut Vec<Seam>) -> bool {
        self.landmarks.find_seams(capture, out)
    }
}

struct Libraries<'a>(&'a Modules);

impl Code for Libraries<'_> {
    fn lasting_address(&self, address: usize) -> Option<usize> {
        self.0.lasting_address(address)
    }

    fn function_at(&self, address: usize) -> Option<Range<usize>> {
        self.0.function_at(address)
    }
}

use std::ops::Range;

use super::{Code, Landmarks, VmFrame, Woven, visible};

/// The frames between one `rb_vm_exec` and the next.
///
/// libruby's frames show only at the very end of the stack, where they are doing work. Anywhere else they merely lead
/// from one method to the next. Other libraries' frames always show.
pub struct Run<'a, C> {
    pub landmarks: &'a Landmarks,
    pub code: &'a C,
    pub ruby: &'a [VmFrame],
    pub frames: Range<usize>,
    pub native: &'a [usize],
    pub is_leaf: bool,
}

impl<C: Code> Run<'_, C> {
    #[inline]
    pub fn weave(self, out: &mut Vec<Woven>) {
        if !self.is_leaf && self.native.iter().all(|address| self.lasting_if_foreign(*address).is_none()) {
            out.extend(visible(self.ruby, self.frames));
        } else {
            self.interleave(out);
        }
    }

    fn interleave(&self, out: &mut Vec<Woven>) {
        let mut native = self.native;
        let mut follows_c_method = false;
        for index in self.frames.clone().filter(|&index| self.ruby[index].visible) {
            if let Some(function) = self.ruby[index].c_function {
                let (callers, rest) = native.split_at(self.entry_of(function, native, follows_c_method));
                self.push_foreign(callers, out);
                (native, follows_c_method) = (rest, true);
            }
            out.push(Woven::Ruby(index));
        }
        if self.is_leaf { self.push_leaf(native, out) } else { self.push_foreign(native, out) }
    }

    /// Where in `native` a C method begins. After another C method, `native` starts with that one's frames.
    fn entry_of(&self, function: usize, native: &[usize], follows_c_method: bool) -> usize {
        let extent = self.code.function_at(function).unwrap_or_default();
        let own_frame = (usize::from(follows_c_method)..native.len()).find(|&index| extent.contains(&native[index]));
        // A tail call leaves no frame. If an extension called this method, it did so through libruby.
        let is_foreign = |address: &&usize| !self.landmarks.libruby.contains(address);
        own_frame.unwrap_or_else(|| if follows_c_method { native.iter().take_while(is_foreign).count() } else { 0 })
    }

    fn push_foreign(&self, native: &[usize], out: &mut Vec<Woven>) {
        out.extend(native.iter().filter_map(|&address| self.lasting_if_foreign(address)).map(Woven::Native));
    }

    fn push_leaf(&self, native: &[usize], out: &mut Vec<Woven>) {
        let native = self.landmarks.before_profiler(native);
        let is_engine = |address: &usize| self.landmarks.vm_exec_core.contains(address);
        let (engine, work) = native.split_at(native.iter().rposition(is_engine).map_or(0, |index| index + 1));
        self.push_foreign(engine, out);
        out.extend(work.iter().filter_map(|&address| self.code.lasting_address(address)).map(Woven::Native));
    }

    #[inline]
    fn lasting_if_foreign(&self, address: usize) -> Option<usize> {
        let is_ours = self.landmarks.libruby.contains(&address) || self.landmarks.profiler.contains(&address);
        if is_ours { None } else { self.code.lasting_address(address) }
    }
}

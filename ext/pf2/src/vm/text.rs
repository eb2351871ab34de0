//! Ruby's strings as UTF-8. Nothing here allocates in Ruby or lets another thread run.

use std::borrow::Cow;
use std::ffi::CStr;

use magnus::RString;
use magnus::rb_sys::AsRawValue;
use pf2_native::charset;

/// Converts what can be converted, and replaces bytes that are still not UTF-8.
pub fn to_utf8(text: RString) -> String {
    // SAFETY: the bytes are copied before Ruby runs again.
    unsafe { borrow_utf8(&text) }.into_owned()
}

/// # Safety
/// Ruby does not run while the result lives.
#[inline]
pub unsafe fn borrow_utf8(text: &RString) -> Cow<'_, str> {
    // SAFETY: the contract.
    let bytes = unsafe { text.as_slice() };
    if bytes.is_ascii() && !bytes.contains(&0) {
        // SAFETY: ASCII is UTF-8.
        return Cow::Borrowed(unsafe { str::from_utf8_unchecked(bytes) });
    }
    // SAFETY: every string has an encoding, and every encoding a name.
    let encoding = unsafe { CStr::from_ptr((*rb_sys::rb_enc_get(text.as_raw())).name) };
    let converted = (encoding != c"UTF-8").then(|| charset::to_utf8(bytes, encoding)).flatten();
    converted.map_or_else(|| String::from_utf8_lossy(bytes), Cow::Owned)
}

use std::ffi::CStr;

/// Converts from the named character set. Ruby's own converters may load a library and so run other threads, which a
/// postponed job must not.
pub fn to_utf8(bytes: &[u8], charset: &CStr) -> Option<String> {
    let mut converted = vec![0u8; 4 * bytes.len()];
    let (mut from, mut from_left) = (bytes.as_ptr().cast_mut().cast(), bytes.len());
    let (mut to, mut to_left) = (converted.as_mut_ptr().cast(), converted.len());
    // SAFETY: the names end in NUL, each buffer is as long as stated, and iconv does not write to its input.
    unsafe {
        let converter = libc::iconv_open(c"UTF-8".as_ptr(), charset.as_ptr());
        if converter as isize == -1 {
            return None;
        }
        libc::iconv(converter, &mut from, &mut from_left, &mut to, &mut to_left);
        libc::iconv_close(converter);
    }
    converted.truncate(converted.len() - to_left);
    String::from_utf8(converted).ok().filter(|_| from_left == 0)
}

use magnus::RString;

/// Converts what can be converted, and replaces bytes that are still not UTF-8.
pub fn to_utf8(text: RString) -> String {
    // SAFETY: the bytes are copied before Ruby runs again.
    text.to_string().unwrap_or_else(|_| String::from_utf8_lossy(unsafe { text.as_slice() }).into_owned())
}

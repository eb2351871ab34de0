//! Turns a linker's names into the ones in the source.

use cpp_demangle::DemangleOptions;

/// Leaves out what differs between builds of one function: Rust's hashes, symbol versions, and the suffixes of a
/// compiler's clones (`.cold`, `.part.0`, `.llvm.123`). C++ parameters go too, as they can run to pages.
pub fn readable(symbol: &str) -> String {
    let symbol = symbol.split('@').next().unwrap_or(symbol);
    let whole = without_clone_suffix(symbol);
    if let Ok(rust) = rustc_demangle::try_demangle(whole) {
        return format!("{rust:#}");
    }
    let options = DemangleOptions::new().no_params().no_return_type();
    let cpp =
        whole.starts_with("_Z").then(|| cpp_demangle::Symbol::new(whole).ok()?.demangle_with_options(&options).ok());
    cpp.flatten().unwrap_or_else(|| whole.to_owned())
}

/// Go and Rust have dots within names, so only known suffixes go.
fn without_clone_suffix(symbol: &str) -> &str {
    const CLONES: [&str; 8] = ["cold", "part", "isra", "constprop", "lto_priv", "llvm", "localalias", "__uniq"];

    let starts_suffix = |&dot: &usize| symbol[dot + 1..].split('.').next().is_some_and(|word| CLONES.contains(&word));
    symbol.match_indices('.').map(|(dot, _)| dot).find(starts_suffix).map_or(symbol, |dot| &symbol[..dot])
}

#[cfg(test)]
mod tests {
    use super::readable;

    #[test]
    fn names_read_as_in_the_source() {
        for (symbol, name) in [
            ("rb_hash_aref", "rb_hash_aref"),
            ("f", "f"),
            ("gc_mark.part.0.cold", "gc_mark"),
            ("memcpy@@GLIBC_2.14", "memcpy"),
            ("runtime.partition", "runtime.partition"),
            ("_ZN6shapes6Circle4areaEid.isra.0", "shapes::Circle::area"),
            ("_ZN4yjit4core9gen_block17h0123456789abcdefE.llvm.42", "yjit::core::gen_block"),
            ("_RNvCs1234_7mycrate3foo", "mycrate::foo"),
            ("_Znot mangled", "_Znot mangled"),
        ] {
            assert_eq!(readable(symbol), name);
        }
    }
}

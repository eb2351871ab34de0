//! Puts the data, the markup, the style sheet and the scripts into one file.

use std::io::{self, BufWriter, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

macro_rules! scripts {
    ($($name:ident)*) => { [$(include_str!(concat!("assets/", stringify!($name), ".js"))),*] };
}

/// Modules, each after those that it imports. They are joined into one by leaving out the `import` lines, so an
/// import takes a single line and renames nothing, and no two modules have a top-level name in common.
const SCRIPTS: &[&str] = &scripts!(
    dom format data view tree sums calls branch paint tooltip parts table flame tracks range timeline
    methods_tab source_tab gvl_tab labels_tab markers_tab about_tab details toolbar tabs main
);

const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>pf2</title>"#;

pub fn write(data: &impl Serialize, out: impl Write) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    writeln!(out, "{HEAD}\n<style>\n{}</style>", include_str!("assets/page.css"))?;
    writeln!(out, "<body aria-busy=\"true\">\n{}", include_str!("assets/page.html"))?;
    write!(out, r#"<script id="profile" type="application/json">"#)?;
    data.serialize(&mut Serializer::with_formatter(&mut out, InsideScript))?;
    writeln!(out, "</script>\n<script type=\"module\">")?;
    for line in SCRIPTS.iter().flat_map(|script| script.lines()).filter(|line| !line.starts_with("import ")) {
        writeln!(out, "{line}")?;
    }
    writeln!(out, "</script>\n</body>\n</html>")?;
    out.flush()
}

/// JSON with no `<`, which is the only character that can end a script element or change how it is parsed.
struct InsideScript;

impl Formatter for InsideScript {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, out: &mut W, fragment: &str) -> io::Result<()> {
        out.write_all(fragment.replace('<', "\\u003c").as_bytes())
    }
}

//! Removes the literals from SQL, so that a profile can be shared and repeats of one query look alike.

/// The most bytes of a query that are kept.
const MAX_LENGTH: usize = 1000;

/// What the databases disagree on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// Double quotes enclose names, and a backslash in a string is itself.
    Standard,
    /// Double quotes enclose strings, a backslash escapes, and `#` starts a comment.
    MySql,
}

/// Each literal and placeholder becomes `?`, and a list of them a single one. Comments go, as they carry request ids.
pub fn scrub(sql: &[u8], dialect: Dialect) -> String {
    let mut out = Vec::with_capacity(sql.len().min(MAX_LENGTH));
    let mut rest = sql;
    while !rest.is_empty() && out.len() <= MAX_LENGTH {
        let (token, length) = next_token(rest, dialect);
        let (text, after) = rest.split_at(length.min(rest.len()));
        match token {
            Token::Space if out.last().is_none_or(|&last| last == b' ') => {}
            Token::Space => out.push(b' '),
            Token::Literal => push_literal(&mut out),
            Token::Other if text == b")" => close_list(&mut out),
            Token::Other => out.extend_from_slice(text),
        }
        rest = after;
    }
    if out.len() > MAX_LENGTH {
        out.truncate(MAX_LENGTH - 3);
        out.extend_from_slice(b"...");
    }
    out.truncate(out.trim_ascii_end().len());
    String::from_utf8(out).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

enum Token {
    Space,
    Literal,
    Other,
}

/// What `text` starts with, and its length. Whatever is never closed runs to the end.
fn next_token(text: &[u8], dialect: Dialect) -> (Token, usize) {
    let mysql = dialect == Dialect::MySql;
    match text {
        [b'/', b'*', rest @ ..] => (Token::Space, 2 + through(rest, b"*/")),
        [b'-', b'-', ..] => (Token::Space, through(text, b"\n")),
        [b'#', ..] if mysql => (Token::Space, through(text, b"\n")),
        [first, ..] if first.is_ascii_whitespace() => (Token::Space, 1),
        [b'\'', ..] => (Token::Literal, quoted(text, mysql)),
        [b'"', ..] if mysql => (Token::Literal, quoted(text, true)),
        [b'"' | b'`', ..] => (Token::Other, quoted(text, false)),
        [b'e' | b'E', b'\'', ..] => (Token::Literal, 1 + quoted(&text[1..], true)),
        [b'x' | b'X' | b'b' | b'B' | b'n' | b'N', b'\'', ..] => (Token::Literal, 1 + quoted(&text[1..], mysql)),
        [b'?', ..] => (Token::Literal, 1),
        [b'0'..=b'9', ..] | [b'$' | b'.' | b'-', b'0'..=b'9', ..] => (Token::Literal, number(text)),
        [b'$', rest @ ..] if !mysql && rest.get(word(rest)) == Some(&b'$') => {
            let (tag, body) = text.split_at(word(rest) + 2);
            (Token::Literal, tag.len() + through(body, tag))
        }
        _ => match &text[..word(text).max(1)] {
            word if word.eq_ignore_ascii_case(b"true") || word.eq_ignore_ascii_case(b"false") => {
                (Token::Literal, word.len())
            }
            word => (Token::Other, word.len()),
        },
    }
}

fn word(text: &[u8]) -> usize {
    text.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()).count()
}

fn number(text: &[u8]) -> usize {
    let goes_on = |pair: &&[u8]| matches!(pair, [b'e' | b'E', b'+' | b'-'] | [_, b'.']) || word(&pair[1..]) == 1;
    1 + text.windows(2).take_while(goes_on).count()
}

fn through(text: &[u8], end: &[u8]) -> usize {
    text.windows(end.len()).position(|window| window == end).map_or(text.len(), |start| start + end.len())
}

fn quoted(text: &[u8], backslash_escapes: bool) -> usize {
    let mut at = 1;
    while let Some(&byte) = text.get(at) {
        at += 1;
        let closes = byte == text[0];
        if (closes && text.get(at) == Some(&byte)) || (byte == b'\\' && backslash_escapes) {
            at += 1;
        } else if closes {
            break;
        }
    }
    at
}

/// Joins `?, ?` into `?`.
fn push_literal(out: &mut Vec<u8>) {
    match out.trim_ascii_end().strip_suffix(b"?,") {
        Some(before) => out.truncate(before.len() + 1),
        None => out.push(b'?'),
    }
}

/// Joins `(?), (?)` into `(?)`.
fn close_list(out: &mut Vec<u8>) {
    match out.strip_suffix(b"(?").and_then(|before| before.trim_ascii_end().strip_suffix(b"(?),")) {
        Some(before) => out.truncate(before.len() + 3),
        None => out.push(b')'),
    }
}

#[cfg(test)]
mod tests {
    use super::Dialect::{MySql, Standard};
    use super::*;

    #[test]
    fn removes_every_kind_of_literal() {
        for (dialect, sql, expected) in [
            (
                Standard,
                r#"SELECT "t1"."a" FROM t1 WHERE b = 'it''s' LIMIT 5"#,
                r#"SELECT "t1"."a" FROM t1 WHERE b = ? LIMIT ?"#,
            ),
            (Standard, r"a = 'c:\' AND b = 'secret'", "a = ? AND b = ?"),
            (Standard, r"a = E'it\'s' OR b = x'1f' OR c = $1 OR d = TRUE", "a = ? OR b = ? OR c = ? OR d = ?"),
            (Standard, "a = $$it's$$ OR b = $tag$ $$ $tag$ OR c", "a = ? OR b = ? OR c"),
            (Standard, "a = -1.5e-3 OR b = 0xFF OR c = .5 OR d #> e", "a = ? OR b = ? OR c = ? OR d #> e"),
            (Standard, "/* id:7 */ SELECT\n  größe -- note\r\nFROM t /*user:'a'*/", "SELECT größe FROM t"),
            (Standard, "a IN (1, 2,3) OR b IN (?, ?)", "a IN (?) OR b IN (?)"),
            (Standard, "VALUES (1, 'a'), (2, 'b'),(3, 'c')", "VALUES (?)"),
            (Standard, "a = 'never closed", "a = ?"),
            (MySql, r#"`a1` = "secret" AND b = 'it\'s' # note"#, "`a1` = ? AND b = ?"),
        ] {
            assert_eq!(scrub(sql.as_bytes(), dialect), expected);
        }
    }

    #[test]
    fn cuts_a_long_query() {
        let scrubbed = scrub("SELECT a, ".repeat(10_000).as_bytes(), Standard);
        assert_eq!((scrubbed.len(), scrubbed.ends_with("...")), (MAX_LENGTH, true));
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(7),
            ..Default::default()
        })]

        #[test]
        fn nothing_of_a_quoted_string_is_left(text in r#"['"\\$*/a-z0-9é -]{0,30}"#) {
            let standard = format!("a = '{}' OR b", text.replace('\'', "''"));
            let mysql = format!("a = '{}' OR b", text.replace('\\', r"\\").replace('\'', r"\'"));
            assert_eq!(scrub(standard.as_bytes(), Standard), "a = ? OR b");
            assert_eq!(scrub(mysql.as_bytes(), MySql), "a = ? OR b");
            // Malformed SQL has no right result, but has one.
            assert!(scrub(text.as_bytes(), Standard).len() <= text.len());
        }
    }
}

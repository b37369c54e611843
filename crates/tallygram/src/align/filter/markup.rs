//! Takes tags, entities and placeholders out of a pair. Both sides have them whatever they say, so
//! they would make any two texts look related.

/// The characters that markup starts with.
pub(super) const OPENERS: [char; 5] = ['<', '[', '&', '%', '{'];
/// No tag is looked for beyond so many bytes, so that the time stays linear.
const LONGEST: usize = 2048;

/// The sides with a space in place of each piece of markup.
pub(super) fn stripped(sides: &[String; 2]) -> [String; 2] {
    sides.each_ref().map(|side| {
        let (mut plain, mut rest) = (String::with_capacity(side.len()), side.as_str());
        while let Some(start) = rest.find(OPENERS) {
            plain.push_str(&rest[..start]);
            rest = &rest[start..];
            let length = length_of(&rest[..rest.floor_char_boundary(LONGEST)], sides);
            plain.push_str(if length.is_some() { " " } else { &rest[..1] });
            rest = &rest[length.unwrap_or(1)..];
        }
        plain + rest
    })
}

/// That of the markup which the text starts with, if it does.
fn length_of(text: &str, sides: &[String; 2]) -> Option<usize> {
    let rest = &text[1..];
    let end_of = |kind: fn(char) -> bool| text.len() - rest.trim_start_matches(kind).len();
    let closed_by = |end: usize, closer| text[end..].starts_with(closer).then_some(end + 1);
    match text.as_bytes()[0] {
        b'<' => tag(text, '>', sides),
        b'[' => tag(text, ']', sides),
        b'&' => closed_by(end_of(|c| c.is_ascii_alphanumeric() || c == '#'), ';'),
        b'{' => closed_by(end_of(|c| c.is_ascii_alphanumeric() || c == '_'), '}'),
        _ => {
            // As in `%s` and `%2$-8.3lu`, but not in `5%ige`.
            let flags = end_of(|c| c.is_ascii_digit() || "$-+#.*lzh".contains(c));
            let kind = &text[flags..];
            let after = kind.strip_prefix(|c| "sdiuxXcfgpm".contains(c))?;
            (!after.starts_with(|c: char| c.is_ascii_alphabetic())).then_some(flags + 1)
        }
    }
}

/// A word in brackets, as in `cp <file>`, is text unless it is plainly a tag or was not translated.
fn tag(text: &str, closer: char, sides: &[String; 2]) -> Option<usize> {
    let whole = &text[..=text.find(closer)?];
    let (opener, inner) = whole[..whole.len() - 1].split_at(1);
    let named = inner.strip_prefix('/').unwrap_or(inner);
    let attributes = named.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == ':');
    let name = &named[..named.len() - attributes.len()];
    let is_tag = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && match attributes.trim_end_matches(['/', ' ']) {
            "" if inner != name => true,
            "" => {
                let closing = format!("{opener}/{name}{closer}");
                sides.iter().any(|side| side.contains(&closing))
                    || sides.iter().all(|side| side.contains(whole))
            }
            attributes => attributes.starts_with([' ', '=']) && attributes.contains('='),
        };
    is_tag.then_some(whole.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_goes_and_text_stays() {
        for (source, target, expected) in [
            ("<li><a href=\"/x y\">Go</a><br/>", "<li>Va", "Go"),
            ("[b]a&nbsp;b[/b] {0} %2$-8.3lu", "", "a b"),
            ("cp <file> [option] <é", "cp <fichier>", "cp <file> [option] <é"),
            ("a < b > c, 5%ige R&D {a b} 5%", "", "a < b > c, 5%ige R&D {a b} 5%"),
        ] {
            let [plain, _] = stripped(&[source, target].map(str::to_owned));
            assert_eq!(Vec::from_iter(plain.split_whitespace()).join(" "), expected);
        }
    }
}

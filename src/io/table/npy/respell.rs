//! Respells a header so that `npyz` reads it, in linear time and without a panic.
//!
//! `npyz` 0.9 backtracks at each level of nesting, multiplies a shape unchecked, and panics on some
//! sums. It also refuses Python 2's `3L`, line breaks, and a few of NumPy's types.

use npyz::{Endianness, TypeStr};

/// A structured type nests a tuple in a list in the dictionary, and a shape in that.
const MAX_DEPTH: usize = 4;

/// The dictionary at the start of `text`, with only lists, strings, counts and booleans in it.
pub(super) fn respell(text: &str) -> Result<String, &'static str> {
    let mut rest = text.trim_start().strip_prefix('{').ok_or("it is not a dictionary")?;
    let (mut output, mut depth, mut elements) = (String::from("{"), 1, 1_u64);
    while depth > 0 {
        let first = rest.chars().next().ok_or("a bracket is not closed")?;
        let mut length = 1;
        match first {
            '{' | '[' | '(' if depth == MAX_DEPTH => return Err("it is nested too deeply"),
            '{' | '[' | '(' => {
                (depth, elements) = (depth + 1, 1);
                output.push('[');
            }
            '}' | ']' | ')' => {
                depth -= 1;
                output += if depth == 0 { "}" } else { "]," };
            }
            // Each item brings its own comma, which after a key gives way.
            ':' if depth == 1 => {
                output.pop();
                output.push(':');
            }
            ',' | ':' | ' ' | '\t'..='\r' => {}
            '\'' | '"' => {
                let (string, _) = rest[1..].split_once(first).ok_or("a quote is not closed")?;
                length = string.len() + 2;
                output += &literal(string);
            }
            _ => {
                length = rest.bytes().take_while(u8::is_ascii_alphanumeric).count();
                output += &match &rest[..length] {
                    "" => return Err("it has more than strings, counts and booleans"),
                    word @ ("True" | "False") => format!("{word},"),
                    word if first.is_ascii_digit() => {
                        let count = word.strip_suffix('L').unwrap_or(word).parse::<u64>();
                        let count = count.map_err(|_| "a dimension is not a 64-bit count")?;
                        // Counting each as 2 or more bounds the number of dimensions too.
                        let product = elements.checked_mul(count.max(2));
                        elements = product.ok_or("the array's shape is too large")?;
                        format!("{count},")
                    }
                    word => literal(word),
                };
            }
        }
        rest = &rest[length..];
    }
    Ok(output)
}

/// A string as an item, with a stand-in for a type that `npyz` lacks.
fn literal(string: &str) -> String {
    let string = match string.as_bytes() {
        _ if string.parse::<TypeStr>().is_ok() => string.to_owned(),
        [b'<' | b'>', b'M' | b'm', b'8', ..] => format!("{}[s]", &string[..3]),
        [b'<' | b'>', b'f', b'1', b'2'] | [b'<' | b'>', b'c', b'2', b'4'] => {
            format!("|V{}", &string[2..])
        }
        [b'=' | b'|', b'A'..=b'z', b'0'..=b'9', ..] => {
            format!("{}{}", Endianness::of_machine(), &string[1..])
        }
        _ => string.to_owned(),
    };
    // Punctuation in a column's name does not matter.
    format!("'{}',", string.replace(['\\', '\'', '\n', '\r'], " "))
}

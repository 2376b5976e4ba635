//! JSON as glTF has it, read so that running out of memory is an error.
//!
//! An integer may be written as `3.0` or `3e0`, and the last of two equal keys counts.

use std::marker::PhantomData;
use std::ops::Deref;
use std::{fmt, io};

use serde::de::{self, Deserialize, DeserializeOwned, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::io::model::parts::check_spare_room;
use crate::io::{Error, Result};
use crate::memory::{self, TryGrow};

/// `serde_json` has one buffer, which it grows without a check: for the digits of a number, for
/// a string that has escapes, and for the brackets around a value that it skips.
const MAX_BUFFERED_BYTES: usize = 1 << 16;

/// Declares structs that are read from objects, with the key and any default of each field.
macro_rules! objects {
    ($($(#[$about:meta])* struct $name:ident {
        $($(#[$doc:meta])* $key:literal => $field:ident: $type:ty $(= $default:expr)?,)*
    })*) => {$(
        $(#[$about])*
        pub(super) struct $name {
            $($(#[$doc])* pub $field: $type,)*
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
                use serde::de::{Error, IgnoredAny, MapAccess, Visitor};
                struct Fields;
                impl<'de> Visitor<'de> for Fields {
                    type Value = $name;

                    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                        f.write_str("an object")
                    }

                    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<$name, M::Error> {
                        $(let mut $field = None;)*
                        while let Some(key) = map.next_key_seed(super::json::Key(&[$($key),*]))? {
                            match key {
                                $($key => $field = map.next_value()?,)*
                                _ => map.next_value().map(|IgnoredAny| ())?,
                            }
                        }
                        Ok($name {
                            $($field: $field$(.or_else(|| Some($default)))?
                                .ok_or_else(|| Error::missing_field($key))?,)*
                        })
                    }
                }
                json.deserialize_map(Fields)
            }
        }
    )*};
}
pub(super) use objects;

/// Reads a key as the one of these that it equals, or else as an empty one.
pub(super) struct Key(pub &'static [&'static str]);

impl<'de> de::DeserializeSeed<'de> for Key {
    type Value = &'static str;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Outcome<Self::Value, D::Error> {
        json.deserialize_bytes(self)
    }
}

impl Visitor<'_> for Key {
    type Value = &'static str;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_bytes<E>(self, key: &[u8]) -> Outcome<Self::Value, E> {
        Ok(self.0.iter().find(|it| it.as_bytes() == key).unwrap_or(&""))
    }
}

type Outcome<T, E> = std::result::Result<T, E>;

/// An index, a count or a code.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Integer(pub usize);

/// A string. It stays bytes, so that only those who ask for names depend on their being text.
#[derive(Default)]
pub(super) struct Text(Vec<u8>);

pub(super) struct List<T>(Vec<T>);

/// An object that gives the accessor of each attribute. They are sorted by name, and then by place.
pub(super) struct Attributes(Vec<(Text, usize, Integer)>);

impl Attributes {
    pub fn get(&self, name: &str) -> Option<usize> {
        let after = self.0.partition_point(|it| *it.0 <= *name.as_bytes());
        self.0[..after].last().filter(|it| *it.0 == *name.as_bytes()).map(|it| it.2.0)
    }

    pub fn accessors(&self) -> impl ExactSizeIterator<Item = usize> {
        self.0.iter().map(|it| it.2.0)
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl Deref for Text {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

struct Reader<T>(PhantomData<T>);

impl<'de> Deserialize<'de> for Integer {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Outcome<Self, D::Error> {
        let value = f64::deserialize(json)?;
        if value < 0.0 || value.fract() != 0.0 {
            let found = de::Unexpected::Float(value);
            return Err(de::Error::invalid_value(found, &"an integer from 0"));
        }
        Ok(Self(value as usize))
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Outcome<Self, D::Error> {
        json.deserialize_bytes(Reader::<Self>(PhantomData))
    }
}

impl Visitor<'_> for Reader<Text> {
    type Value = Text;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Outcome<Text, E> {
        check_spare_room(0).map_err(E::custom)?;
        memory::copied(bytes).map(Text).map_err(E::custom)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Outcome<Self, D::Error> {
        json.deserialize_seq(Reader::<Self>(PhantomData))
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for Reader<List<T>> {
    type Value = List<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<S: SeqAccess<'de>>(self, mut items: S) -> Outcome<List<T>, S::Error> {
        let mut all = Vec::new();
        check_spare_room(0).map_err(de::Error::custom)?;
        while let Some(item) = items.next_element()? {
            all.try_push(item).map_err(de::Error::custom)?;
        }
        Ok(List(all))
    }
}

impl<'de> Deserialize<'de> for Attributes {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Outcome<Self, D::Error> {
        json.deserialize_map(Reader::<Self>(PhantomData))
    }
}

impl<'de> Visitor<'de> for Reader<Attributes> {
    type Value = Attributes;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Outcome<Attributes, M::Error> {
        let mut all: Vec<(Text, _, _)> = Vec::new();
        while let Some((name, accessor)) = map.next_entry::<_, Option<_>>()? {
            let entry = accessor.map(|accessor| (name, all.len(), accessor));
            all.try_extend(entry).map_err(de::Error::custom)?;
        }
        all.sort_unstable_by(|a, b| (&*a.0, a.1).cmp(&(&*b.0, b.1)));
        Ok(Attributes(all))
    }
}

/// `has_lines` says whether the JSON is the whole file.
pub(super) fn parse<T: DeserializeOwned>(json: &mut [u8], has_lines: bool) -> Result<T> {
    bound_buffer(json)?;
    serde_json::from_slice(json).map_err(|error| {
        let (line, cause) = (error.line() as u64, error.to_string());
        // An error passes through serde as its message.
        if cause.starts_with("out of memory") {
            return io::Error::from(io::ErrorKind::OutOfMemory).into();
        }
        let error = Error::invalid(format!("the JSON is not valid glTF 2: {cause}"));
        if has_lines { error.at_line(line) } else { error }
    })
}

/// Leaves nothing in a text for which `serde_json` would need more than `MAX_BUFFERED_BYTES`.
fn bound_buffer(json: &mut [u8]) -> Result<()> {
    let (mut at, mut depth, mut digits) = (0, 0usize, 0);
    while let Some(&byte) = json.get(at) {
        at += 1;
        digits = if byte.is_ascii_digit() { digits + 1 } else { 0 };
        match byte {
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            b'"' => {
                let length = string_length(&json[at..]);
                if length > MAX_BUFFERED_BYTES {
                    remove_escapes(&mut json[at..at + length]);
                }
                at += length;
            }
            _ => {}
        }
        if depth.max(digits) > MAX_BUFFERED_BYTES {
            return Err(Error::limit(format!(
                "the JSON has more than {MAX_BUFFERED_BYTES} levels, or digits in a number"
            )));
        }
    }
    Ok(())
}

/// From after its first quote to after its last, or to the end of the text.
fn string_length(text: &[u8]) -> usize {
    let mut at = 0;
    while let Some(found) = text.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if text[at + found] == b'"' {
            return at + found + 1;
        }
        at += found + 2;
    }
    text.len()
}

/// Writes out the escapes that a data URL can need, and drops the others, since no other string
/// of such a length matters. Spaces after the closing quote keep the columns that follow.
fn remove_escapes(string: &mut [u8]) {
    let (mut from, mut to) = (0, 0);
    while from < string.len() {
        let plain = memchr::memchr(b'\\', &string[from..]).unwrap_or(string.len() - from);
        string.copy_within(from..from + plain, to);
        (from, to) = (from + plain, to + plain);
        let (byte, length) = match string[from..] {
            [_, b'/', ..] => (Some(b'/'), 2),
            [_, b'u', a, b, c, d, ..] => {
                let code = str::from_utf8(&[a, b, c, d]).map(|it| u8::from_str_radix(it, 16));
                (code.ok().and_then(|it| it.ok()), 6)
            }
            _ => (None, 2),
        };
        if let Some(byte) = byte.filter(|it| it.is_ascii_graphic() && !b"\"\\".contains(it)) {
            string[to] = byte;
            to += 1;
        }
        from += length;
    }
    string[to..].fill(b' ');
}

//! The name of a node or a mesh. Some exporters write it in their system's code page, which a `String` would refuse.

use std::fmt;
use std::sync::Arc;

use serde::de::{Deserialize, Deserializer, Visitor};

use crate::io::lines::decode_name;

/// `None` if it is absent, null or empty.
#[derive(Default)]
pub(super) struct Name(pub Option<Arc<str>>);

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_option(NameVisitor)
    }
}

struct NameVisitor;

impl<'de> Visitor<'de> for NameVisitor {
    type Value = Name;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a name in quotes")
    }

    fn visit_none<E>(self) -> Result<Name, E> {
        Ok(Name(None))
    }

    fn visit_some<D: Deserializer<'de>>(self, json: D) -> Result<Name, D::Error> {
        json.deserialize_bytes(self)
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Name, E> {
        Ok(Name((!bytes.is_empty()).then(|| decode_name(bytes))))
    }
}

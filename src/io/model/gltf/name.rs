//! The name of a node or a mesh. It stays bytes, so that only those who ask for names depend on their being text.

use std::fmt;
use std::sync::Arc;

use serde::de::{Deserialize, Deserializer, Visitor};

/// `None` if it is absent, null or empty.
#[derive(Default)]
pub(super) struct Name(pub Option<Arc<[u8]>>);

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
        Ok(Name((!bytes.is_empty()).then(|| bytes.into())))
    }
}

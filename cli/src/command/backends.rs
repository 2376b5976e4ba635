//! `bulkcast backends`.

use anyhow::Result;
use bulkcast::Engine;
use clap::Args;
use serde_json::json;

use crate::compare::{BACKENDS, SOFTWARE};
use crate::output;

#[derive(Args)]
pub struct Backends {
    /// Print one line of JSON
    #[arg(long)]
    json: bool,
}

impl Backends {
    pub fn run(&self) -> Result<()> {
        let found = BACKENDS.map(|kind| (kind.name(), Engine::new(kind).map(|it| it.info())));
        if self.json {
            let entries = found.map(|(name, info)| match info {
                Ok(info) => json!({
                    "backend": name, "available": true, "device": info.device, "software": info.is_software
                }),
                Err(error) => json!({"backend": name, "available": false, "reason": error.to_string()}),
            });
            return output::print(format!("{}\n", json!(entries)));
        }
        let lines = found.map(|(name, info)| match info {
            Ok(info) if info.is_software => format!("{name:8}{} ({SOFTWARE})\n", info.device),
            Ok(info) => format!("{name:8}{}\n", info.device),
            Err(error) => format!("{name:8}{error}\n"),
        });
        output::print(lines.concat())
    }
}

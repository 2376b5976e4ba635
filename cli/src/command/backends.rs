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
    /// List the graphics adapters instead, by the numbers that --adapter takes
    #[arg(long)]
    adapters: bool,
}

impl Backends {
    pub fn run(&self) -> Result<()> {
        let found: Vec<_> = if self.adapters {
            (0..).zip(Engine::adapters()).map(|(at, info)| (format!("{at}"), Ok(info))).collect()
        } else {
            BACKENDS.map(|kind| (kind.to_string(), Engine::new(kind).map(|it| it.info()))).into()
        };
        let (found, key) = (found.into_iter(), if self.adapters { "adapter" } else { "backend" });
        if self.json {
            let entries = found.map(|(name, info)| match info {
                Ok(info) => json!({
                    key: name, "available": true, "device": info.device, "software": info.is_software
                }),
                Err(error) => json!({key: name, "available": false, "reason": error.to_string()}),
            });
            return output::print(format!("{}\n", json!(Vec::from_iter(entries))));
        }
        let lines = found.map(|(name, info)| match info {
            Ok(info) if info.is_software => format!("{name:8}{} ({SOFTWARE})\n", info.device),
            Ok(info) => format!("{name:8}{}\n", info.device),
            Err(error) => format!("{name:8}{error}\n"),
        });
        output::print(String::from_iter(lines))
    }
}

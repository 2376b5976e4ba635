//! Flags that several commands share, and the spelling of their values.

use std::fmt;
use std::path::Path;

use anyhow::{Context, Result};
use bulkcast::{BackendKind, Engine, FillRule, Nearness, Sides};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum, value_parser};

/// As much as a main thread has, which graphics drivers count on.
const STACK_BYTES: usize = 8 << 20;

/// A wrong use of the command that the parser cannot see. It ends with status 2.
#[derive(Debug)]
pub struct Usage(pub String);

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

/// A check has found what it looks for. It ends with status 3.
#[derive(Debug)]
pub struct Found;

impl fmt::Display for Found {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the check has found something")
    }
}

impl std::error::Error for Found {}

pub fn usage(message: impl fmt::Display) -> anyhow::Error {
    Usage(message.to_string()).into()
}

pub fn check_standard_input<'a>(inputs: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    match inputs.into_iter().filter(|&path| path == Path::new("-")).count() {
        0 | 1 => Ok(()),
        _ => Err(usage("only one input can be `-`, standard input")),
    }
}

#[derive(Args, Default)]
pub struct Threads {
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,
}

impl Threads {
    /// Runs `work` in a pool of that many threads.
    pub fn run(&self, work: impl FnOnce() -> Result<()> + Send) -> Result<()> {
        let threads = self.threads.map_or(0, usize::from);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES);
        pool.build().context("cannot start the threads")?.install(work)
    }
}

#[derive(Args)]
pub struct EngineOptions {
    /// What answers the queries; all decide alike
    #[arg(long, default_value = "auto", value_parser =
        PossibleValuesParser::new(["auto", "scalar", "simd", "gpu"])
            .try_map(|name| name.parse::<BackendKind>()))]
    backend: BackendKind,
    /// Run on this GPU: its number in `bulkcast backends --adapters`, or a part of its name
    #[arg(long, value_name = "N|NAME")]
    adapter: Option<String>,
    #[command(flatten)]
    threads: Threads,
}

impl EngineOptions {
    pub fn run(&self, work: impl FnOnce(&Engine) -> Result<()> + Send) -> Result<()> {
        if self.adapter.is_some() && matches!(self.backend, BackendKind::Scalar | BackendKind::Simd)
        {
            return Err(usage(format!(
                "--adapter chooses a GPU, which --backend {} does not use",
                self.backend
            )));
        }
        let open = || {
            self.adapter.as_deref().map_or_else(|| Engine::new(self.backend), Engine::on_adapter)
        };
        self.threads.run(|| work(&open()?))
    }
}

/// What to ask of each ray.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum RayQuery {
    /// The first hit
    Closest,
    /// Whether there is a hit
    Any,
    /// How many surfaces it crosses
    Count,
    /// Every crossing, in order
    All,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum SidesName {
    Both,
    Front,
    Back,
}

impl From<SidesName> for Sides {
    fn from(name: SidesName) -> Self {
        match name {
            SidesName::Both => Self::Both,
            SidesName::Front => Self::Front,
            SidesName::Back => Self::Back,
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum RuleName {
    /// An odd number of crossings
    EvenOdd,
    /// Unequal numbers of front and back crossings, so that overlapping parts stay filled
    Nonzero,
    /// A winding number of 1/2 or more in magnitude, for meshes with holes
    Winding,
}

impl From<RuleName> for FillRule {
    fn from(name: RuleName) -> Self {
        match name {
            RuleName::EvenOdd => Self::EvenOdd,
            RuleName::Nonzero => Self::NonZero,
            RuleName::Winding => Self::Winding,
        }
    }
}

/// An integer for each row: one for all, or a column of the input.
#[derive(Clone)]
pub enum PerRow {
    Value(u32),
    Column(String),
}

pub fn per_row(text: &str) -> Result<PerRow, String> {
    if text.starts_with(char::is_alphabetic) {
        return Ok(PerRow::Column(text.to_owned()));
    }
    match (text.strip_prefix("0x"), text.strip_prefix("0b")) {
        (Some(digits), _) => u32::from_str_radix(digits, 16),
        (_, Some(digits)) => u32::from_str_radix(digits, 2),
        _ => text.parse(),
    }
    .map(PerRow::Value)
    .map_err(|_| "expected a 32-bit integer, or the name of a column".into())
}

/// One of a list of columns.
pub fn column(text: &str) -> Result<String, &'static str> {
    Some(text.trim().to_owned())
        .filter(|it| !it.is_empty())
        .ok_or("expected a column's name, or its number from 1")
}

/// The value of a flag such as `--start-on-surface[=D]`.
pub fn nearness(text: &str) -> Result<Nearness<'static>, String> {
    match text {
        "on" | "off" => Ok((text == "on").into()),
        _ => not_negative(text).map(Into::into).map_err(|problem| problem + ", nor `on` or `off`"),
    }
}

pub fn not_negative(text: &str) -> Result<f64, String> {
    finite(text)
        .ok()
        .filter(|&number| number >= 0.0)
        .ok_or_else(|| format!("`{text}` is not a finite number of 0 or more"))
}

/// A distance that may be infinite.
pub fn limit(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&it| it >= 0.0).ok_or("expected a number that is not negative")
}

pub fn finite(text: &str) -> Result<f64, String> {
    let number = text.trim().parse().ok().filter(|number: &f64| number.is_finite());
    number.ok_or_else(|| format!("`{text}` is not a finite number"))
}

pub fn positive(text: &str) -> Result<f64, String> {
    finite(text).and_then(|n| if n > 0.0 { Ok(n) } else { Err("it must be positive".into()) })
}

/// `N` finite numbers with commas between them.
pub fn numbers<const N: usize>(text: &str) -> Result<[f64; N], String> {
    let numbers = text.split(',').map(finite).collect::<Result<Vec<_>, _>>()?;
    numbers.try_into().map_err(|_| format!("expected {N} numbers with commas between them"))
}

//! Timing contenders in turn, and printing the results as Markdown tables.

use std::time::Instant;

use crate::score;

pub type Contender<'a> = Box<dyn FnMut() + 'a>;

/// Each contender's best time in seconds. They take turns, so that all meet the same noise.
pub fn race(rounds: usize, contenders: &mut [Contender]) -> Vec<f64> {
    let mut best = vec![f64::INFINITY; contenders.len()];
    for _ in 0..rounds {
        for (contender, best) in contenders.iter_mut().zip(&mut best) {
            let start = Instant::now();
            contender();
            *best = best.min(start.elapsed().as_secs_f64());
        }
    }
    best
}

/// Races closures, and gives their times as an array.
macro_rules! race_all {
    ($rounds:expr, $($contender:expr),+ $(,)?) => {{
        let mut contenders = [$(Box::new($contender) as $crate::race::Contender),+];
        let times = $crate::race::race($rounds, &mut contenders);
        let mut times = times.into_iter();
        contenders.map(|_| times.next().expect("a time for each contender"))
    }};
}
pub(crate) use race_all;

/// Millions of rows a second.
pub fn rate(rows: usize, seconds: f64) -> String {
    let rate = rows as f64 / seconds / 1e6;
    format!("{rate:.*}", if rate < 1.0 { 2 } else { usize::from(rate < 100.0) })
}

pub fn percent(part: usize, whole: usize) -> String {
    format!("{:.2}%", 100.0 * part as f64 / whole as f64)
}

/// A table whose last column is a ratio.
pub struct Table {
    columns: usize,
    ratios: Vec<(String, f64)>,
}

impl Table {
    pub fn new(title: &str, columns: &[&str]) -> Self {
        println!(
            "\n### {title}\n\n| {} |\n|---|{}",
            columns.join(" | "),
            "--:|".repeat(columns.len() - 1)
        );
        Self { columns: columns.len(), ratios: Vec::new() }
    }

    pub fn row(&mut self, name: &str, cells: &[String], ratio: f64) {
        println!("| {name} | {} | {ratio:.2} |", cells.join(" | "));
        self.ratios.push((name.into(), ratio));
    }

    pub fn print_mean(&self) {
        if self.ratios.len() > 1 {
            let mean = score::geometric_mean(&self.ratios);
            println!("| **geometric mean** |{} **{mean:.2}** |", " |".repeat(self.columns - 2));
        }
    }

    /// Prints the mean, and enters it in the summary.
    pub fn score(self, work: &str, peer: &'static str) {
        self.print_mean();
        score::record(work, peer, &self.ratios);
    }
}

//! The summary of a run: each kind of work beside its peer, as a table and as a chart.

use std::fmt::Write;
use std::sync::{Mutex, PoisonError};

/// How fast bulkcast was, as a multiple of a peer's speed.
pub struct Score {
    work: String,
    peer: &'static str,
    mean: f64,
    /// The scene with the lowest ratio.
    worst: (String, f64),
}

static SCORES: Mutex<Vec<Score>> = Mutex::new(Vec::new());

pub fn geometric_mean(ratios: &[(String, f64)]) -> f64 {
    (ratios.iter().map(|(_, ratio)| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

pub fn record(work: &str, peer: &'static str, ratios: &[(String, f64)]) {
    if let Some(worst) = ratios.iter().min_by(|a, b| a.1.total_cmp(&b.1)).cloned() {
        let score = Score { work: work.into(), peer, mean: geometric_mean(ratios), worst };
        SCORES.lock().unwrap_or_else(PoisonError::into_inner).push(score);
    }
}

pub fn take() -> Vec<Score> {
    std::mem::take(&mut SCORES.lock().unwrap_or_else(PoisonError::into_inner))
}

pub fn print(scores: &[Score]) {
    println!("\n### Summary\n\n| Work | Beside | Speed | Lowest |\n|---|---|--:|---|");
    for Score { work, peer, mean, worst: (scene, least) } in scores {
        let lowest =
            if least < &(0.999 * mean) { format!("{least:.2}×, {scene}") } else { String::new() };
        println!("| {work} | {peer} | **{mean:.2}×** | {lowest} |");
    }
}

/// An SVG chart of the scores beside Embree, with a bar for each.
pub fn chart(scores: &[Score]) -> String {
    const LEFT: f64 = 300.0;
    const ROW: usize = 22;
    let scores: Vec<_> = scores.iter().filter(|score| score.peer == "Embree").collect();
    let most = scores.iter().map(|score| score.mean).fold(1.0, f64::max);
    let (x, bottom) = (|ratio: f64| LEFT + 370.0 * ratio / most, 36 + ROW * scores.len());
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='730' height='{}' font-family='sans-serif' font-size='13'>\n\
         <rect width='100%' height='100%' fill='white'/>\n\
         <text x='{LEFT}' y='20'>Speed as a multiple of Embree's</text>\n",
        bottom + 24
    );
    for (row, Score { work, mean, .. }) in scores.into_iter().enumerate() {
        let (top, color) = (34 + ROW * row, if *mean < 1.0 { "#9db7d5" } else { "#2f6db3" });
        let _ = writeln!(
            svg,
            "<text x='{}' y='{line}' text-anchor='end'>{work}</text>\
             <rect x='{LEFT}' y='{top}' width='{:.0}' height='18' fill='{color}'/>\
             <text x='{:.0}' y='{line}'>{mean:.2}×</text>",
            LEFT - 8.0,
            x(*mean) - LEFT,
            x(mean.max(1.0)) + 6.0,
            line = top + 14,
        );
    }
    let (level, label) = (x(1.0), bottom + 14);
    let _ = writeln!(
        svg,
        "<path d='M{level:.0} 28V{bottom}' stroke='#c0392b' stroke-dasharray='4 3'/>\
         <text x='{level:.0}' y='{label}' text-anchor='middle' fill='#c0392b'>Embree</text>\n</svg>"
    );
    svg
}

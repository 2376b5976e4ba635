//! Numbers as colours, and the strip under a picture that explains them.

use anyhow::Result;
use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};

use super::{Picture, Pixel, Size, pixel};
use crate::memory::extend;

const LETTER_HEIGHT: usize = RasterHeight::Size16.val();
const LETTER_WIDTH: usize = get_raster_width(FontWeight::Regular, RasterHeight::Size16);
const MARGIN: usize = 10;
const BAR_HEIGHT: usize = 14;
const HEIGHT: usize = 2 * MARGIN + BAR_HEIGHT + LETTER_HEIGHT;

/// The range of numbers that runs from dark violet to yellow.
#[derive(Clone, Copy)]
pub struct Scale {
    pub least: f64,
    pub most: f64,
}

impl Scale {
    /// The least range that holds 0 and these `values`.
    pub fn of(values: &[f64]) -> Self {
        let [least, most] = [f64::min, f64::max].map(|pick| values.iter().copied().fold(0.0, pick));
        Self { least, most: if most > least { most } else { 1.0 } }
    }

    pub fn color(self, value: f64) -> [u8; 3] {
        color_at(self.share(value))
    }

    fn share(self, value: f64) -> f64 {
        (value - self.least) / (self.most - self.least)
    }

    /// Its ends, and between them round numbers that leave at `most` so many gaps.
    fn ticks(self, most: usize) -> impl Iterator<Item = f64> {
        let gap = (self.most - self.least) / most as f64;
        let unit = 10_f64.powf(gap.log10().floor());
        let step = [1.0, 2.0, 5.0].into_iter().find(|it| it * unit >= gap).unwrap_or(10.0) * unit;
        let between =
            (0..=most).map(move |at| ((self.least / step).ceil() + at as f64) * step + 0.0);
        let has_room = move |&it: &f64| (it - self.least).min(self.most - it) > 0.9 * gap;
        [self.least, self.most].into_iter().chain(between.filter(has_room))
    }
}

fn color_at(share: f64) -> [u8; 3] {
    colorous::VIRIDIS.eval_continuous(share).into_array()
}

/// A number to four digits.
fn label(value: f64) -> String {
    let rounded: f64 = format!("{value:.3e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-3..1e7).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

fn write(strip: &mut [Pixel], width: usize, left: usize, text: &str) {
    let letters =
        text.chars().filter_map(|it| get_raster(it, FontWeight::Regular, RasterHeight::Size16));
    for (at, letter) in letters.enumerate() {
        let lines = strip.chunks_mut(width).skip(MARGIN + BAR_HEIGHT + 2);
        for (line, inks) in lines.zip(letter.rows()) {
            for (out, ink) in line.iter_mut().skip(left + at * LETTER_WIDTH).zip(inks) {
                *out = pixel(Some([u8::MAX - ink; 3]));
            }
        }
    }
}

impl Picture {
    /// With a bar of the scale's colours added below, and as many of their numbers as fit.
    pub(super) fn with_legend(mut self, scale: Scale) -> Result<Self> {
        let width = usize::from(self.size.width);
        let (mut strip, bar) =
            (vec![[u8::MAX; 4]; width * HEIGHT], width.saturating_sub(2 * MARGIN));
        for line in strip.chunks_mut(width).skip(MARGIN).take(BAR_HEIGHT) {
            for (at, out) in line.iter_mut().skip(MARGIN).take(bar).enumerate() {
                *out = pixel(Some(color_at(at as f64 / (bar.max(2) - 1) as f64)));
            }
        }
        for value in scale.ticks((bar / (12 * LETTER_WIDTH)).max(1)) {
            let (text, middle) = (label(value), (bar as f64 * scale.share(value)) as usize);
            let len = LETTER_WIDTH * text.len();
            let left = middle.saturating_sub(len / 2).min(bar.saturating_sub(len));
            write(&mut strip, width, MARGIN + left, &text);
        }
        extend(&mut self.pixels, strip)?;
        Ok(Self { size: Size { height: self.size.height + HEIGHT as u16, ..self.size }, ..self })
    }
}

#[cfg(test)]
mod tests {
    use super::{Scale, label};

    #[test]
    fn ticks_are_round() {
        let ticks =
            |values: &[f64]| Scale::of(values).ticks(7).map(label).collect::<Vec<_>>().join(" ");
        assert_eq!(
            [ticks(&[12.17]), ticks(&[145.0, -30.0])],
            ["0 12.17 2 4 6 8 10", "-30 145 0 50 100"]
        );
    }

    #[test]
    fn labels_have_four_digits() {
        let labels = [0.0, 145.0, 36.25, 1.0 / 3.0, -123_456.0, 2.5e-9].map(label);
        assert_eq!(labels, ["0", "145", "36.25", "0.3333", "-123500", "2.5e-9"]);
    }
}

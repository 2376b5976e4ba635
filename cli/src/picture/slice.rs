//! Pictures of one layer of a grid.

use anyhow::Result;

use super::{Picture, Scale, Size, pixel};
use crate::memory::collect;

/// The pixels along the longer side: at least about this many, and at most.
const SIDES: [usize; 2] = [640, 8192];
/// A narrower picture is widened, so that its legend can be read.
const LEAST_WIDTH: usize = 320;
const WHITE: [u8; 3] = [u8::MAX; 3];

/// The `value` of each column and row, with the rows running up. With `has_contour`, a white line shows where it is 0.
pub fn draw_slice(
    shape: [usize; 2],
    value: &dyn Fn([usize; 2]) -> f64,
    has_contour: bool,
) -> Result<Picture> {
    let longer = shape[0].max(shape[1]);
    let side = (SIDES[0].div_ceil(longer) * longer).min(SIDES[1]);
    let [width, height] = shape.map(|count| (count * side).div_ceil(longer));
    let at = |place: usize| {
        value([place % width * shape[0] / width, (height - 1 - place / width) * shape[1] / height])
    };
    let values = collect((0..width * height).map(at))?;
    let finite = || values.iter().copied().filter(|it| it.is_finite());
    let scale = Scale::of(&[f64::min, f64::max].map(|pick| finite().fold(0.0, pick)));
    let color = |(place, &own): (usize, &f64)| {
        let next = [(place % width + 1 < width).then_some(place + 1), Some(place + width)];
        let is_edge = next
            .into_iter()
            .flatten()
            .filter_map(|it| values.get(it))
            .any(|&it| (it > 0.0) != (own > 0.0));
        pixel(
            own.is_finite().then(|| if has_contour && is_edge { WHITE } else { scale.color(own) }),
        )
    };
    let full_width = width.max(LEAST_WIDTH);
    let mut pixels = collect(std::iter::repeat_n(pixel(None), full_width * height))?;
    let places =
        pixels.chunks_mut(full_width).flat_map(|row| &mut row[(full_width - width) / 2..][..width]);
    places.zip(values.iter().enumerate()).for_each(|(out, it)| *out = color(it));
    let size = Size { width: full_width.try_into()?, height: height.try_into()? };
    Picture { size, pixels }.with_legend(scale)
}

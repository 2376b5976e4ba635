//! Vectors and pictures, for the examples that draw.

use std::error::Error;
use std::fs::File;
use std::io::BufWriter;

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;
pub type V3 = [f64; 3];
/// Red, green and blue, from 0 to 1.
pub type Color = [f64; 3];

const FRAMES_A_SECOND: u16 = 20;

/// `point + t·direction`.
pub fn along(point: V3, t: f64, direction: V3) -> V3 {
    [0, 1, 2].map(|axis| point[axis] + t * direction[axis])
}

pub fn between(from: V3, to: V3) -> V3 {
    along(to, -1.0, from)
}

pub fn dot(a: V3, b: V3) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

pub fn length(vector: V3) -> f64 {
    dot(vector, vector).sqrt()
}

/// The corners of a box. Bit `axis` of a corner's index says that it is on the high side.
pub fn box_corners(min: V3, max: V3) -> [V3; 8] {
    std::array::from_fn(|corner| [0, 1, 2].map(|axis| [min, max][corner >> axis & 1][axis]))
}

/// The triangles over [`box_corners`], facing out.
#[rustfmt::skip]
pub const BOX_FACES: [[u32; 3]; 12] = [
    [0, 4, 6], [0, 6, 2], [1, 3, 7], [1, 7, 5], [0, 1, 5], [0, 5, 4],
    [2, 6, 7], [2, 7, 3], [0, 2, 3], [0, 3, 1], [4, 5, 7], [4, 7, 6],
];

/// A picture that starts transparent. Places are in pixels from the top left.
pub struct Canvas {
    width: usize,
    height: usize,
    pixels: Vec<[u8; 4]>,
}

impl Canvas {
    pub fn new(width: usize, height: usize) -> Self {
        Self { width, height, pixels: vec![[0; 4]; width * height] }
    }

    /// Lays `color` over a pixel, covering this share of it.
    pub fn paint(&mut self, x: usize, y: usize, color: Color, cover: f64) {
        if x >= self.width || y >= self.height || cover <= 0.0 {
            return;
        }
        let pixel = &mut self.pixels[y * self.width + x];
        let [r, g, b, alpha] = pixel.map(|byte| f64::from(byte) / 255.0);
        let alpha = cover + alpha * (1.0 - cover);
        let [r, g, b] = along([r, g, b], cover / alpha, between([r, g, b], color));
        *pixel = [r, g, b, alpha].map(|share| (share * 255.0).round() as u8);
    }

    /// A line with round ends, and so a disc if both are the same.
    pub fn stroke(&mut self, [from, to]: [[f64; 2]; 2], radius: f64, color: Color) {
        let span = |axis: usize| {
            let (low, high) = (from[axis].min(to[axis]), from[axis].max(to[axis]));
            (low - radius - 1.0) as usize..=(high + radius + 1.0) as usize
        };
        let line = [to[0] - from[0], to[1] - from[1], 0.0];
        for y in span(1) {
            for x in span(0) {
                let offset = [x as f64 + 0.5 - from[0], y as f64 + 0.5 - from[1], 0.0];
                let share = (dot(offset, line) / dot(line, line).max(1e-9)).clamp(0.0, 1.0);
                let distance = length(along(offset, -share, line));
                self.paint(x, y, color, (radius + 0.5 - distance).min(1.0));
            }
        }
    }

    /// Writes a PNG. With `overlays` it is animated, and shows them in turn on top of this picture.
    pub fn save(&self, path: &str, overlays: impl ExactSizeIterator<Item = Canvas>) -> Result<()> {
        let file = BufWriter::new(File::create(path)?);
        let mut encoder = png::Encoder::new(file, self.width as u32, self.height as u32);
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_compression(png::Compression::Fast);
        if overlays.len() > 0 {
            encoder.set_animated(overlays.len() as u32 + 1, 0)?;
            encoder.set_frame_delay(1, FRAMES_A_SECOND)?;
        }
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        for overlay in overlays {
            writer.set_blend_op(png::BlendOp::Over)?;
            writer.set_dispose_op(png::DisposeOp::Previous)?;
            writer.write_image_data(overlay.pixels.as_flattened())?;
        }
        writer.finish()?;
        println!("Saved {path}");
        Ok(())
    }
}

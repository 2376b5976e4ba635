//! The camera's flags, and framing a scene.

use std::path::Path;
use std::str::FromStr;

use anyhow::Result;
use bulkcast::{Aabb, Camera, RayBuffer, Rays, Scene};
use clap::{Args, ValueEnum};

use crate::options::{finite, numbers, positive, usage};
use crate::scene::extension;
use crate::vector::{Vec3, add_scaled, combine, cross, dot, length, point_in, sub, unit};

const MAX_SIDE: u16 = 16384;
/// The picture is this much larger than the framed bounds.
const MARGIN: f64 = 1.04;

#[derive(Clone, Copy)]
pub struct Size {
    pub width: u16,
    pub height: u16,
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let side = |text: &str| text.parse().ok().filter(|side| (1..=MAX_SIDE).contains(side));
        (text.split_once(['x', 'X']))
            .and_then(|(width, height)| Some(Self { width: side(width)?, height: side(height)? }))
            .ok_or_else(|| format!("expected a size such as 800x600, with sides up to {MAX_SIDE}"))
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Up {
    X,
    Y,
    Z,
}

impl Up {
    /// The directions to the right of a model, to its back, and up.
    pub fn basis(self) -> [Vec3; 3] {
        match self {
            Self::X => [[0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [1.0, 0.0, 0.0]],
            Self::Y => [[1.0, 0.0, 0.0], [0.0, 0.0, -1.0], [0.0, 1.0, 0.0]],
            Self::Z => [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]],
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Camera")]
pub struct CameraOptions {
    /// The picture's width and height in pixels
    #[arg(long, value_name = "WxH", default_value = "800x600")]
    size: Size,
    /// The axis that points up [default: y for glTF and OBJ, otherwise z]
    #[arg(long, value_name = "AXIS")]
    up: Option<Up>,
    /// How far the eye is from the model's front towards its right
    #[arg(long, value_name = "DEGREES", default_value_t = 30.0, conflicts_with = "eye")]
    #[arg(value_parser = finite, allow_negative_numbers = true)]
    azimuth: f64,
    /// How far the eye is above the horizontal; 90 looks straight down
    #[arg(long, value_name = "DEGREES", default_value_t = 25.0, conflicts_with = "eye")]
    #[arg(value_parser = finite, allow_negative_numbers = true)]
    elevation: f64,
    /// Where the camera is [default: where it sees the whole scene]
    #[arg(long, value_name = "X,Y,Z", value_parser = numbers::<3>, allow_hyphen_values = true)]
    eye: Option<Vec3>,
    /// What it looks at [default: the middle of the scene]
    #[arg(long, value_name = "X,Y,Z", value_parser = numbers::<3>, allow_hyphen_values = true)]
    target: Option<Vec3>,
    /// The angle from the top of the picture to the bottom
    #[arg(long, value_name = "DEGREES", default_value_t = 30.0, value_parser = field_of_view)]
    fov: f64,
    /// Use parallel rays, over this height in the scene's units [default: the whole scene]
    #[arg(long, value_name = "HEIGHT", require_equals = true, value_parser = positive)]
    #[arg(conflicts_with = "fov")]
    ortho: Option<Option<f64>>,
}

fn field_of_view(text: &str) -> Result<f64, String> {
    positive(text)
        .and_then(|it| if it < 180.0 { Ok(it) } else { Err("it must be below 180".into()) })
}

pub struct View {
    pub camera: Camera,
    pub size: Size,
    pub up: Up,
    pub world: Option<u32>,
}

impl View {
    /// These rays, in the world that is viewed.
    pub fn of_world<'a>(&self, rays: Rays<'a>) -> Rays<'a> {
        self.world.map_or(rays, |world| rays.worlds(world))
    }
    pub fn rays(&self) -> Result<RayBuffer<f64>> {
        Ok(self.camera.rays(self.size.width.into(), self.size.height.into())?)
    }
}

impl CameraOptions {
    /// The axis that points up in the scene of this file.
    pub fn up(&self, path: &Path) -> Up {
        let is_y_up = ["gltf", "glb", "obj"].contains(&extension(path).as_str());
        self.up.unwrap_or(if is_y_up { Up::Y } else { Up::Z })
    }

    /// Whether that axis is y only because the file's format usually has it so.
    pub fn guesses_y(&self, path: &Path) -> bool {
        self.up.is_none() && matches!(self.up(path), Up::Y)
    }

    /// Fills in what the flags leave open from a scene and the name of its file.
    pub fn view(&self, framed: Option<(&Path, &Scene)>) -> Result<View> {
        let up = self.up(framed.map_or(Path::new(""), |(path, _)| path));
        let bounds = framed.and_then(|(_, scene)| scene.bounds());
        if framed.is_none() && self.ortho == Some(None) {
            return Err(usage("without a scene, --ortho needs a height, as in --ortho=10"));
        }
        let bounds = with_extent(bounds.unwrap_or(Aabb::new([0.0; 3], [0.0; 3])));
        let target = self.target.unwrap_or(point_in(&bounds, [0.5; 3]));
        if self.eye == Some(target) {
            return Err(usage("--eye must differ from the target"));
        }
        let [right, top, back] = self.axes(up, target);

        // Each corner of the bounds, as its depth towards the eye and the half-height that shows it.
        let aspect = f64::from(self.size.width) / f64::from(self.size.height);
        let corners = [0, 1, 2, 3, 4, 5, 6, 7].map(|corner| {
            let corner =
                sub(point_in(&bounds, [0, 1, 2].map(|at| f64::from(corner >> at & 1))), target);
            let reach = dot(corner, top).abs().max(dot(corner, right).abs() / aspect);
            (dot(corner, back), MARGIN * reach)
        });
        let largest =
            |of: &dyn Fn((f64, f64)) -> f64| corners.map(of).into_iter().fold(0.0, f64::max);
        let diagonal = length(sub(bounds.max(), bounds.min()));
        let outside = largest(&|(depth, _)| depth) + diagonal / 8.0;
        let eye = |distance| self.eye.unwrap_or(add_scaled(target, back, distance));
        let camera = match self.ortho {
            Some(height) => {
                let fitted = (2.0 * largest(&|(_, reach)| reach)).max(diagonal * f64::EPSILON);
                Camera::orthographic(eye(outside), target, height.unwrap_or(fitted))
            }
            None => {
                let slope = (self.fov.to_radians() / 2.0).tan();
                let distance = largest(&|(depth, reach)| depth + reach / slope).max(outside);
                Camera::pinhole(eye(distance), target, self.fov.to_radians())
            }
        };
        Ok(View { camera: camera.up(top), size: self.size, up, world: None })
    }

    /// The picture's right and top, and the direction from the target to the eye.
    fn axes(&self, up: Up, target: Vec3) -> [Vec3; 3] {
        let basis = up.basis();
        let (right, back) = match self.eye {
            Some(eye) => {
                let back = unit(sub(eye, target));
                let right = cross(basis[2], back);
                (if right == [0.0; 3] { basis[0] } else { unit(right) }, back)
            }
            None => {
                let ((sin, cos), (rise, level)) = (sin_cos(self.azimuth), sin_cos(self.elevation));
                (
                    combine(&basis, [cos, sin, 0.0]),
                    combine(&basis, [level * sin, -level * cos, rise]),
                )
            }
        };
        [right, cross(back, right), back]
    }
}

/// Exact at quarter turns, so that a view along an axis has rays along it.
fn sin_cos(degrees: f64) -> (f64, f64) {
    let (sin, cos) = (degrees % 360.0).to_radians().sin_cos();
    if degrees % 90.0 == 0.0 { (sin.round(), cos.round()) } else { (sin, cos) }
}

/// Widens bounds that are a single point, which no camera can frame.
fn with_extent(bounds: Aabb) -> Aabb {
    if bounds.min() != bounds.max() {
        return bounds;
    }
    let reach = length(bounds.min()).max(1.0);
    Aabb::new(bounds.min().map(|at| at - reach), bounds.max().map(|at| at + reach))
}

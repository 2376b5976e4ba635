//! `render`, and the rays of cameras and lidars.

use std::io::Cursor;

use crate::support::Folder;

const SIDE: usize = 21;
const MIDDLE: usize = SIDE * SIDE / 2;

fn render(folder: &Folder, arguments: &str) -> Vec<[u8; 4]> {
    folder.ok(&format!("render {arguments} --size {SIDE}x{SIDE} -o out.png"));
    let mut reader = png::Decoder::new(Cursor::new(folder.read("out.png"))).read_info().unwrap();
    let mut pixels = vec![[0; 4]; SIDE * SIDE];
    reader.next_frame(pixels.as_flattened_mut()).unwrap();
    pixels
}

#[test]
fn every_mode_frames_the_scene_wherever_it_is() {
    let folder = Folder::with(&[
        ("survey.csv", "500000,5400000,300,500000.002,5400000.002,300.002"),
        ("tiny.csv", "0,0,0,1e-100"),
    ]);
    for scene in ["cube.obj", "survey.csv", "tiny.csv", "cube.obj --ortho"] {
        for mode in ["shaded", "ao", "depth", "normals", "primitives"] {
            let pixels = render(&folder, &format!("{scene} --mode {mode}"));
            let covered = pixels.iter().filter(|pixel| pixel[3] == 255).count();
            assert!(covered > SIDE * SIDE / 6 && pixels[0][3] == 0, "{scene} {mode}: {covered}");
            assert_ne!(pixels[MIDDLE][..3], [0; 3], "{scene} {mode}");
        }
    }
}

#[test]
fn a_convex_surface_never_shades_itself() {
    let folder = Folder::with(&[("ball.csv", "500000,5400000,300,0.001")]);
    for scene in ["cube.obj", "ball.csv"] {
        let pixels = render(&folder, &format!("{scene} --mode ao"));
        assert!(pixels.iter().filter(|pixel| pixel[3] > 0).all(|pixel| pixel[..3] == [255; 3]));
    }
    folder.write("step.csv", "0,0,0,4,4,1\n0,2,1,4,4,2");
    let pixels = render(&folder, "step.csv --mode ao");
    assert!(pixels.iter().any(|pixel| pixel[3] == 255 && pixel[0] < 235));
}

#[test]
fn the_up_axis_follows_the_format_or_the_flag() {
    let folder = Folder::with(&[("box.csv", "0,0,0,2,2,2")]);
    let seen = |arguments: &str| render(&folder, &format!("{arguments} --mode normals"))[MIDDLE];
    assert_eq!(seen("cube.obj --elevation 90"), [128, 255, 128, 255]);
    assert_eq!(seen("cube.obj --elevation 90 --up z"), [128, 128, 255, 255]);
    assert_eq!(seen("box.csv --elevation 0 --azimuth -90"), [0, 128, 128, 255]);
    assert_eq!(seen("box.csv --eye 1,1,-9"), [128, 128, 0, 255]);
}

#[test]
fn an_empty_scene_is_a_transparent_picture() {
    assert_eq!(render(&Folder::with(&[("none.csv", "")]), "none.csv"), [[0; 4]; SIDE * SIDE]);
}

#[test]
fn generated_rays_can_be_cast() {
    let folder = Folder::with(&[]);
    folder.ok("rays camera --eye 1,1,7 --target 1,1,0 --ortho=1 --size 3x1 --f32 -o rays.npy");
    folder.expect("cast cube.obj rays.npy", "t,x", "5,0 5,1 5,2");
    folder.ok("rays camera cube.obj --size 1x1 -o rays.csv");
    folder.expect("cast cube.obj rays.csv", "hit", "1");
    folder.ok("rays lidar --position 0.5,1,1 --beams 2 --elevations -90,0 --steps 2 -o rays.csv");
    folder.expect("cast cube.obj rays.csv", "t", "1 1 1.5 0.5");
}

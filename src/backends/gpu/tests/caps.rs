//! The shader's filter for winding numbers.

use super::SHARED;
use crate::Object;
use crate::driver::inside::tests::attack;
use crate::scene::SceneData;

#[test]
fn estimates_stay_within_their_bounds() {
    let scene = SceneData::build(&[Object::spheres([0.0; 3], 1.0)], crate::error::GO_ON).unwrap();
    let worst = attack(&SHARED.upload(&scene).unwrap());
    assert!((0.1..1.0).contains(&worst), "{worst}");
}

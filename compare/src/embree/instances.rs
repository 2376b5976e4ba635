//! Embree's scenes of instances, in both of its forms.

use super::{
    Device, Handle, Quality, Scene, rtcAttachGeometry, rtcCommitGeometry, rtcCommitScene,
    rtcGetDeviceError, rtcNewGeometry, rtcNewScene, rtcReleaseGeometry, rtcSetNewGeometryBuffer,
    rtcSetSceneBuildQuality,
};

const INSTANCE: u32 = 121;
const INSTANCE_ARRAY: u32 = 122;
const TRANSFORM_BUFFER: u32 = 23;
const ROWS_3X4: u32 = 0x9134;

type Pose = [[f32; 4]; 3];

unsafe extern "C" {
    fn rtcSetGeometryInstancedScene(geometry: Handle, scene: Handle);
    fn rtcSetGeometryTransform(geometry: Handle, step: u32, format: u32, pose: *const Pose);
    fn rtcUpdateGeometryBuffer(geometry: Handle, kind: u32, slot: u32);
}

pub struct Instances<'a> {
    pub scene: Scene<'a>,
    /// One for each instance, or one array. The scene holds them.
    geometries: Vec<Handle>,
    /// The array's poses, and their number.
    array: Option<(*mut Pose, usize)>,
}

impl Device {
    /// `shared` as it stands, and `mesh` under each pose: in one instance array, or else as a geometry each.
    pub fn instances<'a>(
        &'a self,
        shared: Option<&'a Scene>,
        mesh: &'a Scene,
        poses: &[Pose],
        (quality, as_array): (Quality, bool),
    ) -> Instances<'a> {
        // SAFETY: the handles come from Embree, and the result borrows the device and the instanced scenes.
        // Its scene keeps each geometry alive once that is attached.
        let mut instances = unsafe {
            let handle = rtcNewScene(self.0);
            rtcSetSceneBuildQuality(handle, quality as u32);
            let attach = |kind: u32, child: &Scene| {
                let geometry = rtcNewGeometry(self.0, kind);
                rtcSetGeometryInstancedScene(geometry, child.handle);
                rtcAttachGeometry(handle, geometry);
                rtcReleaseGeometry(geometry);
                geometry
            };
            shared.inspect(|shared| rtcCommitGeometry(attach(INSTANCE, shared)));
            let (geometries, array) = if as_array {
                let (all, count) = (attach(INSTANCE_ARRAY, mesh), poses.len());
                let stride = size_of::<Pose>();
                let buffer =
                    rtcSetNewGeometryBuffer(all, TRANSFORM_BUFFER, 0, ROWS_3X4, stride, count);
                assert!(!buffer.is_null(), "Embree refused a buffer");
                (vec![all], Some((buffer.cast(), count)))
            } else {
                (poses.iter().map(|_| attach(INSTANCE, mesh)).collect(), None)
            };
            let scene = Scene { handle, features: u32::MAX, bytes: 0, _device: self };
            Instances { scene, geometries, array }
        };
        instances.set_poses(poses);
        // SAFETY: the device is live.
        assert_eq!(unsafe { rtcGetDeviceError(self.0) }, 0, "Embree could not build the scene");
        instances
    }
}

impl Instances<'_> {
    pub fn set_poses(&mut self, poses: &[Pose]) {
        // SAFETY: the handles are live, and the array's buffer has room for `count` poses.
        unsafe {
            if let Some((buffer, count)) = self.array {
                std::slice::from_raw_parts_mut(buffer, count).copy_from_slice(poses);
                rtcUpdateGeometryBuffer(self.geometries[0], TRANSFORM_BUFFER, 0);
                rtcCommitGeometry(self.geometries[0]);
            } else {
                for (&geometry, pose) in self.geometries.iter().zip(poses) {
                    rtcSetGeometryTransform(geometry, 0, ROWS_3X4, pose);
                    rtcCommitGeometry(geometry);
                }
            }
            rtcCommitScene(self.scene.handle);
        }
    }
}

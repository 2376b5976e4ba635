//! Embree 4 through its C API, in every mode that could be its fastest.

mod instances;

use std::array::from_fn;
use std::ffi::{CString, c_char, c_void};
use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::atomic::{AtomicIsize, Ordering};

pub use self::instances::Instances;
use crate::Level;
use crate::data::{Mesh, Molecule};
use crate::rays::Batch;
use crate::tubes::Tubes;

type Handle = *mut c_void;

#[repr(C)]
struct Arguments {
    flags: u32,
    features: u32,
    context_filter_and_callback: [Handle; 3],
}

/// `RTCRayHit` for `N` = 1, and `RTCRayHitN` otherwise. Its first part is `RTCRayN`.
#[repr(C, align(64))]
struct Packet<const N: usize> {
    origin: [[f32; N]; 3],
    tnear: [f32; N],
    direction: [[f32; N]; 3],
    time: [f32; N],
    tfar: [f32; N],
    mask: [u32; N],
    id_and_flags: [[u32; N]; 2],
    normal_and_uv: [[f32; N]; 5],
    primitive: [u32; N],
    geometry_and_instance: [[u32; N]; 3],
}

#[repr(C, align(64))]
struct Valid([i32; 16]);

unsafe extern "C" {
    fn rtcNewDevice(config: *const c_char) -> Handle;
    fn rtcReleaseDevice(device: Handle);
    fn rtcGetDeviceError(device: Handle) -> u32;
    fn rtcSetDeviceMemoryMonitorFunction(
        device: Handle,
        monitor: extern "C" fn(Handle, isize, bool) -> bool,
        user: Handle,
    );
    fn rtcNewScene(device: Handle) -> Handle;
    fn rtcSetSceneBuildQuality(scene: Handle, quality: u32);
    fn rtcCommitScene(scene: Handle);
    fn rtcReleaseScene(scene: Handle);
    fn rtcNewGeometry(device: Handle, kind: u32) -> Handle;
    fn rtcSetNewGeometryBuffer(
        geometry: Handle,
        kind: u32,
        slot: u32,
        format: u32,
        stride: usize,
        count: usize,
    ) -> Handle;
    fn rtcCommitGeometry(geometry: Handle);
    fn rtcAttachGeometry(scene: Handle, geometry: Handle) -> u32;
    fn rtcReleaseGeometry(geometry: Handle);
    fn rtcIntersect1(scene: Handle, ray: Handle, arguments: *const Arguments);
    fn rtcIntersect4(valid: *const Valid, scene: Handle, rays: Handle, arguments: *const Arguments);
    fn rtcIntersect8(valid: *const Valid, scene: Handle, rays: Handle, arguments: *const Arguments);
    fn rtcIntersect16(
        valid: *const Valid,
        scene: Handle,
        rays: Handle,
        arguments: *const Arguments,
    );
    fn rtcOccluded1(scene: Handle, ray: Handle, arguments: *const Arguments);
    fn rtcOccluded4(valid: *const Valid, scene: Handle, rays: Handle, arguments: *const Arguments);
    fn rtcOccluded8(valid: *const Valid, scene: Handle, rays: Handle, arguments: *const Arguments);
    fn rtcOccluded16(valid: *const Valid, scene: Handle, rays: Handle, arguments: *const Arguments);
}

/// The bytes that all of Embree's devices hold.
static ALLOCATED: AtomicIsize = AtomicIsize::new(0);

extern "C" fn monitor(_: Handle, bytes: isize, _: bool) -> bool {
    ALLOCATED.fetch_add(bytes, Ordering::Relaxed);
    true
}

#[derive(Clone, Copy, Debug)]
pub enum Quality {
    Low = 0,
    Medium = 1,
    /// With spatial splits.
    High = 2,
}

/// What is asked, and so what both sides write.
#[derive(Clone, Copy, PartialEq)]
pub enum Query {
    /// `t` and the primitive.
    Closest,
    /// Those, and the point, the unit normal, `u` and `v`.
    Details,
    /// A truth value.
    Any,
}

/// The columns of bulkcast's results, for Embree to fill.
pub struct Outputs {
    pub t: Vec<f32>,
    pub blocked: Vec<bool>,
    primitives: Vec<u32>,
    /// Objects and instances, for a scene that has them.
    names: Option<[Vec<u32>; 2]>,
    points: Vec<[f32; 3]>,
    normals: Vec<[f32; 3]>,
    uvs: Vec<[f32; 2]>,
}

impl Outputs {
    pub fn new(rows: usize) -> Self {
        Self {
            t: vec![0.0; rows],
            blocked: vec![false; rows],
            primitives: vec![0; rows],
            names: None,
            points: vec![[0.0; 3]; rows],
            normals: vec![[0.0; 3]; rows],
            uvs: vec![[0.0; 2]; rows],
        }
    }

    pub fn with_instances(rows: usize) -> Self {
        Self { names: Some([vec![0; rows], vec![0; rows]]), ..Self::new(rows) }
    }

    /// Writes a traced packet, whose lanes are `runs` of `WIDE` rows. The arithmetic is in lanes.
    #[inline(always)]
    fn write<const N: usize, const WIDE: usize>(
        &mut self,
        query: Query,
        packet: &Packet<N>,
        runs: impl Iterator<Item = (usize, usize)> + Clone,
    ) {
        #[inline(always)]
        fn scatter<T, const WIDE: usize>(
            column: &mut [T],
            runs: impl Iterator<Item = (usize, usize)>,
            value: impl Fn(usize) -> T,
        ) {
            for (lane, row) in runs {
                for (step, out) in column[row..row + WIDE].iter_mut().enumerate() {
                    *out = value(lane + step);
                }
            }
        }
        if query == Query::Any {
            return scatter::<_, WIDE>(&mut self.blocked, runs, |lane| packet.tfar[lane] < 0.0);
        }
        let or = |miss: f32, values: [f32; N]| -> [f32; N] {
            from_fn(|lane| {
                select_unpredictable(packet.primitive[lane] == u32::MAX, miss, values[lane])
            })
        };
        let t = or(f32::INFINITY, packet.tfar);
        scatter::<_, WIDE>(&mut self.t, runs.clone(), |lane| t[lane]);
        scatter::<_, WIDE>(&mut self.primitives, runs.clone(), |lane| packet.primitive[lane]);
        for (column, ids) in self.names.iter_mut().flatten().zip(&packet.geometry_and_instance[1..])
        {
            scatter::<_, WIDE>(column, runs.clone(), |lane| ids[lane]);
        }
        if query == Query::Details {
            let (Packet { origin, direction, .. }, [x, y, z, u, v]) =
                (packet, &packet.normal_and_uv);
            let square = |lane: usize| x[lane] * x[lane] + y[lane] * y[lane] + z[lane] * z[lane];
            let (one, scale) =
                (or(f32::NAN, [1.0; N]), or(f32::NAN, from_fn(|lane| 1.0 / square(lane).sqrt())));
            scatter::<_, WIDE>(&mut self.points, runs.clone(), |lane| {
                from_fn(|axis| origin[axis][lane] + t[lane] * one[lane] * direction[axis][lane])
            });
            scatter::<_, WIDE>(&mut self.normals, runs.clone(), |lane| {
                [x[lane], y[lane], z[lane]].map(|component| component * scale[lane])
            });
            scatter::<_, WIDE>(&mut self.uvs, runs, |lane| {
                [u[lane] * one[lane], v[lane] * one[lane]]
            });
        }
    }
}

/// How rays are handed over.
#[derive(Clone, Copy)]
pub struct Mode {
    lanes: usize,
    coherent: bool,
    /// Whether a picture's packets are square tiles, rather than runs of a row.
    tiled: bool,
}

impl Mode {
    pub const SINGLE: Self = Self { lanes: 1, coherent: false, tiled: false };

    /// Those that `batch` can be cast in.
    pub fn all(batch: &Batch) -> impl Iterator<Item = Self> {
        let packets = [4, 8, 16].into_iter().flat_map(|lanes| {
            [(false, false), (true, false), (false, true), (true, true)]
                .map(|(coherent, tiled)| Self { lanes, coherent, tiled })
        });
        [Self::SINGLE]
            .into_iter()
            .chain(packets)
            .filter(|mode| !mode.tiled || batch.width.is_some())
    }
}

impl std::fmt::Display for Mode {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mark = |is_set: bool, mark| if is_set { mark } else { "" };
        write!(f, "{}{}{}", self.lanes, mark(self.coherent, "c"), mark(self.tiled, "t"))
    }
}

pub struct Device(Handle);

impl Device {
    pub fn new(threads: usize, level: Option<Level>) -> Self {
        let instructions = match level {
            // By default Embree avoids 512-bit instructions on some CPUs that have them.
            None => "frequency_level=simd512",
            Some(Level::Avx2) => "max_isa=avx2",
            Some(Level::Portable) => "max_isa=sse2",
        };
        let config = CString::new(format!("threads={threads},{instructions}")).expect("no NUL");
        // SAFETY: the string is terminated, and the handle is checked before it is used.
        unsafe {
            let device = rtcNewDevice(config.as_ptr());
            assert!(!device.is_null(), "Embree did not start");
            rtcSetDeviceMemoryMonitorFunction(device, monitor, std::ptr::null_mut());
            Self(device)
        }
    }

    pub fn mesh(&self, mesh: &Mesh, quality: Quality) -> Scene<'_> {
        let vertices = Buffer {
            kind: 1,
            format: 0x9003,
            stride: 12,
            bytes: bytemuck::cast_slice(&mesh.vertices),
        };
        let faces = Buffer {
            kind: 0,
            format: 0x5003,
            stride: 12,
            bytes: bytemuck::cast_slice(&mesh.faces),
        };
        self.scene(0, 1 << 1, &[vertices, faces], quality)
    }

    pub fn molecule(&self, molecule: &Molecule, quality: Quality) -> Scene<'_> {
        let atoms = Buffer {
            kind: 1,
            format: 0x9004,
            stride: 16,
            bytes: bytemuck::cast_slice(&molecule.atoms),
        };
        self.scene(50, 1 << 20, &[atoms], quality)
    }

    /// As round linear curves. Those of a chain share their vertices, which spares Embree their inner caps.
    pub fn tubes(&self, tubes: &Tubes, quality: Quality) -> Scene<'_> {
        let (mut vertices, mut firsts) = (Vec::<[f32; 4]>::new(), Vec::new());
        for ends in &tubes.ends {
            let [a, b] = ends.map(|[x, y, z]| [x, y, z, tubes.radius]);
            vertices.extend((vertices.last() != Some(&a)).then_some(a));
            firsts.push(vertices.len() as u32 - 1);
            vertices.push(b);
        }
        let vertices =
            Buffer { kind: 1, format: 0x9004, stride: 16, bytes: bytemuck::cast_slice(&vertices) };
        let firsts =
            Buffer { kind: 0, format: 0x5001, stride: 4, bytes: bytemuck::cast_slice(&firsts) };
        self.scene(16, 1 << 6, &[vertices, firsts], quality)
    }

    fn scene(
        &self,
        geometry_type: u32,
        features: u32,
        buffers: &[Buffer],
        quality: Quality,
    ) -> Scene<'_> {
        let before = ALLOCATED.load(Ordering::Relaxed);
        // SAFETY: the handles come from Embree and are live, and each of its buffers is checked and
        // has the size of the bytes copied into it. The library validated the faces' indices.
        let handle = unsafe {
            let (scene, geometry) = (rtcNewScene(self.0), rtcNewGeometry(self.0, geometry_type));
            for &Buffer { kind, format, stride, bytes } in buffers {
                let target = rtcSetNewGeometryBuffer(
                    geometry,
                    kind,
                    0,
                    format,
                    stride,
                    bytes.len() / stride,
                );
                assert!(!target.is_null(), "Embree refused a buffer");
                target.cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            }
            rtcCommitGeometry(geometry);
            rtcAttachGeometry(scene, geometry);
            rtcReleaseGeometry(geometry);
            rtcSetSceneBuildQuality(scene, quality as u32);
            rtcCommitScene(scene);
            assert_eq!(rtcGetDeviceError(self.0), 0, "Embree could not build the scene");
            scene
        };
        let bytes = (ALLOCATED.load(Ordering::Relaxed) - before) as usize;
        Scene { handle, features, bytes, _device: self }
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and its scenes borrowed it, so they are gone.
        unsafe { rtcReleaseDevice(self.0) }
    }
}

struct Buffer<'a> {
    kind: u32,
    format: u32,
    stride: usize,
    bytes: &'a [u8],
}

pub struct Scene<'a> {
    handle: Handle,
    features: u32,
    /// What Embree allocated for it, its copy of the input included.
    pub bytes: usize,
    _device: &'a Device,
}

impl Scene<'_> {
    /// Casts the batch, and writes the columns that `query` asks for.
    pub fn cast(&self, batch: &Batch, query: Query, mode: Mode, out: &mut Outputs) {
        self.cast_rows(batch, 0..batch.len(), query, mode, out);
    }

    pub fn cast_rows(
        &self,
        batch: &Batch,
        rows: Range<usize>,
        query: Query,
        mode: Mode,
        out: &mut Outputs,
    ) {
        let arguments = Arguments {
            flags: u32::from(mode.coherent) << 16,
            features: self.features,
            context_filter_and_callback: [std::ptr::null_mut(); 3],
        };
        let cast = match (mode.lanes, mode.tiled) {
            (1, _) => Self::cast_packets::<1, 1>,
            (4, true) => Self::cast_packets::<4, 2>,
            (4, false) => Self::cast_packets::<4, 4>,
            (8, true) => Self::cast_packets::<8, 4>,
            (8, false) => Self::cast_packets::<8, 8>,
            (_, true) => Self::cast_packets::<16, 4>,
            (_, false) => Self::cast_packets::<16, 16>,
        };
        cast(self, batch, rows, query, &arguments, out);
    }

    /// Packets of `N` rays, in tiles that are `WIDE` pixels wide.
    fn cast_packets<const N: usize, const WIDE: usize>(
        &self,
        batch: &Batch,
        rows: Range<usize>,
        query: Query,
        arguments: &Arguments,
        out: &mut Outputs,
    ) {
        assert!(rows.len().is_multiple_of(16), "the number of rays must be a multiple of 16");
        let width = batch.width.unwrap_or(WIDE);
        for top in rows.step_by(width * N / WIDE) {
            for left in (top..top + width).step_by(WIDE) {
                let runs = (0..N / WIDE).map(|run| (run * WIDE, left + run * width));
                let mut packet = Packet {
                    origin: [[0.0; N]; 3],
                    tnear: [0.0; N],
                    direction: [[0.0; N]; 3],
                    time: [0.0; N],
                    tfar: [batch.tmax; N],
                    mask: [u32::MAX; N],
                    id_and_flags: [[0; N]; 2],
                    normal_and_uv: [[0.0; N]; 5],
                    primitive: [u32::MAX; N],
                    geometry_and_instance: [[u32::MAX; N]; 3],
                };
                for (lane, row) in runs.clone() {
                    let origins = &batch.origins[row..row + WIDE];
                    let directions = &batch.directions[row..row + WIDE];
                    for step in 0..WIDE {
                        for axis in 0..3 {
                            packet.origin[axis][lane + step] = origins[step][axis];
                            packet.direction[axis][lane + step] = directions[step][axis];
                        }
                    }
                }
                self.trace(&mut packet, query, arguments);
                out.write::<N, WIDE>(query, &packet, runs);
            }
        }
    }

    #[inline(always)]
    fn trace<const N: usize>(&self, packet: &mut Packet<N>, query: Query, arguments: &Arguments) {
        static VALID: Valid = Valid([-1; 16]);
        let (scene, rays) = (self.handle, std::ptr::from_mut(packet).cast());
        // SAFETY: the scene is committed, and the packet has the layout and alignment for `N` lanes.
        unsafe {
            match (query == Query::Any, N) {
                (false, 1) => rtcIntersect1(scene, rays, arguments),
                (false, 4) => rtcIntersect4(&VALID, scene, rays, arguments),
                (false, 8) => rtcIntersect8(&VALID, scene, rays, arguments),
                (false, _) => rtcIntersect16(&VALID, scene, rays, arguments),
                (true, 1) => rtcOccluded1(scene, rays, arguments),
                (true, 4) => rtcOccluded4(&VALID, scene, rays, arguments),
                (true, 8) => rtcOccluded8(&VALID, scene, rays, arguments),
                (true, _) => rtcOccluded16(&VALID, scene, rays, arguments),
            }
        }
    }
}

impl Drop for Scene<'_> {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and is not used again.
        unsafe { rtcReleaseScene(self.handle) }
    }
}

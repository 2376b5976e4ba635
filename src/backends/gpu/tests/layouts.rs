//! The shaders compile, and lay their structs out as the host does.

use std::mem::offset_of;

use wgpu::naga::{self, TypeInner};

use crate::backends::gpu::layout::{
    Column, Entry, ExposureOptions, Header, Options, PointRow, RayRow, SceneOptions, SensorOptions,
    SweepPairRow, SweepRow,
};
use crate::backends::gpu::scene::node::Node;
use crate::backends::gpu::shader::{Budget, Shader, Task, source};
use crate::driver::inside::CapRow;
use crate::geom::ConvexKind;
use crate::primitive::Kind;
use crate::scene::CapNode;

fn parse(task: Task, kind: Kind) -> naga::Module {
    let text = source(Shader::Staged(task, kind), Budget::default(), true);
    naga::front::wgsl::parse_str(&text)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&text)))
}

/// A WGSL struct's size, and its members' names and offsets.
fn layout<'a>(module: &'a naga::Module, name: &str) -> (usize, Vec<(&'a str, usize)>) {
    let (_, found) = module.types.iter().find(|(_, it)| it.name.as_deref() == Some(name)).unwrap();
    let TypeInner::Struct { members, span, .. } = &found.inner else {
        panic!("{name} is no struct")
    };
    let members = members.iter().map(|it| (it.name.as_deref().unwrap(), it.offset as usize));
    (*span as usize, members.collect())
}

fn sweep_tasks(mover: ConvexKind) -> [Task; 2] {
    [Task::Sweep(mover), Task::SweepPairs(mover)]
}

macro_rules! assert_twins {
    ($module:expr, $name:ident: $($field:ident)*) => {
        let fields = vec![$((stringify!($field), offset_of!($name, $field))),*];
        assert_eq!(layout($module, stringify!($name)), (size_of::<$name>(), fields));
    };
}

#[test]
fn structs_match_their_twins() {
    let trace = &parse(Task::Crossings, Kind::Triangle);
    assert_twins!(trace, Options: rows room ceiling serial sides solid are_segments is_enlarged overlaps is_nonzero
        refuses_all returns_rays finishing ignore_key phase shift searches tolerance patch_words scratch_words nearness roots masks
        scene sensor exposure inputs outputs);
    assert_twins!(trace, ExposureOptions: directions run period weight_shift has_normals has_cosine padding);
    assert_twins!(trace, SceneOptions: base regions common_regions all_regions has_f32 padding more_padding);
    assert_twins!(trace, SensorOptions: form height width shift poses made padding);
    assert_twins!(trace, Column: first stride period is_f64 shared_bits cycle padding);
    assert_twins!(trace, Entry: link tag numbers);
    assert_twins!(trace, Node: grid children planes);
    assert_twins!(trace, RayRow: origin tmin direction tmax length slack mask ignored);
    assert_twins!(&parse(Task::Nearest, Kind::Triangle), PointRow: position slack limit mask ignored spread);
    let [sweep, pairs] = &sweep_tasks(ConvexKind::Sphere).map(|task| parse(task, Kind::Triangle));
    assert_twins!(sweep, SweepRow: origin slack motion core radius mask ignored);
    assert_twins!(pairs, SweepPairRow: motion sizes primitive);
    let cap =
        &naga::front::wgsl::parse_str(&source(Shader::Cap, Budget::default(), false)).unwrap();
    assert_twins!(cap, Entry: link tag numbers);
    assert_twins!(cap, CapRow: position slack spread allowance);
    assert_twins!(cap, CapNode: planes children centers dipoles areas moments);
    let header = [
        ("offered", offset_of!(Header, offered)),
        ("counts", offset_of!(Header, counts)),
        ("reported", offset_of!(Header, reported)),
        ("entries", size_of::<Header>()),
    ];
    assert_eq!(layout(trace, "List").1, header);
}

//! The shaders compile, and lay their structs out as the host does.

use std::mem::offset_of;

use wgpu::naga::{self, TypeInner};

use super::super::layout::{
    Column, Entry, Header, Options, PointRow, RayRow, Staging, SweepPairRow, SweepRow,
};
use super::super::node::Node;
use super::super::shader::{Budget, Task, source};
use crate::geom::Kind;
use crate::host::collect::Goal;

fn parse(task: Task, kind: Kind) -> naga::Module {
    let text = source(task, kind, Budget::default(), true);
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

fn sweep_tasks(is_round: bool) -> [Task; 2] {
    [Task::Sweep { is_round }, Task::SweepPairs { is_round }]
}

macro_rules! assert_twins {
    ($module:expr, $name:ident: $($field:ident)*) => {
        let fields = vec![$((stringify!($field), offset_of!($name, $field))),*];
        assert_eq!(layout($module, stringify!($name)), (size_of::<$name>(), fields));
    };
}

#[test]
fn structs_match_their_twins() {
    let trace = &parse(Task::Cast(Goal::Closest), Kind::Triangle);
    assert_twins!(trace, Options: zero rows room ceiling sides solid are_segments returns_rays padding is_settled tolerance staging columns);
    assert_twins!(trace, Staging: center scale_exponent center_rest reach slack_shares slack);
    assert_twins!(trace, Column: first stride padding);
    assert_twins!(trace, Entry: link tag numbers);
    assert_twins!(trace, Node: grid children planes);
    assert_twins!(trace, RayRow: origin tmin direction tmax length slack mask ignored);
    assert_twins!(&parse(Task::Nearest, Kind::Triangle), PointRow: position slack limit mask);
    let [sweep, pairs] = &sweep_tasks(true).map(|task| parse(task, Kind::Triangle));
    assert_twins!(sweep, SweepRow: origin slack motion mask reach ignored);
    assert_twins!(pairs, SweepPairRow: motion reach primitive);
    let header = [
        ("offered", offset_of!(Header, offered)),
        ("counts", offset_of!(Header, counts)),
        ("padding", offset_of!(Header, padding)),
        ("entries", size_of::<Header>()),
    ];
    assert_eq!(layout(trace, "List").1, header);
}

#[test]
fn every_shader_is_valid_without_optional_features() {
    use naga::valid::{Capabilities, ValidationFlags, Validator};
    let goals = [Goal::Closest, Goal::Any, Goal::Count, Goal::All, Goal::Contains];
    let raw = goals[..3].iter().copied().map(Task::RawCast);
    let others = [[Task::Pairs, Task::Nearest], sweep_tasks(true), sweep_tasks(false)].concat();
    for task in goals.map(Task::Cast).into_iter().chain(raw).chain(others) {
        for kind in Kind::ALL {
            let mut validator = Validator::new(ValidationFlags::all(), Capabilities::empty());
            if let Err(error) = validator.validate(&parse(task, kind)) {
                panic!("{task:?} {kind:?}: {error:?}");
            }
        }
    }
}

//! The parts of a glTF document that hold geometry.
//!
//! Declared here because the `gltf` crate rounds transforms to `f32`.

use super::json::{Attributes, Integer, List, Text, objects};
use crate::io::{self, Error};

objects! {
    struct Document {
        "asset" => asset: Asset,
        "scene" => scene: Option<Integer> = None,
        "scenes" => scenes: List<Scene> = List::default(),
        "nodes" => nodes: List<Node> = List::default(),
        "meshes" => meshes: List<Mesh> = List::default(),
        "skins" => skins: List<Skin> = List::default(),
        "accessors" => accessors: List<Accessor> = List::default(),
        "bufferViews" => buffer_views: List<View> = List::default(),
        "buffers" => buffers: List<Buffer> = List::default(),
        "extensionsRequired" => extensions_required: List<Text> = List::default(),
    }

    /// As much as every version of glTF has in common.
    struct AnyDocument {
        "asset" => asset: Asset,
    }

    struct Asset {
        "version" => version: Text,
        "minVersion" => min_version: Option<Text> = None,
    }

    struct Scene {
        "nodes" => nodes: List<Integer> = List::default(),
    }

    struct Node {
        "children" => children: List<Integer> = List::default(),
        "mesh" => mesh: Option<Integer> = None,
        "skin" => skin: Option<Integer> = None,
        "weights" => weights: List<f64> = List::default(),
        "matrix" => matrix: Option<[f64; 16]> = None,
        "translation" => translation: Option<[f64; 3]> = None,
        "rotation" => rotation: Option<[f64; 4]> = None,
        "scale" => scale: Option<[f64; 3]> = None,
        "name" => name: Text = Text::default(),
        "extensions" => extensions: NodeExtensions = NodeExtensions::default(),
    }

    #[derive(Default)]
    struct NodeExtensions {
        "EXT_mesh_gpu_instancing" => instancing: Option<Instancing> = None,
        "KHR_node_visibility" => visibility: Option<Visibility> = None,
    }

    struct Instancing {
        "attributes" => attributes: Attributes,
    }

    struct Visibility {
        "visible" => visible: bool = true,
    }

    struct Mesh {
        "primitives" => primitives: List<Primitive>,
        "weights" => weights: List<f64> = List::default(),
        "name" => name: Text = Text::default(),
    }

    struct Primitive {
        "attributes" => attributes: Attributes,
        "indices" => indices: Option<Integer> = None,
        "mode" => mode: Option<Integer> = None,
        "targets" => targets: List<Target> = List::default(),
    }

    struct Target {
        "POSITION" => position: Option<Integer> = None,
    }

    struct Skin {
        "joints" => joints: List<Integer>,
        "inverseBindMatrices" => inverse_bind_matrices: Option<Integer> = None,
    }

    struct Accessor {
        "bufferView" => buffer_view: Option<Integer> = None,
        "byteOffset" => byte_offset: Integer = Integer(0),
        "componentType" => component_type: Integer,
        "normalized" => normalized: bool = false,
        "count" => count: Integer,
        "type" => shape: Text,
        "sparse" => sparse: Option<Sparse> = None,
    }

    struct Sparse {
        "count" => count: Integer,
        "indices" => indices: SparsePart,
        "values" => values: SparsePart,
    }

    struct SparsePart {
        "bufferView" => buffer_view: Integer,
        "byteOffset" => byte_offset: Integer = Integer(0),
        "componentType" => component_type: Integer = Integer(0),
    }

    struct View {
        "buffer" => buffer: Integer,
        "byteOffset" => byte_offset: Integer = Integer(0),
        "byteLength" => byte_length: Integer,
        "byteStride" => byte_stride: Integer = Integer(0),
    }

    struct Buffer {
        "uri" => uri: Option<Text> = None,
    }
}

impl Asset {
    pub fn is_2(&self) -> bool {
        self.version.split(|&byte| byte == b'.').next() == Some(b"2")
    }
}

impl Document {
    /// How many elements an accessor promises.
    pub fn count(&self, accessor: usize) -> io::Result<usize> {
        lookup(&self.accessors, accessor, "accessor").map(|it| it.count.0)
    }
}

/// Follows a reference from one part of the document to another.
pub(super) fn lookup<'a, T>(items: &'a [T], index: usize, what: &str) -> io::Result<&'a T> {
    items.get(index).ok_or_else(|| Error::invalid(format!("{what} {index} does not exist")))
}

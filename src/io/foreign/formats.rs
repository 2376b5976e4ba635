//! The formats that are known and not read. One that is a case of another comes before it.

use super::Mark::{At, Iges, Json, Schema, Start, Words, Xml, Zip};
use super::{Foreign, Mark, ZIP_MAGIC};

const ASSIMP: &str = "convert it with `assimp export IN OUT.glb`, or export glTF or OBJ";
const EXPORT: &str = "export it as glTF, OBJ or STL from the program that made it";
const FREECAD: &str = "open it in FreeCAD or another CAD program, and export STL, OBJ or 3MF";
const GDAL: &str = "convert it with `gdal_translate IN OUT.tif`";
const OGR: &str =
    "convert its points with `ogr2ogr -lco GEOMETRY=AS_XYZ OUT.csv IN`, or export a mesh as OBJ";
const PDAL: &str = "convert it with `pdal translate IN OUT.laz`, or save it as PLY in CloudCompare";
const UNPACK: &str = "unpack it";

const fn format(
    name: &'static str,
    marks: &'static [Mark],
    extensions: &'static str,
    advice: &'static str,
) -> Foreign {
    Foreign { name, marks, extensions, advice }
}

#[rustfmt::skip]
pub(super) const FORMATS: &[Foreign] = &[
    // Cities and maps.
    format("CityJSONSeq", &[Json(r#""type":"CityJSONFeature""#)], "cityjsonl",
        "convert it with `cjseq collect < IN > ALL.city.json`, then `cjio ALL.city.json export obj OUT.obj`"),
    format("CityJSON", &[Json(r#""type":"CityJSON""#), Json(r#""CityObjects":"#)], "cityjson",
        "convert it with `cjio IN export obj OUT.obj`"),
    format("CityGML", &[Xml("CityModel"), Xml("opengis.net/citygml")], "citygml",
        "convert it with `citygml-tools to-cityjson IN`, and the result with `cjio IN.json export obj OUT.obj`"),
    format("GeoJSON", &[Json(r#""type":"FeatureCollection""#), Json(r#""type":"Feature""#), Json(r#""coordinates":["#)],
        "geojson geojsonl geojsons", OGR),
    format("KML", &[Xml("<kml"), Zip(".kml")], "kml kmz", OGR),
    format("GPX", &[Xml("<gpx")], "gpx", OGR),
    format("GML", &[Xml("opengis.net/gml")], "gml", OGR),
    format("LandXML", &[Xml("<LandXML")], "landxml", EXPORT),
    format("a Shapefile", &[Start(b"\0\0\x27\x0a\0\0\0\0"), Zip(".shp")], "shp shx", OGR),
    format("a GeoPackage", &[At(68, b"GPKG\0"), At(68, b"GP10\0"), At(68, b"GP11\0")], "gpkg",
        "convert heights with `gdal_translate IN OUT.tif`, and points with `ogr2ogr -lco GEOMETRY=AS_XYZ OUT.csv IN`"),
    format("FlatGeobuf", &[Start(b"fgb\x03fgb")], "fgb", OGR),
    format("a 3D Tiles tile", &[Start(b"b3dm\x01\0"), Start(b"i3dm\x01\0"), Start(b"cmpt\x01\0")], "b3dm i3dm cmpt",
        "convert it to GLB with `3d-tiles-tools`"),
    // Rasters.
    format("a GRASS grid", &[Words("north: * south: * east:")], "", GDAL),
    format("a Surfer grid", &[Words("DSAA"), At(0, b"DSBB"), Start(b"DSRB\x04\0")], "", GDAL),
    format("a GDAL virtual raster", &[Xml("<VRTDataset")], "vrt", GDAL),
    format("an ERDAS raster", &[Start(b"EHFA_HEADER_TAG")], "", GDAL),
    format("an SRTM tile", &[], "hgt", GDAL),
    format("DTED", &[], "dt0 dt1 dt2", GDAL),
    format("an ESRI binary grid", &[], "adf bil flt", GDAL),
    format("JPEG 2000", &[Start(b"\0\0\0\x0cjP  ")], "jp2", GDAL),
    format("a PNG image", &[Start(b"\x89PNG\r\n")], "", "if it holds heights, convert it with `gdal_translate IN OUT.tif`"),
    format("a JPEG image", &[Start(b"\xff\xd8\xff\xe0"), Start(b"\xff\xd8\xff\xe1")], "",
        "if it holds heights, convert it with `gdal_translate IN OUT.tif`"),
    // Buildings and CAD.
    format("IFC", &[Schema("IFC"), Xml("<ifcXML"), Zip(".ifc")], "ifc ifcxml ifczip",
        "convert it with IfcOpenShell: `IfcConvert IN OUT.glb`"),
    format("STEP", &[Start(b"ISO-10303-21;")], "step stp p21", FREECAD),
    format("IGES", &[Iges], "iges igs", FREECAD),
    format("an Open CASCADE shape", &[Words("DBRep_DrawableShape"), Words("CASCADE Topology")], "brep", FREECAD),
    format("DXF", &[Words("0 SECTION 2"), Start(b"AutoCAD Binary DXF\r\n")], "dxf",
        "convert its faces with `assimp export IN OUT.obj`, or export STL from a CAD program"),
    format("DWG", &[Start(b"AC1015\0"), Start(b"AC1018\0"), Start(b"AC1021\0"), Start(b"AC1024\0"), Start(b"AC1027\0"),
        Start(b"AC1032\0")], "dwg", EXPORT),
    format("a Rhino model", &[Start(b"3D Geometry File Format ")], "3dm", EXPORT),
    format("a SketchUp model", &[], "skp", EXPORT),
    format("a Revit model", &[], "rvt rfa", "export IFC, and convert that with `IfcConvert IN OUT.glb`"),
    format("a CAD program's own model", &[], "sldprt sldasm ipt iam catpart catproduct f3d fcstd x_t x_b jt", EXPORT),
    format("AMF", &[Xml("<amf"), Zip(".amf")], "amf", ASSIMP),
    // Graphics and simulation.
    format("FBX", &[Start(b"Kaydara FBX"), Words("; FBX")], "fbx", ASSIMP),
    format("USDZ", &[Zip(".usd")], "usdz", "import it into Blender, and export glTF"),
    format("USD", &[Start(b"PXR-USDC"), Words("#usda")], "usd usda usdc", "import it into Blender, and export glTF"),
    format("COLLADA (DAE)", &[Xml("<COLLADA")], "dae", ASSIMP),
    format("a Blender file", &[Start(b"BLENDER-v"), Start(b"BLENDER_v"), Start(b"BLENDER17-")], "blend", EXPORT),
    format("3DS", &[], "3ds", ASSIMP),
    format("Alembic", &[Start(b"Ogawa\xff")], "abc", "import it into Blender, and export glTF"),
    format("VRML", &[Words("#VRML")], "wrl vrml", "import it into MeshLab, and export PLY"),
    format("X3D", &[Xml("<X3D")], "x3d", ASSIMP),
    format("Draco", &[Start(b"DRACO\x02")], "drc", "convert it with `draco_decoder -i IN -o OUT.ply`"),
    format("VTK", &[Words("# vtk DataFile"), Xml("<VTKFile")], "vtk vtp vtu vts vtm",
        "convert it with PyVista: `pyvista.read(IN).extract_surface().save('OUT.ply')`"),
    format("a Gmsh mesh", &[Start(b"$MeshFormat")], "msh", "convert it with `gmsh IN -save -o OUT.stl`"),
    // Point clouds.
    format("E57", &[Start(b"ASTM-E57")], "e57", PDAL),
    format("PCD", &[Words("# .PCD"), Words("VERSION .7 FIELDS"), Words("VERSION 0.7 FIELDS")], "pcd",
        "convert it with `pcl_pcd2ply IN OUT.ply`, or save it as PLY in CloudCompare"),
    format("PTX", &[], "ptx", PDAL),
    format("a ReCap scan", &[], "rcp rcs", "export E57, and convert that with `pdal translate IN OUT.laz`"),
    // Tables and arrays.
    format("Parquet", &[Start(b"PAR1\x15")], "parquet geoparquet",
        "convert it with `pandas.read_parquet(IN).to_csv('OUT.csv', index=False)`"),
    format("Arrow", &[Start(b"ARROW1\0\0"), Start(b"FEA1\0")], "arrow feather",
        "convert it with `pandas.read_feather(IN).to_csv('OUT.csv', index=False)`"),
    format("NetCDF", &[Start(b"CDF\x01"), Start(b"CDF\x02"), Start(b"CDF\x05")], "",
        "convert heights with `gdal_translate NETCDF:IN:VARIABLE OUT.tif`, or save an array with `numpy.save`"),
    format("HDF5 or NetCDF", &[Start(b"\x89HDF\r\n")], "h5 hdf5 hdf nc nc4",
        "convert heights with `gdal_translate`, or read an array with h5py and save it with `numpy.save`"),
    format("a MATLAB file", &[At(0, b"MATLAB 5.0 MAT-file"), At(0, b"MATLAB 7.3 MAT-file")], "mat",
        "save the array with `writematrix`"),
    format("SQLite", &[Start(b"SQLite format 3\0")], "sqlite", "export a table with `sqlite3 -csv -header IN 'select …'`"),
    format("a Python pickle", &[Start(b"\x80\x04\x95"), Start(b"\x80\x05\x95")], "pkl pickle",
        "save the array with `numpy.save`"),
    format("a NumPy archive", &[Zip(".npy")], "npz", "unpack it with `unzip`, and give one of its .npy files"),
    format("a spreadsheet", &[Zip("xl/")], "xlsx xlsm xlsb ods", "save it as CSV"),
    format("an Office document", &[Start(b"\xd0\xcf\x11\xe0")], "xls", "save it as CSV"),
    // Archives and encodings.
    format("a zip archive", &[Start(ZIP_MAGIC), Start(b"PK\x05\x06")], "zip", UNPACK),
    format("compressed with bzip2", &[At(4, b"1AY&SY"), Start(b"BZh91AY&SY")], "bz2", "decompress it with `bzip2 -d`"),
    format("compressed with xz", &[Start(b"\xfd7zXZ\0")], "xz lzma", "decompress it with `xz -d`"),
    format("compressed with Zstandard", &[Start(b"\x28\xb5\x2f\xfd")], "zst", "decompress it with `zstd -d`"),
    format("compressed with LZ4", &[Start(b"\x04\x22\x4d\x18")], "lz4", "decompress it with `lz4 -d`"),
    format("gzipped twice", &[Start(b"\x1f\x8b\x08")], "", "decompress it with `gzip -d`"),
    format("a 7z archive", &[Start(b"7z\xbc\xaf\x27\x1c")], "7z", "unpack it with `7z x`"),
    format("a RAR archive", &[Start(b"Rar!\x1a\x07")], "rar", "unpack it with `unrar x`"),
    format("a tar archive", &[At(257, b"ustar")], "tar tgz", "unpack it with `tar -xf`"),
    format("UTF-32 text", &[Start(b"\xff\xfe\0\0"), Start(b"\0\0\xfe\xff")], "", "save it as UTF-8"),
    format("a Git LFS pointer", &[Start(b"version https://git-lfs")], "", "run `git lfs pull` to get the data"),
    format("a web page", &[Xml("<html"), Xml("<HTML")], "", "download the data that it shows or links to"),
];

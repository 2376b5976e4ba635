//! Links Embree from the prefix in `EMBREE_DIR`, or else from the system.

fn main() {
    println!("cargo::rerun-if-env-changed=EMBREE_DIR");
    if let Ok(prefix) = std::env::var("EMBREE_DIR") {
        println!("cargo::rustc-link-search=native={prefix}/lib");
        println!("cargo::rustc-link-arg=-Wl,-rpath,{prefix}/lib");
    }
    println!("cargo::rustc-link-lib=embree4");
}

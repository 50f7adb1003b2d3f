//! The crate's modules are layers, so that none is in a cycle with another.

use std::path::Path;

const LAYERS: [&str; 8] = ["options", "io", "cell", "batch", "sources", "parse", "infer", "driver"];

#[test]
fn a_layer_imports_only_from_earlier_ones() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = walkdir::WalkDir::new(&source).into_iter().map(|entry| entry.unwrap().into_path());
    for file in files.filter(|file| file.is_file() && !file.ends_with("lib.rs")) {
        let top = file.strip_prefix(&source).unwrap().iter().next().unwrap().to_str().unwrap();
        let depth = LAYERS.iter().position(|&layer| layer == top.trim_end_matches(".rs")).unwrap();
        let text = std::fs::read_to_string(&file).unwrap();
        for line in text.lines().filter(|line| !line.trim_start().starts_with("//")) {
            for path in line.split("crate::").skip(1) {
                let is_earlier = LAYERS[..=depth].iter().any(|layer| path.starts_with(layer));
                assert!(is_earlier, "{}: {line}", file.display());
            }
        }
    }
}

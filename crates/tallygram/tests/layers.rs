//! The library's modules depend one way, as ARCHITECTURE.md says.

use std::path::Path;

/// A module may use only those of earlier layers.
const LAYERS: [&[&str]; 9] = [
    &["names", "report", "runtime"],
    &["input"],
    &["text"],
    &["store"],
    &["records"],
    &["plot"],
    &["stats"],
    &["lm", "align", "docs"],
    &["internal"],
];

fn layer_of(module: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| layer.contains(&module))
}

/// The first name of each path that starts at `crate::`, in or out of braces.
fn modules_named(code: &str) -> impl Iterator<Item = &str> {
    let paths = code.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => list.split(';').next().unwrap_or_default().split(',').collect(),
        None => vec![rest],
    });
    paths.filter_map(|path| {
        path.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next()
    })
}

#[test]
fn no_module_uses_one_of_its_own_layer_or_a_later_one() {
    let (source, mut uses) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), 0);
    for entry in walkdir::WalkDir::new(&source).min_depth(2).into_iter().map(Result::unwrap) {
        let module =
            entry.path().strip_prefix(&source).unwrap().iter().next().unwrap().to_str().unwrap();
        let own = layer_of(module).unwrap_or_else(|| panic!("{module} has no layer"));
        let text = std::fs::read_to_string(entry.path()).unwrap_or_default();
        let code =
            String::from_iter(text.lines().filter(|line| !line.trim_start().starts_with("//")));
        for used in modules_named(&code).filter(|&used| used != module && layer_of(used).is_some())
        {
            assert!(layer_of(used) < Some(own), "{} uses {used}", entry.path().display());
            uses += 1;
        }
    }
    assert!(uses > 100);
}

//! The library's modules depend one way, as ARCHITECTURE.md says.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// A module may use only those of earlier layers.
const LAYERS: [&[&str]; 10] = [
    &["names", "report", "runtime"],
    &["ragged"],
    &["input"],
    &["text"],
    &["store"],
    &["records"],
    &["plot"],
    &["stats"],
    &["lm", "align", "docs"],
    &["internal"],
];

/// The same within `lm`. Its `kenlm` only gathers names from the others.
const ROOMS: [&[&str]; 7] =
    [&["problem"], &["ngrams"], &["format"], &["query"], &["train"], &["tools"], &["kenlm"]];

type Names = Vec<String>;

fn source() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn code_of(file: &Path) -> String {
    let text = std::fs::read_to_string(file).unwrap_or_default();
    let is_code = |line: &&str| !line.trim().starts_with("//");
    // A macro's paths belong to whoever calls it.
    String::from_iter(text.split_inclusive('\n').filter(is_code)).replace("$crate::", "")
}

/// Takes a path off the code, and adds it to `paths` once for each name in its braces.
fn take_paths(code: &mut &str, mut names: Names, paths: &mut Vec<Names>) {
    loop {
        if let Some(list) = code.strip_prefix('{') {
            *code = list.trim_start();
            while !code.starts_with('}') {
                take_paths(code, names.clone(), paths);
                *code = code[code.find([',', '}']).unwrap()..].trim_start_matches([',', ' ', '\n']);
            }
            return *code = &code[1..];
        }
        let end = code.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(code.len());
        match &code[..end] {
            "crate" => names.clear(),
            "super" => _ = names.pop(),
            name => names.push(name.to_owned()),
        }
        let Some(rest) = code[end..].strip_prefix("::") else { return paths.push(names) };
        *code = rest;
    }
}

/// Each path in a module's code that starts with `start`, from the crate's root.
fn paths_in(mut code: &str, start: &str, module: &Names) -> Vec<Names> {
    let mut paths = Vec::new();
    while let Some(at) = code.find(start) {
        code = code[at..].trim_start_matches("pub use ");
        take_paths(&mut code, module.clone(), &mut paths);
    }
    paths
}

/// Each module, with each path that it names.
fn uses() -> Vec<(Names, Names)> {
    let mut uses = Vec::new();
    for entry in walkdir::WalkDir::new(source()).min_depth(2).into_iter().map(Result::unwrap) {
        let file = entry.path().strip_prefix(source()).unwrap().with_extension("");
        let names = file.iter().map(|name| name.to_str().unwrap().to_owned());
        let (module, code) = (names.filter(|name| name != "mod").collect(), code_of(entry.path()));
        for used in ["crate::", "super::"].iter().flat_map(|it| paths_in(&code, it, &module)) {
            uses.push((module.clone(), used));
        }
    }
    uses
}

/// Returns how many of the uses cross from one of the layers' modules to another.
fn assert_one_way(uses: &[(Names, Names)], depth: usize, layers: &[&[&str]]) -> usize {
    let layer_of = |name: &str| layers.iter().position(|layer| layer.contains(&name));
    let mut crossing = 0;
    for (module, used) in uses.iter().filter(|(a, b)| a.len().min(b.len()) > depth) {
        let own = layer_of(&module[depth]).unwrap_or_else(|| panic!("{module:?} has no layer"));
        if let Some(other) = layer_of(&used[depth]).filter(|_| used[depth] != module[depth]) {
            assert!(other < own, "{} uses {}", module.join("::"), used.join("::"));
            crossing += 1;
        }
    }
    crossing
}

#[test]
fn no_module_uses_one_of_its_own_layer_or_a_later_one() {
    assert!(assert_one_way(&uses(), 0, &LAYERS) > 100);
}

#[test]
fn no_room_of_lm_uses_a_later_one() {
    let exports = paths_in(&code_of(&source().join("lm/mod.rs")), "pub use ", &vec!["lm".into()]);
    let homes = HashMap::<_, _>::from_iter(exports.iter().map(|it| (it.last().unwrap(), it)));
    assert_eq!(homes[&"Model".to_owned()][1], "format");
    let mut uses = uses();
    uses.retain(|(module, used)| module[0] == "lm" && used.len() > 1 && used[0] == "lm");
    for (_, used) in &mut uses {
        homes.get(&used[1]).inspect(|home| used.clone_from(home));
    }
    assert!(assert_one_way(&uses, 1, &ROOMS) > 100);
}

//! Files that earlier versions wrote, in `tests/stored`, still give the answers that they gave.
//! Those files are never made again: a new version of a format adds its own.

use std::process::Command;

use crate::support::ended;

#[test]
fn stored_files_give_their_answers() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stored");
    let answers = std::fs::read_to_string(format!("{folder}/answers.txt")).unwrap();
    let steps = Vec::from_iter(answers.split("$ ").filter_map(|step| step.split_once('\n')));
    assert!(steps.len() >= 7);
    for (arguments, expected) in steps {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tallygram"));
        let output = command.args(arguments.split(' ')).current_dir(folder).output().unwrap();
        assert_eq!(ended(output, 0).0, expected, "{arguments}");
    }
}

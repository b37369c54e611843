//! Every command that writes a file, under every mishap: the file is the old one or the new one.

use std::fs::File;
use std::io::Read;
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use crate::support::{Folder, ended};

const OLD: &[u8] = b"what was there before";

/// Each command's arguments, which the name of its output follows.
const WRITERS: [(&str, &str); 22] = [
    ("lm train text.txt --order 3 -o", "out.tgm"),
    ("lm train text.txt --order 3 -o", "out.arpa.gz"),
    ("lm count text.txt --order 3 -o", "out.counts"),
    ("lm convert m.tgm --compact -o", "out.tgm"),
    ("lm mix m.tgm m.arpa --weights 0.5,0.5 -o", "out.tgm"),
    ("lm prune m.tgm --threshold 1e-9 -o", "out.arpa"),
    ("lm score m.tgm text.txt -o", "out.jsonl"),
    ("lm classify --model a=m.tgm --model b=m.arpa text.txt -o", "out.jsonl"),
    ("lm filter m.tgm text.txt --keep 50% -o", "out.txt"),
    ("lm filter m.tgm text.txt --keep 50% -o /dev/null --rejected", "out.txt"),
    ("lmplz -o 3 --discount_fallback --text text.txt --arpa", "out.arpa"),
    ("build_binary m.arpa", "out.bin"),
    ("build_binary trie m.arpa", "out.bin"),
    ("align train pairs.txt -o", "out.tga"),
    ("align filter pairs.txt --min-score -9 -o", "out.txt"),
    ("fast_align -i pairs.txt -p", "out.table"),
    ("docs vectorize text.txt --vocabulary /dev/null -o", "out.npz"),
    ("docs index text.txt -o", "out.tgi"),
    ("docs search m.tgi --queries text.txt --top 1 -o", "out.jsonl"),
    ("docs match text.txt text.txt --min-similarity 0.9 -o", "out.csv"),
    ("docs dedup text.txt -o", "out.txt"),
    ("stats zipf text.txt --plot", "out.svg"),
];

struct Writer<'a> {
    folder: &'a Folder,
    arguments: &'a str,
    output: &'a str,
}

impl Writer<'_> {
    fn start(&self) -> Child {
        // Tests that run in the background inherit an ignored SIGINT.
        let mut command = Command::new("env");
        command.args(["--default-signal=INT", env!("CARGO_BIN_EXE_tallygram")]);
        command.args(self.arguments.split(' ')).arg(self.output).current_dir(self.folder.path(""));
        command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    }

    /// Puts the older file in place, and gives the folder's names.
    fn reset(&self) -> Vec<String> {
        self.folder.write(self.output, OLD);
        self.folder.names()
    }

    fn check(&self) {
        let Self { folder, arguments, output } = *self;
        self.reset();
        let start = Instant::now();
        let mut reader = File::open(folder.path(output)).unwrap();
        assert!(self.start().wait().unwrap().success(), "{arguments}");
        let (time, new, mut seen) = (start.elapsed(), folder.read(output), Vec::new());
        reader.read_to_end(&mut seen).unwrap();
        assert!(
            seen == OLD && new.len() > 2048,
            "{arguments}: whoever has the file open carries on"
        );

        let names = self.reset();
        let script = format!("ulimit -f 1; $T {arguments} {output} >/dev/null");
        let (_, message) = ended(folder.shell(&script), 1);
        assert!(message.contains("error: cannot"), "{arguments}: a full disk: {message}");
        assert!(folder.read(output) == OLD && folder.names() == names, "{arguments}: a full disk");

        // Not even the superuser can make a file there.
        let (_, message) = ended(folder.shell(&format!("$T {arguments} /proc/{output}")), 1);
        assert!(message.contains("/proc"), "{arguments}: an unwritable folder: {message}");

        let rivals = [self.start(), self.start()].map(|mut child| child.wait().unwrap().success());
        assert!(rivals == [true; 2] && folder.read(output) == new, "{arguments}: two at once");

        for (signal, share) in
            ["KILL", "INT"].into_iter().cycle().zip([0.1, 0.3, 0.5, 0.7, 0.8, 0.9])
        {
            self.reset();
            let mut child = self.start();
            std::thread::sleep(time.mul_f64(share));
            ended(folder.shell(&format!("kill -{signal} {}", child.id())), 0);
            let (has_finished, found) = (child.wait().unwrap().success(), folder.read(output));
            assert!(found == new || (found == OLD && !has_finished), "{arguments}: {signal}");
        }
        std::fs::remove_file(folder.path(output)).unwrap();
    }
}

#[test]
fn a_file_is_whole_or_as_it_was() {
    let folder = Folder::new();
    let line =
        |n: usize, kind| format!("{kind}{} {kind}{} x{} y{}", n % 977, n % 1009, n % 7, n * n % 89);
    folder.write("text.txt", String::from_iter((0..3000).map(|n| line(n, 'a') + "\n")));
    folder.write(
        "pairs.txt",
        String::from_iter((0..1500).map(|n| format!("{} ||| {}\n", line(n, 'a'), line(n, 'b')))),
    );
    for arguments in [
        "lm train text.txt --order 3 -o m.tgm",
        "lm convert m.tgm -o m.arpa",
        "docs index text.txt -o m.tgi",
    ] {
        folder.ok(arguments);
    }
    for (arguments, output) in WRITERS {
        Writer { folder: &folder, arguments, output }.check();
    }
}

//! `tallygram stats`

use serde_json::Value;

use crate::support::Folder;

const COIN: &str = "heads=4 tails=6 --alpha 2";

#[track_caller]
fn assert_column<'a>(rows: impl IntoIterator<Item = &'a Value>, key: &str, expected: &[f64]) {
    let found = Vec::from_iter(rows.into_iter().map(|row| row[key].as_f64().unwrap()));
    let is_close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-7);
    assert!(is_close && found.len() == expected.len(), "{key}: {found:?}");
}

#[test]
fn all_five_estimates_stand_side_by_side() {
    let folder = Folder::new();
    folder.write("train.txt", "a a a b b c d");
    folder.write("dev.txt", "a a a b b c c d e a");
    assert_eq!(
        folder.ok("stats estimate train.txt --held-out dev.txt --outcomes e,f --alpha 3 --top 3"),
        "outcome  count       mle   add-one  posterior-mean       map  held-out\n\
         a            3  0.428571  0.307692        0.240000  0.263158  0.400000\n\
         b            2  0.285714  0.230769        0.200000  0.210526  0.200000\n\
         c            1  0.142857  0.153846        0.160000  0.157895  0.150000\n"
    );
    let rows = folder.json("stats estimate a=1,b=3 --alpha b=1,a=3 --smoothing posterior-mean");
    assert_column(&rows, "posterior_mean", &[0.5, 0.5]);
}

#[test]
fn a_missing_mode_is_a_note_beside_others_and_an_error_alone() {
    let folder = Folder::new();
    let (rows, note) = folder.run("stats estimate a=3 b=0 --alpha 0.5 --json", 0);
    assert!(rows.contains("\"map\":null") && note.contains("no mode"), "{rows}{note}");
    folder.fails(
        "stats estimate a=3 b=0 --alpha 0.5 --smoothing map",
        1,
        &["\"b\"", "posterior-mean"],
    );
}

#[test]
fn the_posterior_and_its_predictions() {
    let folder = Folder::new();
    let summary = folder.json(&format!("stats posterior {COIN} --at 0.4,0.6"));
    assert_column(&summary, "evidence", &[0.1223776224]);
    assert_column(&summary, "max_likelihood", &[0.250822656]);
    assert_column(&summary, "density", &[2.951394361]);
    let outcomes = summary[0]["outcomes"].as_array().unwrap();
    assert_column(outcomes, "posterior", &[6.0, 8.0]);
    assert_column(outcomes, "lower", &[0.19223244, 1.0 - 0.6842224]);
    let rows = folder.json(&format!("stats predict {COIN} --next tails=1 heads=2"));
    assert_column(&rows, "probability", &[0.3, 0.288, 175.0 / 576.0]);
}

#[test]
fn entropy_of_probabilities_and_of_counts() {
    let folder = Folder::new();
    let summary = folder.json("stats entropy 0.4 0.6 --against 0.9 0.1");
    assert_column(&summary, "entropy_bits", &[0.9709505945]);
    assert_column(&summary, "cross_entropy_bits", &[2.0539580943]);
    assert_eq!(summary, folder.json("stats entropy a=4 b=6 --against a=8 --smoothing add-one"));
}

#[test]
fn draws_follow_the_seed_alone() {
    let folder = Folder::new();
    for from in ["categorical", "dirichlet", "multinomial --trials 99", "polya --trials 99"] {
        let draw = |more| folder.ok(&format!("stats sample a=4 b=6 --from {from} {more}"));
        let many = draw("--count 140000 --seed 1 --threads 1");
        assert!(many == draw("--count 140000 --seed 1 --threads 3"));
        assert!(
            many.starts_with(&draw("--count 50 --seed 1"))
                && !many.starts_with(&draw("--count 50"))
        );
    }
    assert_column(&folder.json("stats sample a=0 b=2 --trials 7 --count 2"), "b", &[7.0, 7.0]);
}

#[test]
fn a_fit_reads_rows_in_every_form() {
    let folder = Folder::new();
    let expected = folder.json("stats fit x=1,y=3 x=4 y=4 x=3,y=1");
    folder.write("grid.csv", "x,y\n1,3\n4,\n0,4\n3,1\n");
    folder.write("list.csv", "shop,item,count\np,x,1\np,y,3\nq,x,4\nr,y,4\ns,x,3\ns,y,1\n");
    folder.write("lines.txt", "x y y y\nx x x x\n\ny y y y\ny x x x");
    folder.write("named.csv", "x,y,shop\n1,3,p\n4,0,q\n0,4,r\n3,1,s\n");
    for name in ["grid.csv", "named.csv", "list.csv", "lines.txt"] {
        assert_eq!(folder.json(&format!("stats fit {name}")), expected, "{name}");
    }
    assert_eq!(folder.json("stats fit 0.2,0.8 0.6,0.4")[0]["fitted_to"], "probabilities");
    folder.fails("stats fit 1,0 0.5,0.5 0.2,0.8", 1, &["has probability 0"]);
    folder.fails("stats fit 0.2,0.8 0.6,0.3", 1, &["row \"2\"", "sum to 0.8999"]);
}

#[test]
fn letters_that_were_not_seen_are_outcomes() {
    let folder = Folder::new();
    folder.write("s.txt", "aaaaaaab\nbbbbbbba\naaaaaaaa\n");
    let estimates = folder.json("stats estimate s.txt --tokens letters --smoothing add-one");
    assert_column([&estimates[0], &estimates[26]], "add_one", &[17.0 / 51.0, 1.0 / 51.0]);
    let fitted = |options| folder.json(&format!("stats fit s.txt {options}")).remove(0);
    assert_eq!(fitted("--tokens letters --symmetric")["outcomes"].as_array().unwrap().len(), 27);
    assert_eq!(
        fitted("--tokens letters")["concentration"],
        fitted("--tokens chars")["concentration"]
    );
}

#[test]
fn a_count_file_stands_for_its_text() {
    let folder = Folder::new();
    folder.write("s.txt", "The cat , the \"dog 7\nthe cat\n");
    for name in ["c.gz", "c.tsv", "c.jsonl", "c.parquet"] {
        folder.ok(&format!("lm count s.txt --order 3 -o {name}"));
        for command in ["zipf", "entropy --lowercase", "table --show counts"] {
            let of_text = folder.ok(&format!("stats {command} s.txt --tokens whitespace"));
            assert_eq!(folder.ok(&format!("stats {command} {name}")), of_text, "{command} {name}");
        }
    }
    for command in ["zipf --tokens words", "table --of word-lengths"] {
        let piped = folder.shell(&format!("$T lm count s.txt -o - | $T stats {command} -")).stdout;
        assert_eq!(String::from_utf8(piped).unwrap(), folder.ok(&format!("stats {command} s.txt")));
    }
    folder.fails("stats zipf c.gz --tokens letters", 2, &["counts of words"]);
    let counts = folder.ok("lm count s.txt --order 3 -o -");
    let backwards = String::from_iter(counts.lines().rev().map(|line| format!("{line}\n")));
    folder.write("joined", format!("{backwards}\n{counts} \n"));
    assert_eq!(folder.json("stats zipf joined")[0]["tokens"], 16);
    folder.fails("stats zipf s.txt joined", 2, &["joined holds counts"]);
    folder.write("reviews.txt", "Good\t5\nNot so good\t2\n");
    assert_eq!(folder.json("stats zipf reviews.txt")[0]["tokens"], 6);
}

#[test]
fn tables_from_text_and_from_counts() {
    let folder = Folder::new();
    folder.write("s.txt", "i am a student\ni like this class\n");
    let next = folder.json("stats table s.txt --row i --top 1");
    assert_eq!(next[0].to_string(), r#"{"row":"i","column":"▁","count":2,"probability":0.5}"#);
    let lengths = folder.json("stats table s.txt --of word-lengths --column a --top 3");
    assert_column(&lengths, "probability", &[10.0 / 17.0, 5.0 / 17.0, 2.0 / 17.0]);

    folder.write("grid.csv", ",yes,no\nill,3,1\nwell,1,3\n");
    folder.write(
        "cases.tsv",
        format!(
            "health\ttest\n{}ill\tno\nwell\tyes\n{}",
            "ill\tyes\n".repeat(3),
            "well\tno\n".repeat(3)
        ),
    );
    for data in ["grid.csv", "cases.tsv", "ill:yes=3 ill:no=1 well:yes=1 well:no=3"] {
        let show = |what| folder.json(&format!("stats table {data} {what}"));
        assert_column(&show("--column yes --prior ill=0.1 well=0.9"), "probability", &[0.75, 0.25]);
        assert_column(&show("--show joint"), "probability", &[0.375, 0.125, 0.125, 0.375]);
        assert_column(&show("--show marginals"), "count", &[4.0; 4]);
        assert_column(&show("--row ill --alpha 2"), "probability", &[0.625, 0.375]);
    }
    assert_eq!(
        folder.ok("stats table grid.csv --show counts"),
        "      yes  no\nill     3   1\nwell    1   3\n"
    );
}

#[test]
fn counts_are_found_in_tables_as_people_save_them() {
    let folder = Folder::new();
    let expected = folder.ok("stats zipf café=4 tea=6.5");
    for (name, content) in [
        ("plain.csv", "drink,cups\ncafé,4\ntea,6.5\n"),
        ("count_first.csv", "4,café\n6.5,tea\n"),
        ("bare.csv", "café,4\ntea,2\ntea,4.5"),
        (
            "excel.csv",
            "\u{feff}Drinks sold;;\r\n;;\r\nDrink;Count;\r\n café ;4;\r\ntea;6,5;\r\n;;\r\n",
        ),
        ("indexed.tsv", "\tcount\ttext\n0\t4\tcafé\n1\t6.5\ttea\n"),
        ("remarks.csv", "drink,count,note\ncafé,4,hot\ntea,6.5,\n"),
        ("shares.csv", "drink,frequency,count\ncafé,0.38,4\ntea,0.62,6.5\n"),
        ("across.csv", "café,tea\n4,6.5\n"),
    ] {
        folder.write(name, content);
        assert_eq!(folder.ok(&format!("stats zipf {name}")), expected, "{name}");
    }
    folder.write("die.csv", "1,2,3\n10,12,9\n");
    assert_eq!(folder.ok("stats zipf die.csv"), folder.ok("stats zipf 10 12 9"));
    folder.write("words.csv", "word,count\nA,1\nAfter,1\nAll,2\nthe,9\n");
    assert_eq!(folder.json("stats zipf words.csv")[0]["tokens"], 13);
    folder.write("reviews.csv", "id,text\n7,tea tea\n9,tea\n");
    assert_eq!(folder.ok("stats zipf reviews.csv"), folder.ok("stats zipf tea=3"));
    assert_eq!(folder.json("stats zipf reviews.csv --columns text,id")[0]["tokens"], 16);
}

#[test]
fn totals_get_a_note_in_any_language() {
    let folder = Folder::new();
    for (command, content, kinds) in [
        ("estimate", "Art;Zahl\na;1\nb;1\nc;1\nYhteensä;3\n", &["row"][..]),
        ("estimate", "a,b,c,Итого\n1,1,1,3\n", &["column"]),
        (
            "table",
            ",x,y,z,合計\na,1,0,1,2\nb,0,0,0,0\nc,2,2,1,5\n合計,3,2,2,7\n",
            &["row", "column"],
        ),
        ("estimate", "Art;Zahl\na;1\nb;2\nc;3\n", &[]),
        ("table", ",w,x,y,z\na,1,1,1,4\nb,1,1,1,3\n", &[]),
    ] {
        folder.write("a.csv", content);
        let notes = folder.run(&format!("stats {command} a.csv"), 0).1;
        let noted =
            ["row", "column"].into_iter().filter(|it| notes.contains(&format!("last {it}")));
        assert_eq!(Vec::from_iter(noted), kinds, "{content}");
    }
}

#[test]
fn doubtful_tables_are_refused_with_their_line() {
    let folder = Folder::new();
    for (content, expected) in [
        ("a,count\nx,1\ny,-2\n", ["line 3", "\"-2\" is not a count"]),
        ("a,count\nx,1\n\ny,\n", ["line 4", "\"\" is not a count"]),
        ("a,count\nx,\"1,234\"\n", ["line 2", "whole number or a fraction"]),
        ("a,count\nx,1,234\ny,2\n", ["line 2", "3 fields"]),
        ("a,count\nx,1\ny,2\nTotal,3\n", ["line 4", "sum of the others"]),
        ("a;n\nx;1\ny;2\nGesamtergebnis;3\n", ["line 4", "sum of the others"]),
        ("a,count\nTotal,3\nx,1\ny,2\n", ["line 2", "sum of the others"]),
        ("a,count\nx,1\ny,2\nAll,3\n", ["line 4", "sum of the others"]),
        ("a,b,c\nx,1,2\ny,2,3\n", ["cannot tell", "--columns"]),
        ("", ["bad.csv", "no counts"]),
    ] {
        folder.write("bad.csv", content);
        folder.fails("stats estimate bad.csv", 1, &expected);
    }
    folder.write("bad.csv", "letter,length,words\na,1,5\na,2,3\n");
    folder.fails("stats table bad.csv", 1, &["--columns"]);
    folder.write("slip.csv", "state,count\nill,1\nILL.,2\n");
    assert!(
        folder.run("stats estimate slip.csv", 0).1.contains("\"ill\" and \"ILL.\" count apart")
    );
}

#[test]
fn bad_values_are_named() {
    let folder = Folder::new();
    folder.fails("stats estimate a=1 b=-2", 1, &["\"b\" is -2.0"]);
    folder.fails("stats estimate a=nan", 1, &["\"a\" is NaN"]);
    folder.fails("stats estimate a=1 b=two", 2, &["b=two"]);
    folder.fails("stats posterior a=1 b=2 --alpha 0", 2, &["alpha", "is 0.0"]);
    folder.fails("stats posterior a=1 b=2 --alpha 1,2,3", 2, &["3 numbers for 2 outcomes"]);
    folder.fails("stats posterior a=1 b=2 --level 95", 2, &["95.0 is not a level"]);
    folder.fails("stats sample 0.2 0.2 0.2 --trials 5", 1, &["sum to 0.6"]);
    folder.fails("stats table clean.txt --alpha -1", 2, &["alpha: -1.0"]);
    folder.fails("stats table clean.txt --row Q", 2, &["no \"Q\" among"]);
}

#[test]
fn labels_cannot_steer_a_terminal() {
    let folder = Folder::new();
    folder.write("odd.txt", "\x1b[2Jx \u{202e}y\n");
    for command in ["estimate", "sample", "sample --trials 1", "table --tokens whitespace"] {
        let shown = folder.ok(&format!("stats {command} odd.txt"));
        assert!(shown.contains("\\u{1b}[2Jx") && !shown.contains(['\x1b', '\u{202e}']), "{shown}");
    }
}

#[test]
fn plots_are_written_whole_or_not_at_all() {
    let folder = Folder::new();
    for (command, title) in [
        ("posterior a=4 b=6", "Posterior Beta(5, 7)"),
        ("posterior a=1 b=6", "seeing it once in 7"),
        ("posterior a=1 b=2 c=3", "Dirichlet(2, 3, 4)"),
        ("table clean.txt", "P(next | previous)"),
        ("zipf clean.txt", "Frequency against rank"),
        ("estimate clean.txt --held-out clean.txt", "against training count"),
    ] {
        folder.ok(&format!("stats {command} --plot p.svg"));
        assert!(String::from_utf8(folder.read("p.svg")).unwrap().contains(title), "{command}");
    }
    folder.ok("stats zipf clean.txt --plot p.png");
    assert!(folder.read("p.png").starts_with(b"\x89PNG"));
    folder.fails("stats zipf clean.txt --plot p.gif", 2, &[".svg or .png"]);
    folder.fails("stats posterior clean.txt --plot q.svg", 2, &["--plot-outcome"]);
    assert_eq!(folder.names(), ["clean.txt", "p.png", "p.svg"]);
}

#[test]
fn rows_of_a_table_that_cannot_be_read_may_be_skipped() {
    let folder = Folder::new();
    folder.write("list.csv", "x,count\na,1\nb,n/a\nc,2\n");
    folder.write("grid.csv", ",x,y\na,1,2\nb,3,n/a\nc,4,5\n");
    for (command, file, clean) in
        [("estimate", "list.csv", "a=1 c=2"), ("table", "grid.csv", "a:x=1 a:y=2 c:x=4 c:y=5")]
    {
        let (shown, note) = folder.run(&format!("stats {command} {file} --skip-invalid"), 0);
        assert_eq!(shown, folder.ok(&format!("stats {command} {clean}")));
        assert!(note.contains('1'), "{note}");
    }
}

#[test]
fn the_rows_of_a_grid_may_be_labelled_by_numbers() {
    let folder = Folder::new();
    folder.write("trial.csv", "dose,cured,ill\n10,3,7\n20,6,4\n");
    assert!(folder.run("stats table trial.csv", 0).1.contains("\"dose\" is taken as counts"));
    let rows = folder.json("stats table trial.csv --columns dose --row 20");
    assert_column(&rows, "probability", &[0.6, 0.4]);
}

#[test]
fn bare_numbers_follow_the_order_of_the_outcomes() {
    let folder = Folder::new();
    for (command, labelled) in [
        ("predict a=4 b=6 --next", "a=2 b=1"),
        ("entropy a=4 b=6 --against", "a=2 b=1"),
        ("estimate a=4 b=6 --held-out", "a=2 b=1"),
        ("table a:x=4 b:x=6 b:y=1 --prior", "a=2 b=1"),
    ] {
        let run = |counts| folder.ok(&format!("stats {command} {counts}"));
        assert_eq!(run("2 1"), run(labelled), "{command}");
        folder.fails(&format!("stats {command} 2 1 5"), 1, &["expected 2", "found 3"]);
    }
    assert!(folder.run("stats table a:x=4 b:x=6 --prior a=1", 0).1.contains("\"b\", get 0"));
}

#[test]
fn lowercase_applies_to_labels() {
    let folder = Folder::new();
    folder.write("list.csv", "word,count\nÉté,3\nété,4\nCat,1\n");
    folder.write("grid.csv", ",No,Yes,yes\nWell,0,0,0\nIll,0,1,2\nILL,0,3,0\n");
    for (command, same) in [
        ("estimate list.csv --outcomes CAT,Dog", "estimate été=7 cat=1 dog=0"),
        ("estimate A=1 a=2 b=1", "estimate a=3 b=1"),
        ("table grid.csv --show counts", "table well:no=0 ill:yes=6 --show counts"),
    ] {
        let lowered = folder.run(&format!("stats {command} --lowercase"), 0);
        assert_eq!(lowered, (folder.ok(&format!("stats {same}")), String::new()));
    }
}

#[test]
fn an_option_that_would_do_nothing_is_refused() {
    let folder = Folder::new();
    for (command, option) in [
        ("estimate a=1 b=2 --smoothing mle --alpha 3", "alpha"),
        ("estimate a=1 b=2 --smoothing mle --held-out a=3", "held-out"),
        ("entropy a=1 b=2 --smoothing add-one --alpha 3", "alpha"),
        ("entropy a=1 b=2 --against a=0.9 b=0.1 --smoothing add-one", "smoothing"),
        ("table a:x=1 --held-out a:x=2 --alpha 3", "alpha"),
        ("table a:x=1 --held-out a:x=2 --smoothing map", "held-out"),
        ("zipf a=1 b=2 --tokens chars", "tokens"),
        ("fit 3,7 9,1 --columns a,b", "columns"),
    ] {
        folder.fails(&format!("stats {command}"), 2, &[&format!("invalid {option}")]);
    }
    folder.ok("stats entropy a=1 --against clean.txt --tokens chars --alpha 1");
}

#[test]
fn named_columns_label_a_heat_map() {
    let folder = Folder::new();
    folder.write("cases.csv", "état,test\nill,yes\nwell,no\n");
    folder.ok("stats table cases.csv --columns état,test --plot p.svg");
    let svg = String::from_utf8(folder.read("p.svg")).unwrap();
    assert!(svg.contains("P(test | état)") && svg.contains(">État<"), "{svg}");
}

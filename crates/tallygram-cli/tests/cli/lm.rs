//! `tallygram lm`

use serde_json::json;

use crate::support::Folder;

#[test]
fn training_reports_and_evaluates() {
    let folder = Folder::new();
    for model in ["m.tgm", "m.arpa", "m.lm.gz", "m.bin --to tgm"] {
        let summary =
            &folder.json(&format!("lm train clean.txt --order 2 --test clean.txt -o {model}"))[0];
        assert_eq!(
            (&summary["sentences"], &summary["tokens"], &summary["ngrams"]),
            (&json!(3), &json!(12), &json!([11, 11]))
        );
        let name = model.split(' ').next().unwrap();
        assert_eq!(summary["test"], folder.json(&format!("lm eval {name} clean.txt"))[0]);
    }
    let evaluation = &folder.json("lm eval m.tgm clean.txt")[0];
    let keys = [
        "sentences",
        "tokens",
        "oov",
        "log10_prob",
        "cross_entropy_bits",
        "perplexity",
        "perplexity_without_oov",
        "impossible",
        "dropped_markers",
        "skipped_invalid",
        "records_without_text",
    ];
    assert!(evaluation.as_object().unwrap().keys().eq(keys));
}

#[test]
fn surprises_are_said_once() {
    let folder = Folder::new();
    folder.write("odd.txt", "a <s> b\nb c");
    let (summary, notes) = folder.run("lm train odd.txt --order 2 -o m.tgm --prune 01111", 0);
    assert_eq!(notes.lines().count(), 1);
    assert!(notes.contains("order 1, 2") && notes.contains("0.5, 1 and 1.5"), "{notes}");
    assert!(
        summary.contains("dropped markers  1")
            && summary.contains("0 (pruning removed 6, or 100.0%)"),
        "{summary}"
    );
    assert_eq!(folder.run("lm train odd.txt -o m.tgm --quiet", 0).1, "");
}

#[test]
fn every_line_is_answered() {
    let folder = Folder::with_model();
    folder.write("test.txt", "the cat sat\n\nthe zebra");
    let rows = folder.json("lm score m.tgm test.txt --per-token");
    assert_eq!(Vec::from_iter(rows.iter().map(|row| row["tokens"].clone())), [4, 1, 3]);
    let zebra = &rows[2]["per_token"][1];
    assert_eq!(
        (&zebra["token"], &zebra["oov"], &zebra["ngram_length"]),
        (&json!("zebra"), &json!(true), &json!(1))
    );

    let text = folder.ok("lm score m.tgm test.txt --per-token");
    let cells: Vec<_> = text.lines().last().unwrap().split('\t').collect();
    assert_eq!(
        cells[0].parse::<f64>().unwrap() as f32,
        rows[2]["log10_prob"].as_f64().unwrap() as f32
    );
    assert_eq!(
        (&cells[1..3], cells[5]),
        (&["3", "1"][..], &*format!("zebra {} 1", zebra["log10_prob"]))
    );

    folder.ok("lm score m.tgm test.txt --json -o scores.jsonl.gz");
    folder.fails("lm eval m.tgm scores.jsonl.gz", 1, &["among [\"log10_prob\""]);
}

#[test]
fn a_model_remembers_its_tokeniser() {
    let folder = Folder::new();
    folder.write("shout.txt", "THE CAFE!");
    folder.ok("lm train clean.txt --tokens letters -o m.arpa");
    let converted = &folder.json("lm convert m.arpa -o m.tgm --compact")[0];
    assert_eq!(converted["bytes"], folder.read("m.tgm").len());
    let evaluation = &folder.json("lm eval m.tgm shout.txt")[0];
    assert_eq!((&evaluation["tokens"], &evaluation["oov"]), (&json!(9), &json!(0)));
    assert_eq!(folder.json("lm eval m.tgm shout.txt --tokens whitespace")[0]["oov"], 2);
    let info = &folder.json("lm info m.tgm --verify")[0];
    assert_eq!(
        (&info["tokens"], &info["quantized"], &info["verified"]),
        (&json!("letters"), &json!(true), &json!(true))
    );
    assert!(folder.ok("lm info m.arpa --vocabulary").lines().any(|word| word == "▁"));
}

#[test]
fn bad_usage_is_status_2_and_bad_input_status_1() {
    let folder = Folder::with_model();
    folder.write("empty.txt", "\n");
    for (arguments, status, expected) in [
        ("train clean.txt -o x.tgm --order 33", 2, "from 1 to 32"),
        ("train clean.txt -o x.tgm --prune 2,1", 2, "must not fall"),
        ("train clean.txt -o x.tgm --memory lots", 2, "500M"),
        ("train clean.txt -o x.tgm --tokens bytes", 2, "chars, letters or"),
        ("train clean.txt -o x.bin", 2, "--to"),
        ("train clean.txt -o x.arpa --compact", 2, ".tgm"),
        ("train empty.txt -o x.tgm", 1, "empty.txt: holds no sentences"),
        ("train clean.txt -o x.tgm --test absent", 1, "cannot read absent"),
        ("train clean.txt -o x.tgm --test empty.txt", 1, "holds no sentences"),
        ("train clean.txt -o x.tgm --temp-dir absent", 1, "scratch space in absent"),
        ("train clean.txt -o absent/x.tgm", 1, "cannot write absent/x.tgm"),
        ("eval clean.txt m.tgm", 1, "neither a tallygram model nor ARPA"),
    ] {
        folder.fails(&format!("lm {arguments}"), status, &[expected]);
    }
    assert_eq!(folder.names(), ["clean.txt", "empty.txt", "m.tgm"]);
}

#[test]
fn settings_are_tuned_reported_and_refused_where_they_do_nothing() {
    let folder = Folder::new();
    let tuned =
        &folder.json("lm train clean.txt --smoothing posterior-mean --dev clean.txt -o m.tgm")[0];
    assert_eq!(
        (&tuned["alpha"], &tuned["tuning_tokens"]),
        (&folder.json("lm info m.tgm")[0]["alpha"], &json!(12))
    );
    folder.write("new.txt", "the zebra");
    let mle = &folder.json("lm train clean.txt --smoothing mle -o m.tgm --test new.txt")[0]["test"];
    assert_eq!((&mle["impossible"], &mle["perplexity"]), (&json!(1), &json!(null)));
    for (options, status, expected) in [
        ("-o x.tgm --alpha 1", 2, "not for kneser-ney"),
        ("-o x.tgm --smoothing map --alpha 0.5", 2, "posterior-mean"),
        ("-o x.tgm --smoothing dirichlet --strength 1,2", 2, "each of the 5"),
        ("-o x.tgm --smoothing katz --min-context-count 5", 2, "not for katz"),
        ("-o x.arpa --length direct", 1, "no exact ARPA form"),
    ] {
        folder.fails(&format!("lm train clean.txt {options}"), status, &[expected]);
    }
}

#[test]
fn comparing_sweeps_alpha_and_plots_it() {
    let folder = Folder::new();
    let rows = folder.json("lm compare clean.txt --test clean.txt --order 2 --smoothing map,posterior-mean --alpha 0.1,2 --plot a.svg");
    let names = Vec::from_iter(
        rows.iter().map(|row| format!("{} {} {}", row["order"], row["smoothing"], row["alpha"])),
    );
    assert_eq!(names[3..], ["2 \"map\" 2", "2 \"posterior-mean\" 0.1", "2 \"posterior-mean\" 2"]);
    assert!(String::from_utf8(folder.read("a.svg")).unwrap().contains("posterior-mean, order 2"));
}

#[test]
fn models_are_sampled_classified_mixed_pruned_and_counted() {
    let folder = Folder::with_model();
    assert_eq!(folder.json("lm next m.tgm café --top 1")[0]["token"], "opens");
    assert_eq!(
        folder.json("lm sample m.tgm --prompt a --top-k 1 --count 2"),
        vec![json!({"text": "a cat, \"sat\""}); 2]
    );

    folder.write("other.txt", "ein Hund\nein Hund bellt");
    folder.ok("lm train other.txt -o o.arpa --order 2");
    let rows =
        folder.json("lm classify --model en=m.tgm --model de=o.arpa other.txt clean.txt --all");
    assert_eq!(
        Vec::from_iter(rows.iter().map(|row| row["label"].clone())),
        ["de", "de", "en", "en", "en"]
    );
    assert_eq!(rows[0]["probability"], rows[0]["probabilities"]["de"]);
    assert_eq!(
        folder.ok("lm classify --model en=m.tgm --model de=o.arpa --prior de=0,en=1 other.txt"),
        "en\t1.0\n".repeat(2)
    );

    folder.write("blank.txt", " \n");
    assert_eq!(folder.ok("lm classify --model en=m.tgm blank.txt --all"), "\tnan\ten\tnan\n");

    let mixed = &folder.json("lm mix m.tgm o.arpa --dev clean.txt -o x.tgm")[0];
    assert!(mixed["weights"][0].as_f64().unwrap() > 0.99 && mixed["ngrams"][0] == 14);
    assert_eq!(
        folder.json("lm prune x.tgm --threshold 1000 -o p.arpa")[0]["ngrams"],
        json!([14, 0, 0])
    );

    folder.ok("lm count clean.txt --order 3 -o c.gz");
    folder.ok("lm train --counts c.gz --order 3 -o c.tgm");
    assert_eq!(folder.read("c.tgm"), folder.read("m.tgm"));
    folder.ok("lm count other.txt --order 1 -o low");
    folder.fails("lm train --counts c.gz low --order 3 -o c.tgm", 1, &["low: these are not all"]);
    folder.fails(
        "lm train --counts low --order 1 --lowercase -o c.tgm",
        1,
        &["\"Hund\" is not a token"],
    );
    folder.fails(
        "lm compare clean.txt --test clean.txt --smoothing map --alpha 0.1",
        2,
        &["alpha"],
    );
}

#[test]
fn lmplz_takes_bytes_and_blank_lines() {
    let folder = Folder::new();
    folder.write("raw", b"caf\xe9\0b\n\n");
    let (_, log) = folder.run("lmplz -o 2 -S 10% --discount_fallback --text raw --arpa m.arpa ", 0);
    assert!(log.contains("Unigram tokens 2 types 5"), "{log}");
    let arpa = String::from_utf8_lossy(&folder.read("m.arpa")).into_owned();
    assert!(arpa.contains("\t<s> </s>\n") && arpa.contains("\tcaf\u{fffd} b\n"), "{arpa}");
    assert!(arpa.contains("\n0\t<s>\t"), "{arpa}");
    folder.fails("lmplz -o 2 --text raw --renumber", 2, &["--renumber"]);
}

#[test]
fn a_list_of_lmplzs_may_start_with_an_equals_sign() {
    let folder = Folder::new();
    folder.write("raw", "a b\na b c\n");
    let arpa = |flags: &str| folder.run(&format!("lmplz -o 2 {flags} --text raw"), 0).0;
    let spaced = arpa("--prune 0 1 --discount_fallback 0.4 0.9 1.4");
    assert_eq!(arpa("--prune=0 1 --discount_fallback=0.4 0.9 1.4"), spaced);
    assert_ne!(arpa("--prune=0 --discount_fallback=0.4 0.9 1.4"), spaced);
    assert_ne!(arpa("--prune=0 1 --discount_fallback=0.4"), spaced);
    folder.fails("lmplz --prune=0 -o 2 1 --text raw", 2, &["1 follows no flag"]);
}

#[test]
fn estimators_are_ranked_without_unknown_words() {
    let folder = Folder::new();
    folder.write("train", "a a a b b c d e\n");
    folder.write("test", "a b x y z v w u t\n");
    let rows = folder.json("lm compare train --test test --order 1 --smoothing mle,katz");
    assert!(rows[0]["perplexity"].is_null() && rows[1]["perplexity"].is_number());
    assert_eq!([&rows[0]["rank"], &rows[1]["rank"]], [1, 2]);
    let bits = -(3.0f64 / 9.0 * 2.0 / 9.0 * 1.0 / 9.0).log2() / 3.0;
    assert!((rows[0]["cross_entropy_bits_without_oov"].as_f64().unwrap() - bits).abs() < 1e-6);
}

#[test]
fn a_word_frequency_list_of_any_layout_gives_a_unigram_model() {
    let folder = Folder::new();
    for (name, list) in [
        ("after.txt", "the 6\n\" 3\n1990 1\n"),
        ("uniq.txt", "      6 the\n      3 \"\n      1 1990\n"),
        ("headed.txt", "word\tfrequency\nthe\t6\n\"\t3\n1990\t1\n"),
        ("commas.txt", "the,6\n\"\"\"\",3\n1990,1\n"),
        ("plain.tsv", "the\t6\n\"\t3\n1990\t1\n"),
        ("ranked.csv", "rank,word,count\n1,the,6\n2,\"\"\"\",3\n3,1990,1\n"),
        (
            "rows.jsonl",
            "{\"w\":\"the\",\"n\":6}\n{\"w\":\"\\\"\",\"n\":3}\n{\"w\":\"1990\",\"n\":1}\n",
        ),
    ] {
        folder.write(name, list);
        let train = format!("lm train --counts {name} --order 1 --smoothing mle -o m.tgm");
        assert!(folder.run(&train, 0).1.contains("the counts have no </s>"), "{name}");
        let rows = folder.json("lm next m.tgm the");
        assert_eq!(
            Vec::from_iter(rows.iter().map(|row| &row["token"])),
            ["the", "\"", "1990"],
            "{name}"
        );
        for (row, expected) in rows.iter().zip([0.6, 0.3, 0.1]) {
            assert!((row["probability"].as_f64().unwrap() - expected).abs() < 1e-6, "{name}");
        }
    }
    folder.write("shares.csv", "word,count\nthe,0.6\ncat,0.4\n");
    folder.fails(
        "lm train --counts shares.csv --order 1 -o m.tgm",
        1,
        &["shares.csv", "whole number"],
    );
    folder.fails("lm train --counts after.txt --order 2 -o m.tgm", 1, &["2-gram counts"]);
}

#[test]
fn counts_in_every_format_give_the_model_of_their_text() {
    let folder = Folder::new();
    folder.write("odd.txt", "=1+1 is , \"two\"\n- 5 is a number\nis it ; @home\n");
    folder.run("lm train odd.txt --order 3 -o text.tgm", 0);
    for name in ["c.counts.gz", "c.csv", "c.tsv.gz", "c.jsonl", "c.parquet", "c.xlsx"] {
        folder.run(&format!("lm count odd.txt --order 3 -o {name}"), 0);
        folder.run(&format!("lm train --counts {name} --order 3 -o m.tgm"), 0);
        assert!(folder.read("m.tgm") == folder.read("text.tgm"), "{name}");
    }
}

#[test]
fn tokens_stay_text_in_a_sheet_and_on_a_terminal() {
    let folder = Folder::new();
    folder.write("odd.txt", "=1+1 \x1b[2Jx\n");
    folder.run("lm train odd.txt --order 2 -o m.tgm", 0);
    for command in [
        "score m.tgm odd.txt --per-token",
        "next m.tgm x",
        "sample m.tgm --top-k 1",
        "info m.tgm --vocabulary",
    ] {
        folder.ok(&format!("lm {command} -o rows.tsv"));
        let sheet = String::from_utf8(folder.read("rows.tsv")).unwrap();
        assert_eq!(
            (sheet.matches("'=1+1").count(), sheet.matches("=1+1").count()),
            (1, 1),
            "{sheet}"
        );
    }
    assert!(!folder.ok("lm score m.tgm odd.txt --per-token").contains('\x1b'));
}

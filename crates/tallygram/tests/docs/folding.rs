//! How a text was typed decides neither a search nor a match.

use rand::prelude::*;
use tallygram::docs::{Analyzer, Choices, Documents, Join, Ngrams, Settings, Terms};
use unicode_normalization::UnicodeNormalization;

use crate::threads;

fn folded(text: &str) -> String {
    Analyzer::of(Terms::Folded).terms_of(text).unwrap().join(" ")
}

/// The best match of a name, and its similarity.
fn best<'a>(name: &str, among: &[&'a str], settings: &Settings) -> Option<(&'a str, f64)> {
    let (left, right) = ([name], Documents::texts(among));
    let join = Join::between(Documents::texts(&left), right, settings, &threads(1)).unwrap();
    let found = join.matches(1, 0.0, &threads(1)).unwrap();
    found.first().map(|pair| (among[pair.right], pair.similarity))
}

#[test]
fn words_are_found_however_they_were_typed() {
    for (text, terms) in [
        ("l'École firm’s don’t O'Brien", "ecole lecole firm firms dont brien obrien"),
        ("ﬁrm co\u{ad}op end.Next Ｔｏｋｙｏ", "firm coop end next tokyo"),
        ("U.S.A. or J. R. R. Tolkien, Ph.D.", "usa or jrr tolkien phd"),
        ("do it.I went to l'O.N.U.", "do it i went to l onu"),
        ("C++ and C# x+y _a_b_ 3.14", "c c++ and c c# x y a_b 3.14"),
        ("Łódź Søn Đà Straße İz ΟΔΟΣ Οδός ёж", "lodz son da strasse iz οδοσ οδοσ еж"),
        ("йод हिंदी が ｶﾞｽ 日本語abc 😀 m²", "йод हिंदी が ガス 日 日本 本 本語 語 abc 😀 m²"),
    ] {
        assert_eq!(folded(text), terms);
    }
    let bigrams = Analyzer { ngrams: Ngrams(2, 2), ..Analyzer::of(Terms::Folded) };
    assert_eq!(bigrams.terms_of("à l'école, I'm").unwrap(), ["a ecole", "ecole im"]);
}

#[test]
fn the_form_of_unicode_changes_no_term() {
    let alphabet = "aAnt1_  ..''’,:-+#/&()$\n\0éΣßИйЁ猫カガ한ﬁ€👍\u{301}\u{ad}\u{a0}\u{93f}";
    let (alphabet, mut rng) = (Vec::from_iter(alphabet.chars()), StdRng::seed_from_u64(2));
    for round in 0..20_000 {
        let length = rng.random_range(0..12);
        let text = String::from_iter((0..length).map(|_| alphabet.choose(&mut rng).unwrap()));
        let terms = [Terms::Folded, Terms::Names, Terms::Wording][round % 3].clone();
        let analyzer = Analyzer { keeps_accents: round % 2 == 0, ..Analyzer::of(terms) };
        let cut = |text: String| analyzer.terms_of(&text).unwrap();
        let composed = cut(text.nfc().collect());
        assert_eq!(composed, cut(text.nfd().collect()), "{text:?}");
        assert!(!composed.concat().contains(['\u{fffd}', '\u{1}']), "{text:?}");
    }
}

#[test]
fn names_match_without_accents_and_points() {
    let names = Settings::for_names();
    for (name, twin) in [
        ("Inés Núñez Ibáñez", "Ines Nunez Ibanez"),
        ("ΟΔΟΣ", "Οδός"),
        ("Siemens AG", "Siemens A. G."),
        ("McDonald’s Corp.", "McDonalds Corporation"),
        ("KX-TG9333", "kxtg9333"),
        ("株式会社トヨタ", "トヨタ株式会社"),
    ] {
        assert_eq!(best(name, &["Siemens GmbH", twin], &names), Some((twin, 1.0)));
    }
    assert_eq!(best("Pena", &["Peña", "Pena"], &names), Some(("Pena", 1.0)));
    let exact = names.with(Choices { keeps_accents: Some(true), ..Choices::default() }).unwrap();
    assert!(best("Inés Núñez", &["Ines Nunez"], &exact).unwrap().1 < 0.5);
}

#[test]
fn legal_forms_count_for_little_and_placeholders_for_nothing() {
    let names = Settings::for_names();
    let firms = ["Maier GmbH & Co. KG", "Bauer", "n/a", "-", "NA", "Null"];
    assert_eq!(best("Bauer GmbH & Co. KG", &firms, &names).unwrap().0, "Bauer");
    assert!(best("Siemens AG", &["Siemens GmbH"], &names).unwrap().1 < 0.9);
    for (name, found) in [("N/A", None), ("-", None), ("NA", Some(1.0)), ("Null", Some(1.0))] {
        assert_eq!(best(name, &firms, &names).map(|best| best.1), found, "{name}");
    }
}

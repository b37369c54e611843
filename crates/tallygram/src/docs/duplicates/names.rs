//! Groups the short texts that are one name, written in different ways.
//!
//! They must have the same words. They may leave out a legal form, unless the collection has that
//! name with two forms. They may turn the words round, as in `Smith, John`, unless that could
//! change what they say. The title of a product that ends in its code may leave out other words.

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::chained;
use crate::docs::parallel::{HashRanges, TASK, batches};
use crate::docs::terms::{Cutter, Role, Rules, is_figure};
use crate::{Result, Runtime};

/// Hashes of the words that name, and what else the text holds.
pub(super) struct Name {
    /// In any order.
    bag: u64,
    /// In their order, starting from any.
    ring: u64,
    sequence: u64,
    /// Of all its words.
    pub(super) spelling: u64,
    /// A bit for each of its legal forms.
    forms: [u64; 2],
    has_sure_form: bool,
    has_doubtful_form: bool,
    /// The freest order that its looks suggest, and the freest that its words could bear.
    suggested: Order,
    bearable: Order,
    title: Option<Box<Title>>,
}

/// Four words or more, the last of which is a code that is set off, as in `- DMA2100`.
struct Title {
    /// Of the first word, the signs and the code.
    key: u64,
    /// Sorted and distinct.
    words: Vec<u64>,
    is_capitalised: bool,
}

impl Title {
    fn may_stand_for(&self, full: &Self) -> bool {
        let is_within = self.words.iter().all(|word| full.words.binary_search(word).is_ok());
        is_within && 2 * self.words.len() >= full.words.len() && full.is_capitalised
    }
}

/// How far the words of a text may be moved.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Order {
    Fixed,
    /// Its two ends may change places.
    Ring,
    Free,
}

#[derive(Default)]
pub(super) struct NameReader {
    core: Vec<u64>,
}

impl NameReader {
    /// Reads the text whose wording the cutter has just cut.
    pub(super) fn read(&mut self, cutter: &mut Cutter, rules: &Rules, text: &str) -> Name {
        let (core, mut forms, mut is_sure) = (&mut self.core, 0u128, [false; 2]);
        let (mut links, mut numbers, mut signs, mut ends_in_code) = (0u64, 0, 0, false);
        core.clear();
        cutter.roles_after_wording(rules, text, |bytes, word, role| match (role, word.of(bytes)) {
            (Role::Core, word) => {
                ends_in_code |= core.is_empty() && is_code(word);
                core.push(xxh3_64(word));
                numbers += usize::from(word[0].is_ascii_digit());
                // These say how the words around them are related, as a sign does.
                let relates =
                    matches!(word, b"to" | b"from" | b"for" | b"not" | b"vs" | b"versus" | b"into");
                if relates || (is_figure(word) && !word[0].is_ascii_digit()) {
                    signs = chained(signs, xxh3_64(word));
                }
            }
            (Role::Link(usual), _) => links = links.wrapping_add(xxh3_64(usual.as_bytes())),
            (Role::Form(form), _) => {
                forms |= form.bit;
                is_sure[usize::from(form.is_sure)] = true;
            }
        });
        let is_one_word = !text.trim().contains(|c: char| c.is_whitespace() || c == ',');
        let (mut has_dash, mut has_plain_word) = (false, false);
        for word in text.split_whitespace() {
            has_dash |= matches!(word, "-" | "–" | "—" | ":");
            // The words of a name are not all in lower case.
            has_plain_word = has_plain_word
                || (word.starts_with(char::is_lowercase) && !word.contains(char::is_uppercase));
        }
        let bearable = match () {
            () if signs != 0 || numbers > 1 || has_dash || is_one_word => Order::Fixed,
            () if text.contains('-') => Order::Ring,
            () => Order::Free,
        };
        let is_capitalised = !has_plain_word && text.contains(char::is_lowercase);
        let suggested = match () {
            () if is_capitalised || is_sure[1] => Order::Free,
            () if !has_plain_word || text.contains(',') => Order::Ring,
            () => Order::Fixed,
        };
        let sequence = core.iter().fold(0, |hash, &word| chained(hash, word));
        let words = core.iter().fold(0, |sum: u64, &word| sum.wrapping_add(word));
        let forms: [u64; 2] = bytemuck::cast(forms);
        let neighbours = core.iter().zip(core.iter().cycle().skip(1));
        let title = (ends_in_code && core.len() >= 4 && sets_off_last_word(text)).then(|| {
            let key = [core[0], core[core.len() - 1]].into_iter().fold(signs, chained);
            let mut words = core.clone();
            words.sort_unstable();
            words.dedup();
            Box::new(Title { key, words, is_capitalised })
        });
        Name {
            // `The Batman` is not `Batman`.
            bag: if core.len() == 1 && forms == [0; 2] { words.wrapping_add(links) } else { words },
            ring: neighbours.fold(0, |sum, (&a, &b)| sum.wrapping_add(chained(a, b))),
            sequence,
            spelling: [links, forms[0], forms[1]].into_iter().fold(sequence, chained),
            forms,
            has_sure_form: is_sure[1],
            has_doubtful_form: is_sure[0],
            suggested,
            bearable,
            title,
        }
    }
}

/// A number with a unit, such as `1500ml`, is none.
fn is_code(word: &[u8]) -> bool {
    let digits = word.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let is_amount = (1..5).contains(&digits) && word[digits..].iter().all(u8::is_ascii_alphabetic);
    word.len() >= 6
        && word.iter().all(u8::is_ascii_alphanumeric)
        && word.iter().any(u8::is_ascii_digit)
        && !is_amount
}

fn sets_off_last_word(text: &str) -> bool {
    let mut words = text.split_whitespace().rev();
    words.next().is_some_and(|last| last.starts_with(['(', '[']))
        || matches!(words.next(), Some("-" | "–" | "—" | "|"))
}

/// What the names with the same words have between them.
struct Group {
    forms: [u64; 2],
    /// The most forms that one of them has.
    most_forms: u8,
    has_doubtful_form: bool,
    suggested: Order,
    bearable: Order,
}

impl Group {
    const EMPTY: Self = Self {
        forms: [0; 2],
        most_forms: 0,
        has_doubtful_form: false,
        suggested: Order::Fixed,
        bearable: Order::Free,
    };

    fn add(&mut self, name: &Name) {
        self.forms = [0, 1].map(|half| self.forms[half] | name.forms[half]);
        self.most_forms = self.most_forms.max(count(name.forms));
        self.has_doubtful_form |= name.has_doubtful_form;
        self.suggested = self.suggested.max(name.suggested);
        self.bearable = self.bearable.min(name.bearable);
    }

    /// The same for those of its names that are one.
    fn key(&self, name: &Name, allows_variants: bool, are_firms: bool) -> u128 {
        let may_omit_forms =
            count(self.forms) == self.most_forms && (are_firms || !self.has_doubtful_form);
        let details = match allows_variants {
            true if may_omit_forms => 0,
            true => name.forms.into_iter().fold(0, chained),
            false => name.spelling,
        };
        let order = match self.suggested.min(self.bearable) {
            Order::Free => 0,
            Order::Ring => name.ring,
            Order::Fixed => name.sequence,
        };
        bytemuck::cast([name.bag, chained(details, order)])
    }
}

fn count(forms: [u64; 2]) -> u8 {
    (forms[0].count_ones() + forms[1].count_ones()) as u8
}

/// A first row, and some names with their rows counted from it.
type Part = (usize, Vec<(u32, Name)>);

/// Gives the rows of each name one key. Without `allows_variants`, they have the same words in the
/// same order.
pub(super) fn group(
    parts: &[Part],
    allows_variants: bool,
    keys: &mut [u128],
    runtime: &Runtime,
) -> Result<()> {
    let (mut total, mut with_forms, mut with_sure_forms, mut titles) = (0, 0, 0, Vec::new());
    for (row, name) in names_in(parts) {
        (total, with_forms) = (total + 1, with_forms + usize::from(name.forms != [0; 2]));
        with_sure_forms += usize::from(name.has_sure_form);
        titles.extend(name.title.as_deref().map(|title| (row, title)));
    }
    // Only among firms is `SE` or `Spa` a legal form.
    let are_firms = (with_sure_forms >= 5 && 20 * with_sure_forms >= total)
        || (with_forms >= 20 && 3 * with_forms >= total);

    let tasks = batches(parts, TASK / 4, |(_, names)| names.len());
    let bags = HashRanges::of(tasks, total, runtime, |parts, items| {
        items.extend(names_in(parts).map(|(row, name)| (name.bag, (row, Some(name)))));
    })?;
    let work = |groups: &mut HashMap<u64, Group>, range, found: &mut Vec<_>| {
        let names = bags.range(range).filter_map(|(row, name)| Some((row, name?)));
        groups.clear();
        names
            .clone()
            .for_each(|(_, name)| groups.entry(name.bag).or_insert(Group::EMPTY).add(name));
        let key = |name: &Name| groups[&name.bag].key(name, allows_variants, are_firms);
        found.extend(names.map(|(row, name)| (row, key(name))));
    };
    bags.find(runtime, work, |(row, key)| keys[row] = key)?;
    if allows_variants {
        group_titles(titles, keys);
    }
    Ok(())
}

fn names_in<'a>(
    parts: impl IntoIterator<Item = &'a Part>,
) -> impl Iterator<Item = (usize, &'a Name)> {
    parts.into_iter().flat_map(|(first, names)| {
        names.iter().map(move |(row, name)| (first + *row as usize, name))
    })
}

/// The titles with one code are one product, if the longest has the words of all the others.
fn group_titles(mut titles: Vec<(usize, &Title)>, keys: &mut [u128]) {
    titles.sort_unstable_by_key(|&(row, title)| {
        (title.key, title.words.len(), title.is_capitalised, row)
    });
    for same in titles.chunk_by(|a, b| a.1.key == b.1.key) {
        let (last, full) = same[same.len() - 1];
        if same.iter().all(|(_, title)| title.may_stand_for(full)) {
            let shorter = same.iter().filter(|(_, title)| title.words.len() < full.words.len());
            shorter.for_each(|&(row, _)| keys[row] = keys[last]);
        }
    }
}

//! A double-array trie (Aoe 1989): each byte of a key costs one look-up.

const FREE: u32 = u32::MAX;
/// Room for a node's children is sought only so far back, which keeps building linear.
const WINDOW: usize = 512;

pub(super) struct Trie<T> {
    nodes: Vec<Node<T>>,
}

#[derive(Clone, Copy)]
struct Node<T> {
    /// Its child for a byte is at this plus the byte.
    base: u32,
    parent: u32,
    value: Option<T>,
}

impl<T: Copy> Trie<T> {
    pub(super) const ROOT: u32 = 0;

    pub(super) fn new(mut entries: Vec<(Vec<u8>, T)>) -> Self {
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|a, b| a.0 == b.0);
        let free = Node { base: 0, parent: FREE, value: None };
        let (mut nodes, mut first_free) = (vec![free], 256);
        let mut pending = vec![(0, 0, &entries[..])];
        while let Some((node, depth, mut keys)) = pending.pop() {
            if keys.first().is_some_and(|(key, _)| key.len() == depth) {
                nodes[node].value = keys.split_off_first().map(|&(_, value)| value);
            }
            let groups = keys.chunk_by(|a, b| a.0[depth] == b.0[depth]);
            let children = Vec::from_iter(groups.map(|keys| (usize::from(keys[0].0[depth]), keys)));
            let Some(&(lowest, _)) = children.first() else { continue };
            let is_free = |at: usize| nodes.get(at).is_none_or(|node| node.parent == FREE);
            first_free = (first_free.max(nodes.len().saturating_sub(WINDOW))..)
                .find(|&at| is_free(at))
                .unwrap_or(first_free);
            let fits = |&base: &usize| children.iter().all(|&(byte, _)| is_free(base + byte));
            let base = (first_free - lowest..).find(fits).unwrap_or_default();
            nodes[node].base = base as u32;
            for (byte, keys) in children {
                nodes.resize(nodes.len().max(base + byte + 1), free);
                nodes[base + byte].parent = node as u32;
                pending.push((base + byte, depth + 1, keys));
            }
        }
        Self { nodes }
    }

    #[inline(always)]
    pub(super) fn child(&self, node: u32, byte: u8) -> Option<u32> {
        let child = self.nodes[node as usize].base + u32::from(byte);
        self.nodes.get(child as usize).filter(|found| found.parent == node).map(|_| child)
    }

    #[inline(always)]
    pub(super) fn descend(&self, node: u32, bytes: &[u8]) -> Option<u32> {
        bytes.iter().try_fold(node, |node, &byte| self.child(node, byte))
    }

    #[inline(always)]
    pub(super) fn value(&self, node: u32) -> Option<T> {
        self.nodes[node as usize].value
    }

    /// Visits the length and the value of each key that the text starts with, the shortest first.
    #[inline(always)]
    pub(super) fn prefixes(&self, text: &[u8], mut visit: impl FnMut(usize, T)) {
        let mut node = Self::ROOT;
        for (length, &byte) in (1..).zip(text) {
            let Some(child) = self.child(node, byte) else { return };
            node = child;
            if let Some(value) = self.value(node) {
                visit(length, value);
            }
        }
    }

    #[inline]
    pub(super) fn longest_prefix(&self, text: &[u8]) -> Option<usize> {
        let mut longest = None;
        self.prefixes(text, |length, _| longest = Some(length));
        longest
    }
}

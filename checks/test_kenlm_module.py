"""The same calls on the real `kenlm` module and on `tallygram.kenlm`."""

import copy
import inspect
import itertools
import pickle

import pytest

import tallygram
import tallygram.kenlm as ours
from harness import CORPORA, run

MODELS = ["whole", "pruned", "bigram", "without_unk", "with_gaps"]
KINDS = [None, "probing", "-v probing", "trie", "-q 8 trie", "-a 22 trie", "-q 8 -b 6 -a 255 trie"]
ODD_SENTENCES = [
    "",
    " \t ",
    "<s> The jury said </s>",
    "of <s> The </s> The <unk> <UNK> <s>",
    "of\nthe\r\nman\x0bwho\x0cwas",
    "naïve\u00a0of the\u3000\u2028 " + "long" * 30,
    b"caf\xe9 of the \xff",
]
TOLERANCE = 1e-5


@pytest.fixture(scope="module")
def plain():
    return (CORPORA / "brown.test").read_text().split("\n")[:100]


@pytest.fixture(scope="module", params=itertools.product(MODELS, KINDS), ids=str)
def models(request, arpa_variants, real_kenlm):
    """KenLM's model and ours, from one file that KenLM made."""
    name, kind = request.param
    path = arpa_variants / (f"{name}.arpa" if kind is None else f"{name}{kind}.bin")
    if kind is not None:
        run(f"build_binary -S 100M {kind} {name}.arpa '{path.name}'", arpa_variants)
    return real_kenlm.Model(str(path)), ours.Model(str(path))


def assert_same_token(mine, theirs):
    assert abs(mine[0] - theirs[0]) <= TOLERANCE
    assert mine[1:] == theirs[1:]
    assert list(map(type, mine)) == list(map(type, theirs))


def test_sentences(models, plain):
    (theirs, mine), sentences = models, plain + ODD_SENTENCES
    for sentence, bos, eos in itertools.product(sentences, [True, False], [True, False]):
        expected = list(theirs.full_scores(sentence, bos, eos))
        for pair in zip(mine.full_scores(sentence, bos=bos, eos=eos), expected, strict=True):
            assert_same_token(*pair)
        # KenLM adds up in single precision, so its own total strays further than that from this.
        score = mine.score(sentence, bos, eos)
        assert score == pytest.approx(sum(token[0] for token in expected), abs=TOLERANCE)
        assert score == pytest.approx(theirs.score(sentence, bos, eos), rel=1e-6)
    for sentence in sentences:
        assert mine.perplexity(sentence) == pytest.approx(theirs.perplexity(sentence), rel=1e-4)


def walk(model, new_state, sentences):
    """Each word's scores, and for each state the first one that is equal to it."""
    scores, states = [], [new_state()]
    starts = itertools.cycle([model.BeginSentenceWrite, model.NullContextWrite])
    for sentence, start in zip(sentences, starts, strict=False):
        states.append(new_state())
        start(states[-1])
        for word in [*sentence.split(), "</s>"]:
            before, after, again = states[-1], new_state(), new_state()
            full = model.BaseFullScore(before, word, after)
            assert model.BaseScore(before, word, again) == full.log_prob and again == after
            scores.append((full.log_prob, full.ngram_length, full.oov, word in model))
            states.append(copy.copy(after))
    firsts = {}
    return scores, [firsts.setdefault(state, index) for index, state in enumerate(states)]


def test_words_and_states(models, real_kenlm, plain):
    sentences = plain + ODD_SENTENCES[:-1] + plain[1:50]
    their_scores, their_states = walk(models[0], real_kenlm.State, sentences)
    scores, states = walk(models[1], ours.State, sentences)
    for pair in zip(scores, their_scores, strict=True):
        assert_same_token(*pair)
    assert states == their_states
    assert 100 < len(set(states)) < len(states)


def test_the_model_itself(models, plain):
    theirs, mine = models
    for model in (mine, pickle.loads(pickle.dumps(mine))):
        assert (model.order, model.path, repr(model)) == (theirs.order, theirs.path, repr(theirs))
    scores = tallygram.LanguageModel.load(theirs.path.decode()).score_batch(plain)
    assert scores == pytest.approx([theirs.score(line) for line in plain], rel=1e-6)


def public(item):
    return {name for name in dir(item) if not name.startswith("_")}


def test_every_name_and_default(real_kenlm):
    classes = {name for name in public(real_kenlm) if inspect.isclass(getattr(real_kenlm, name))}
    assert classes == set(ours.__all__)
    for name in classes:
        assert public(getattr(ours, name)) == public(getattr(real_kenlm, name))
    for make in (lambda m: m.Config(), lambda m: m.LoadMethod, lambda m: m.ARPALoadComplain):
        mine, theirs = make(ours), make(real_kenlm)
        assert all(getattr(mine, name) == getattr(theirs, name) for name in public(theirs))
    fields = (-0.1, 2, 1)
    assert repr(ours.FullScoreReturn(*fields)) == repr(real_kenlm.FullScoreReturn(*fields))

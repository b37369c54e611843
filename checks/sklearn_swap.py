"""A pytest plugin that puts our vectorisers in the place of scikit-learn's, for its own tests."""

from sklearn.feature_extraction import text

from tallygram import sklearn as ours

text.CountVectorizer, text.TfidfVectorizer = ours.CountVectorizer, ours.TfidfVectorizer

calls = []
count = ours.TermCounts
ours.TermCounts = lambda *arguments: calls.append(None) or count(*arguments)


def pytest_terminal_summary(terminalreporter):
    terminalreporter.write_line(f"counted in Rust {len(calls)} times")

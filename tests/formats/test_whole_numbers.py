"""Whole numbers take a quicker way when they are short, and must come out the same."""

from hypothesis import given, settings
from hypothesis import strategies as st

from shadelab.formats.numbers import Words

NUMBERS = st.from_regex(r"[0-9]{1,8}", fullmatch=True) | st.integers(-9, 10**12).map(str)
GAPS = st.text(" \t\v\n", min_size=1, max_size=10)


@settings(derandomize=True, deadline=None, database=None)
@given(st.sampled_from(["", " " * 9]), st.lists(st.tuples(NUMBERS, GAPS), max_size=5))
def test_they_are_what_python_reads(indent, words):
    text = indent + "".join(number + gap for number, gap in words) + "\n"
    assert Words(text.encode()).integers().tolist() == [int(number) for number, _ in words]

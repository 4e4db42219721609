"""The matcher of word lists, against the plain regular expression that it stands for."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st

from cascade_cli.core.values.phrases import LETTER, Phrases, any_of

ENTRIES = ["a", "ab", "ab ba", "abba", "b a*", "# ab", "在", "在a"]
EDGE = f"(?!(?<={LETTER}){LETTER})"
PLAIN = [re.compile(f"{EDGE}{any_of([entry])}{EDGE}", re.IGNORECASE) for entry in ENTRIES]


@settings(derandomize=True, max_examples=500)
@given(st.text("aAbB 1\n在-", max_size=12))
def test_finds_the_longest_entry_at_each_place(text):
    expected, at = [], 0
    while at < len(text):
        end = max((found.end() for entry in PLAIN if (found := entry.match(text, at))), default=0)
        expected += [(at, end)] if end else []
        at = max(end, at + 1)
    assert [found.span() for found in Phrases(ENTRIES).finditer(text)] == expected

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lnrc.text.sentences import Sentences, jaccard

words = st.lists(st.sampled_from("abcdef"), max_size=8)


@given(words, words)
def test_jaccard_is_over_sets_and_is_zero_for_empty_sentences(a, b):
    sentences, _ = Sentences.number([a, b])
    before = sentences.tokens.copy()
    expected = len(set(a) & set(b)) / len(set(a) | set(b)) if a or b else 0
    assert jaccard(sentences, np.array([[0, 1]])).tolist() == [expected]
    assert (sentences.tokens == before).all()

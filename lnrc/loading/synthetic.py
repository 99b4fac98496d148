"""A small generated corpus of questions, for trying the system without a download.

A question means an (intent, action, thing), and each of the three has several wordings. A pair is
positive when the meanings agree. Many positives share few words, and many negatives differ in one
word only, so overlap is a hint and no more.
"""

from functools import cache

import numpy as np

from lnrc.reading.text_pairs import Layout, TextPairs

_SIZE = 5000
_INTENTS = (
    ("how do i {} ?", "what is the best way to {} ?", "how can one {} ?"),
    ("how much does it cost to {} ?", "what is the price to {} ?", "is it expensive to {} ?"),
    ("where can i {} ?", "what is the best place to {} ?", "where do people go to {} ?"),
    ("how long does it take to {} ?", "is it quick to {} ?", "what time is needed to {} ?"),
)
_ACTIONS = (
    ("buy", "purchase"), ("repair", "fix"), ("rent", "hire"),
    ("clean", "wash"), ("move", "transport"), ("inspect", "check"),
)  # fmt: skip
_THINGS = (
    ("bicycle", "bike"), ("sofa", "couch"), ("car", "automobile"), ("fridge", "refrigerator"),
    ("phone", "mobile"), ("rug", "carpet"), ("truck", "lorry"), ("stove", "cooker"),
)  # fmt: skip
_OPENINGS = ("", "", "", "please ,", "tell me ,", "honestly ,", "one question :")
_DETERMINERS = ("a", "my", "the", "this", "our")
_SLOTS = (_INTENTS, _ACTIONS, _THINGS)
_POSITIVES = 0.45
_SAME_WORDING = 0.65


@cache
def synthetic_pairs() -> TextPairs:
    """Generate the same pairs on every call. No pair occurs twice, in either order."""
    random = np.random.RandomState(0)
    pairs: dict[frozenset[str], tuple[str, str, int]] = {}
    while len(pairs) < _SIZE:
        label = int(random.rand() < _POSITIVES)
        changes = 0 if label else random.choice([1, 2, 3], p=[0.45, 0.35, 0.2])
        changed = random.permutation(len(_SLOTS))[:changes]
        left, right = zip(
            *(_wordings(slot, index in changed, random) for index, slot in enumerate(_SLOTS)),
            strict=True,
        )
        first, second = _question(left, random), _question(right, random)
        if first != second:
            pairs.setdefault(frozenset((first, second)), (first, second, label))
    firsts, seconds, drawn = zip(*pairs.values(), strict=True)
    labels = np.array(drawn, np.int8)
    return TextPairs("synthetic", Layout("generated"), firsts, seconds, labels=labels)


def _wordings(
    meanings: tuple[tuple[str, ...], ...], differ: bool, random: np.random.RandomState
) -> tuple[str, str]:
    own, other = (meanings[index] for index in random.permutation(len(meanings))[:2])
    first, synonym = (own[index] for index in random.permutation(len(own))[:2])
    if differ:
        return first, str(random.choice(other))
    return first, first if random.rand() < _SAME_WORDING else synonym


def _question(wordings: tuple[str, ...], random: np.random.RandomState) -> str:
    intent, action, thing = wordings
    phrase = f"{action} {random.choice(_DETERMINERS)} {thing}"
    return f"{random.choice(_OPENINGS)} {intent.format(phrase)}".strip()

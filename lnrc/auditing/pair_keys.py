"""A pair's key, by which a verdict finds it again in any file and in either order."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import product

from lnrc.reading.labels import number
from lnrc.reading.text_pairs import TextPairs
from lnrc.text.identity import composed, roughly, same_text

KEY = "pair_key"
"""The column of an audit's table that holds it."""
# A workbook and the page's download cut very long texts.
_COMPARED = 10_000


def possible_keys(first: str, second: str) -> Iterator[int]:
    """Yield a pair's usual key, and the one that it has if another pair's usual key is the same."""
    yield _hashed(first, second, roughly, "")
    yield _hashed(first, second, same_text, "exactly\n")


def pair_keys(first: Sequence[str], second: Sequence[str]) -> list[int]:
    """Give each pair of a file a key of 52 bits, which only its copies share."""
    usual = [next(keys) for keys in map(possible_keys, first, second)]
    counts = Counter(usual)
    shared = (index for index, key in enumerate(usual) if counts[key] > 1)
    exact = {index: [*possible_keys(first[index], second[index])][1] for index in shared}
    pairs = Counter({key: usual[index] for index, key in exact.items()}.values())
    return [exact[index] if pairs[key] > 1 else key for index, key in enumerate(usual)]


def written(key: int) -> str:
    """Spell a key with a letter in front, so that no spreadsheet takes it for a number."""
    return f"p{key:x}"


class PairFinder:
    """Finds the rows of an audit's table among a file's pairs. Either may have been sorted."""

    def __init__(self, pairs: TextPairs) -> None:
        self.pairs, self.keys = pairs, pair_keys(pairs.first, pairs.second)
        self._of_key = defaultdict[str, list[int]](list)
        self._of_row = defaultdict[float | None, list[int]](list)
        for index, (position, key) in enumerate(zip(pairs.positions, self.keys, strict=True)):
            self._of_key[written(key)].append(index)
            self._of_row[position].append(index)

    def find(self, row: dict[str, str]) -> list[int]:
        """Find a pair by its texts, or if a spreadsheet has changed those, by its key.

        The page's download and older tables have no key, so at last the row's number is tried.
        """
        cells, numbered = (row["text_a"], row["text_b"]), self._of_row[number(row["row"])]
        spellings = product(*((cell, cell.removeprefix("'")) for cell in cells))
        by_texts = (written(key) for texts in spellings for key in possible_keys(*texts))
        key = next(filter(self._of_key.get, by_texts), row.get(KEY, ""))
        if copies := self._of_key.get(key):
            return [index for index in numbered if index in copies] or copies[:1]
        texts = {index: (self.pairs.first[index], self.pairs.second[index]) for index in numbered}
        found = [index for index, own in texts.items() if _may_be(cells, own)]
        by_second_text = [index for index in found if bare(cells[1]) == bare(texts[index][1])]
        return found if len(found) < 2 else by_second_text


def bare(text: str) -> str:
    """Keep the first letters and digits of a text, which a spreadsheet leaves as they are."""
    return re.sub(r"\W", "", composed(text[:_COMPARED])).casefold()[: _COMPARED // 2]


def _hashed(first: str, second: str, rule: Callable[[str], str], salt: str) -> int:
    both = salt + "\n".join(sorted([rule(first), rule(second)]))
    return int(hashlib.sha256(both.encode(errors="replace")).hexdigest()[:13], 16)


def _may_be(cells: Sequence[str], texts: Sequence[str]) -> bool:
    """Whether cells hold a pair's texts, of which one may have lost letters or become a number."""

    def is_damaged(cell: str, text: str) -> bool:
        lost = len(re.findall("[?\ufffd]", cell)) > len(re.findall("[?\ufffd]", text))
        return lost or (bool(re.search(r"\d", text)) and not re.search(r"[^\W\d]{4}", cell))

    differing = [(c, text) for c, text in zip(cells, texts, strict=True) if bare(c) != bare(text)]
    return len(differing) < 2 and all(is_damaged(*each) for each in differing)

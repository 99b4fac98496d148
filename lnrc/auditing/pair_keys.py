"""A pair's key, by which a verdict finds it again in any file and in either order."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable
from itertools import chain, product

from lnrc.reading.labels import number
from lnrc.reading.text_pairs import TextPairs
from lnrc.text.identity import composed, roughly, same_text

KEY, KEY_BITS = "pair_key", 60
"""The column of an audit's table that holds a key, and a key's length."""
# The page's download cuts texts at 10,000 characters, and a workbook at 32,767.
_COMPARED = 9000
_NUMBER_OR_DATE = re.compile(r"(?i)(?=.*\d)[\d\W]*+(e|[a-z]{3})?[\d\W]*")


def pair_key(*texts: str) -> int:
    """Hash a pair's texts, so that only its copies get the same key.

    The leading digits ignore all capitals and spaces. They are those of an earlier release's key,
    so they find what a browser stored then, and they draw the same order of review.
    """

    def hashed(rule: Callable[[str], str]) -> str:
        both = "\n".join(sorted(map(rule, texts)))
        return hashlib.sha256(both.encode(errors="replace")).hexdigest()

    return int(hashed(roughly)[:10] + hashed(same_text)[:5], 16)


def written(key: int) -> str:
    """Spell a key with a letter in front, so that no spreadsheet takes it for a number."""
    return f"p{key:015x}"


class PairFinder:
    """Finds the rows of an audit's table among a file's pairs. Either may have been sorted."""

    def __init__(self, pairs: TextPairs) -> None:
        self.pairs, self._texts = pairs, [*zip(pairs.first, pairs.second, strict=True)]
        self.keys = [pair_key(*texts) for texts in self._texts]
        self._index = defaultdict[object, list[int]](list)
        for index, texts in enumerate(self._texts):
            self._index[written(self.keys[index])].append(index)
            self._index[pairs.positions[index]].append(index)
            if max(map(len, texts)) > _COMPARED:
                self._index[*map(bare, texts)].append(index)

    def find(self, row: dict[str, str]) -> list[int]:
        """Return the indices of all copies of a row's pair, with the row's own first."""
        key, place, cells = row.get(KEY), number(row["row"]), (row["text_a"], row["text_b"])
        spellings = product(*((cell, cell.removeprefix("'")) for cell in cells))
        for each in chain([key], (written(pair_key(*texts)) for texts in spellings)):
            if copies := self._index.get(each):
                return sorted(copies, key=lambda index: self.pairs.positions[index] != place)
        # A row without a key may hold damaged or cut texts. Its number, or their start, finds it.
        for clue in () if key else (place, tuple(map(bare, cells))):
            found = [index for index in self._index[clue] if _may_be(cells, self._texts[index])]
            if len({self.keys[index] for index in found}) == 1:
                return found
        return []


def bare(text: str) -> str:
    """Keep the first letters and digits of a text, which a spreadsheet leaves as they are."""
    return re.sub(r"\W", "", composed(text[:_COMPARED])).casefold()[: _COMPARED // 2]


def _may_be(cells: tuple[str, str], texts: tuple[str, str]) -> bool:
    """Whether cells hold a pair's texts, of which one may have lost letters or become a number."""

    def is_damaged(cell: str, text: str) -> bool:
        if re.search("[?\ufffd]", cell) and not text.isascii():
            return {*bare(cell)} < {*bare(text)}
        return all(map(_NUMBER_OR_DATE.fullmatch, (cell, text)))

    differing = [(c, text) for c, text in zip(cells, texts, strict=True) if bare(c) != bare(text)]
    return len(differing) < 2 and all(is_damaged(*each) for each in differing)

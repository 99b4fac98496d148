"""Streaming the entries of GloVe, word2vec and fastText files, as text or binary."""

import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from lnrc.reading.formats import limits
from lnrc.reading.labels import number
from lnrc.utils.errors import InputError, option

_LINES_JUDGED = 20
_BLANK = b" \t\r\n"


class VectorFile:
    """A file of word vectors. It yields them unparsed, since most are never needed."""

    def __init__(self, stream: io.BufferedReader) -> None:
        self._stream = stream
        self._line_number = 0
        self._promised: int | None = None
        self._binary = False
        self._head: list[bytes] = []
        first = self._line().removeprefix(b"\xef\xbb\xbf")
        if first.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise InputError("It is UTF-16. Save the vectors as UTF-8.")
        if b"\r" in first.strip():
            raise InputError("Its lines end with a bare carriage return. Save it with line feeds.")
        if len(fields := first.split()) == 2 and all(field.isdigit() for field in fields):
            self._promised, self.size = map(int, fields)
            self._binary = not _is_text(stream.peek(), self.size)
            limits.check_length(4 * self.size, "The vector that its header describes")
        else:
            self._head = [first, *filter(None, (self._line() for _ in range(_LINES_JUDGED)))]
            sizes = [_count_numbers(line) for line in self._head if line.strip()]
            self.size = max(sizes, key=sizes.count, default=0)
            self._line_number = 0
        if self.size < 2:
            raise InputError(
                "It does not hold word vectors. Each line should be a word and its numbers, "
                "as in GloVe, word2vec and fastText files."
            )

    def entries(self, partial: bool) -> Iterator[tuple[bytes, bytes]]:
        """Yield every word with its raw vector, then check their number against the header."""
        count = 0
        for entry in self._binary_entries() if self._binary else self._text_entries():
            count += 1
            yield entry
        if self._promised is not None and count > self._promised:
            raise InputError(f"It has {count:,} vectors, but its header says {self._promised:,}.")
        if self._promised is not None and count < self._promised and not partial:
            raise InputError(
                f"It has {count:,} vectors, but its header says {self._promised:,}. Get it again, "
                f"or, if it was shortened on purpose, set {option('partial_vectors')}."
            )

    def parse(self, word: bytes, raw: bytes) -> NDArray[np.float32]:
        """Read the numbers of an entry."""
        with suppress(ValueError):
            found = np.frombuffer(raw, "<f4") if self._binary else np.array(raw.split(), np.float32)
            if np.isfinite(found).all():
                return found
        shown = word[:40].decode(errors="replace")
        raise InputError(f"The vector of {shown!r} holds something that is not a number.")

    def _line(self) -> bytes:
        line = self._stream.readline(limits.LINE_LENGTH + 1)
        self._line_number += 1
        limits.check_length(len(line), "Line", self._line_number)
        return line

    def _text_entries(self) -> Iterator[tuple[bytes, bytes]]:
        start = self._line_number + 1
        self._line_number += len(self._head)
        for line_number, raw in enumerate(chain(self._head, iter(self._line, b"")), start):
            line = raw.rstrip(_BLANK)
            if len(line) == len(raw) and _ends_short(line.split()[-self.size :]):
                raise InputError(
                    f"Line {line_number} is cut short in its last number. Get it again."
                )
            if line.count(b" ") == self.size and b"  " not in line and b"\t" not in line:
                word, _, numbers = line.partition(b" ")
                yield word, numbers
            elif line:
                yield self._irregular(line, line_number)

    def _irregular(self, line: bytes, line_number: int) -> tuple[bytes, bytes]:
        """Split an unusual line from the right, since a word may hold spaces, or be one."""
        parts = line.rsplit(None, self.size)
        if len(parts) == self.size and line[:1].isspace():
            parts.insert(0, b" ")
        word, *numbers = parts
        spilled = b" " in word and all(b"." in n and _is_number(n) for n in word.split()[1:])
        if len(numbers) < self.size or not _is_number(numbers[0]) or (spilled and word != b" "):
            raise InputError(
                f"Line {line_number} has {_count_numbers(line)} numbers, not {self.size}. "
                "The file is cut short or damaged: get it again."
            )
        return word, b" ".join(numbers)

    def _binary_entries(self) -> Iterator[tuple[bytes, bytes]]:
        buffer, start, width = b"", 0, 4 * self.size
        while True:
            space = buffer.find(b" ", start)
            if space >= 0 and space + 1 + width <= len(buffer):
                yield buffer[start:space].lstrip(b"\n"), buffer[space + 1 : space + 1 + width]
                start = space + 1 + width
            elif more := self._stream.read(2**20):
                limits.check_length(len(buffer) - start - width, "A word")
                buffer, start = buffer[start:] + more, 0
            elif buffer[start:].strip():
                raise InputError("It ends in the middle of a vector: get it again.")
            else:
                return


def _is_text(start: bytes, size: int) -> bool:
    """Whether the bytes after the first word are digits. Those of real floats never all are."""
    numbers = start.lstrip().partition(b"\n")[0].split()[1:][-size:]
    return not start or (len(numbers) > 1 and all(map(_is_number, numbers[:-1])))


def _ends_short(numbers: list[bytes]) -> bool:
    """Whether the last of many numbers has fewer decimals than every other."""
    *others, last = [len(number.partition(b".")[2]) for number in numbers] or [0]
    return len(others) >= 9 and last < min(others)


def _is_number(field: bytes) -> bool:
    return number(field.decode("latin-1")) is not None or field.lower() in (b"nan", b"inf", b"-inf")


def _count_numbers(line: bytes) -> int:
    fields = line.split()[1:][::-1]
    return next((i for i, field in enumerate(fields) if not _is_number(field)), len(fields))

"""Finding a file's encoding, and turning its text into UTF-8."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from itertools import islice

from charset_normalizer import from_bytes

from lnrc.data.reading import limits
from lnrc.errors import InputError, option

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
    "\ufeff".encode("gb18030"): "gb18030",
}
DAMAGED = "\ufffd"
_MOST_DAMAGED = 0.01
_NON_ASCII_TO_LINE_END = re.compile(rb"[a-z]?[\x80-\xff][^\n]{0,500}(?:[\x80-\xff]{0,500})")
# As Windows-1252 these are capitals and rare marks. Old Macs and DOS keep small letters there.
_ODD_IN_A_WORD = re.compile(rb"[\x82-\x84\x87-\x8c\x8e\x9f\xd2-\xd5]")
_UNLIKELY_IN_WINDOWS_1252 = frozenset(b"\x81\x8d\x8f\x90\x9d\xfe\xff")


@dataclass(frozen=True)
class Text:
    """Valid UTF-8, in which a replacement character stands for each damaged byte."""

    utf8: bytes
    encoding: str
    damaged: int

    def lines(self) -> Iterator[str]:
        """Give each line without its end. A lone carriage return in a line is text."""
        stream = BytesIO(self.utf8)
        for number, line in enumerate(stream, 1):
            text = line.decode().rstrip("\r\n")
            if len(text) > limits.LINE_LENGTH:
                limits.check_length(len(text), f"Line {number}")
            yield text


def decode(data: bytes, encoding: str | None) -> Text:
    """Decode a whole file. A few damaged bytes are counted, and many are an error."""
    encoding = encoding or _detect(data)
    chunks = (data[start : start + 2**24] for start in range(0, len(data), 2**24))
    try:
        parts = [part.encode() for part in codecs.iterdecode(chunks, encoding, "replace")]
    except UnicodeError as error:
        raise InputError(f"It is not {encoding} ({error}). Set {option('encoding')}.") from None
    utf8 = b"".join(parts).removeprefix(codecs.BOM_UTF8).rstrip(b"\x1a\0")
    damaged = utf8.count(DAMAGED.encode())
    if max(damaged, utf8.count(0)) > max(5, _MOST_DAMAGED * len(data)):
        raise InputError(
            f"Too much of it is not {encoding} text. If it is text, set {option('encoding')}."
        )
    if utf8.count(b"\r") > 2 * utf8.count(b"\n"):
        utf8 = re.sub(rb"\r\n?", b"\n", utf8)
    return Text(utf8, encoding, damaged)


def _detect(data: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return encoding
    # Separators, digits and line ends each have one zero byte in UTF-16, on the same side.
    start = data[:8192].rstrip(b"\0")
    even, odd = start[0::2].count(0), start[1::2].count(0)
    if max(even, odd) > max(2 * min(even, odd), 0.02 * len(start), 2):
        return "utf-16-be" if even > odd else "utf-16-le"
    if data.isascii():
        return "utf-8"
    found = islice(_NON_ASCII_TO_LINE_END.finditer(data), 5000)
    sample = b"\n".join(match[0] for match in found)
    return _by_non_ascii(sample)


def _by_non_ascii(sample: bytes) -> str:
    characters = [c for c in sample.decode("utf-8", "surrogateescape") if not c.isascii()]
    invalid = [ord(c) - 0xDC00 for c in characters if "\udc80" <= c <= "\udcff"]
    valid = len(characters) - len(invalid)
    if valid >= 2 * len(invalid):
        return "utf-8"
    if _reads_as_chinese(sample):
        return "gb18030"
    # In other scripts whole words are outside ASCII, which a Western text never has in number.
    in_words = sum(map(len, re.findall(rb"(?:[\x80-\xff][\x40-\xff]){2,}[\x80-\xff]", sample)))
    if in_words > max(20, 0.3 * len(invalid)):
        guess = from_bytes(sample).best()
        if guess and guess.encoding in ("gb18030", "gbk", "gb2312"):
            return "gb18030"
        raise InputError(
            f"It is not UTF-8, UTF-16, GB18030 or Windows-1252. Set {option('encoding')}"
            + (f"; it may be {guess.encoding}." if guess else ", if it is text at all.")
        )
    in_a_word = re.findall(rb"[a-z]([\x80-\xff])", sample)
    if sum(map(bool, map(_ODD_IN_A_WORD.match, in_a_word))) > max(2, 0.6 * len(in_a_word)):
        raise InputError(
            f"It is not UTF-8 or Windows-1252. Set {option('encoding')}; "
            "it may be mac_roman or cp850."
        )
    unlikely = sum(byte in _UNLIKELY_IN_WINDOWS_1252 for byte in invalid)
    return "utf-8" if 5 * valid >= len(invalid) or 2 * unlikely >= len(invalid) else "cp1252"


def _reads_as_chinese(sample: bytes) -> bool:
    """Whether nearly all that is not ASCII makes everyday Chinese characters and punctuation."""
    codes = [c.encode("gb2312", "replace") for c in sample.decode("gb18030", "replace") if c > "~"]
    rows = [code[0] for code in codes if len(code) == 2]
    everyday = [row for row in rows if 0xB0 <= row <= 0xD7]
    punctuation = sum(row in (0xA1, 0xA3) for row in rows)
    # Korean's own encoding fills only the first half of those rows.
    korean = len(everyday) > 30 and sum(row > 0xC8 for row in everyday) < 0.05 * len(everyday)
    return len(everyday) > 1 and len(everyday) + punctuation > 0.8 * len(codes) and not korean

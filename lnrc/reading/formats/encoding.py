"""Turning a file's bytes into lines of text. charset_normalizer guesses the encoding."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO

from charset_normalizer import from_bytes

from lnrc.reading.formats import limits
from lnrc.utils.errors import InputError, option

ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "gb18030", "cp1252"]
DAMAGED = "\ufffd"
_MOST_DAMAGED = 0.01
_REMEDY = f"set {option('encoding')}. For UTF-8 with a few damaged bytes, use --encoding utf-8."


@dataclass(frozen=True)
class Text:
    """Valid UTF-8, in which a replacement character stands for each damaged byte."""

    utf8: bytes
    encoding: str
    damaged: int
    doubt: str | None
    """A warning, if the encoding is a guess other than UTF-8, or could not be told."""

    def lines(self) -> Iterator[str]:
        """Yield each line without its end. A lone carriage return in a line is text."""
        for number, line in enumerate(BytesIO(self.utf8), 1):
            text = line.decode().rstrip("\r\n")
            limits.check_length(len(text), "Line", number)
            yield text


def decode(data: bytes, encoding: str | None) -> Text:
    """Decode a whole file. A few damaged bytes are counted, and many are an error."""
    doubt = None
    if encoding is None:
        encoding, doubt = _guess(data)
    try:
        utf8 = data.decode(encoding, "replace").encode()
    except UnicodeError as error:
        raise InputError(f"It is not {encoding} ({error}). If it is text, {_REMEDY}") from None
    utf8 = utf8.removeprefix(codecs.BOM_UTF8).rstrip(b"\x1a\0")
    damaged = utf8.count(DAMAGED.encode())
    if max(damaged, utf8.count(0)) > max(5, _MOST_DAMAGED * len(data)):
        raise InputError(f"Too much of it is not {encoding} text. If it is text, {_REMEDY}")
    if utf8.count(b"\r") > 2 * utf8.count(b"\n"):
        utf8 = re.sub(rb"\r\n?", b"\n", utf8)
    return Text(utf8, encoding, damaged, doubt)


def _guess(data: bytes) -> tuple[str, str | None]:
    """Return the likeliest encoding, and a warning unless it is UTF-8 or has a byte order mark.

    Valid UTF-8 wins whatever its rank: a file that mixes Greek and Cyrillic ranks higher as
    GB18030, and would be read as Chinese. With zero bytes it may be UTF-16.
    """
    matches = from_bytes(data, cp_isolation=ENCODINGS, threshold=1)
    is_utf8 = "utf_8" in [match.encoding for match in matches] and 0 not in data
    best = matches["utf_8"] if is_utf8 else matches.best()
    name = codecs.lookup(best.encoding if best else "utf-8").name
    if best and (name == "utf-8" or best.bom):
        return name, None
    how = f"is guessed to be {name}" if best else "cannot be told, so it is read as utf-8"
    return name, f"Its encoding {how}. If the texts look wrong, {_REMEDY}"

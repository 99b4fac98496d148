"""Tokens from text: words by NLTK for English and jieba for Chinese, or else characters."""

import re
import signal
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import cache, partial
from importlib.metadata import version

from joblib.externals.loky import ProcessPoolExecutor, cpu_count

from lnrc.config.dataset import Language
from lnrc.utils.progress_bar import progress_bar

_VERSION = 1
_CHUNK = 2000
# Fewer sentences than this do not repay the start of a process.
_SENTENCES_PER_PROCESS = 20_000
HAN = re.compile(r"[\u3400-\u9fff]")
# Thai, Lao, Tibetan, Burmese, Khmer and Japanese kana, which put no spaces between words.
_UNSPACED = "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\uff66-\uff9f"
_MARKS = "".join(c for c in map(chr, range(0xE00, 0x3100)) if unicodedata.category(c)[0] == "M")
NEEDS_NO_SPACE = f"[{_UNSPACED}\u3001-\u303f\u3400-\u9fff\uff01-\uff0f\uff1f]"
CHARACTER = re.compile(f"{NEEDS_NO_SPACE}[{_MARKS}]*")
"""One character of a script without spaces, with the vowel signs and tone marks that it bears."""
_WORD_WITH_STOP = re.compile(r"[^.]*\w\w\.")


def tokenise(text: str, language: Language) -> list[str]:
    """Split lower-cased text into words and punctuation marks."""
    if language == "spaces":
        return text.lower().split()
    if language == "characters":
        return _english()(CHARACTER.sub(r" \g<0> ", text.lower()))
    return (_english() if language == "en" else _chinese())(text.lower())


def tokenise_all(texts: Sequence[str], language: Language) -> Iterator[list[str]]:
    """Tokenise many texts in order, on all cores."""
    if len(texts) <= _CHUNK:
        yield from _tokenise_chunk(language, texts)
        return
    chunks = [texts[start : start + _CHUNK] for start in range(0, len(texts), _CHUNK)]
    processes = min(cpu_count(), len(texts) // _SENTENCES_PER_PROCESS)
    with ExitStack() as stack:
        show = stack.enter_context(progress_bar("Tokenising", len(chunks)))
        apply = map
        if processes > 1:
            # Unlike the standard pool, loky does not run the caller's script again in each process.
            ignore_interrupts = partial(signal.signal, signal.SIGINT, signal.SIG_IGN)
            pool = ProcessPoolExecutor(processes, initializer=ignore_interrupts)
            stack.callback(pool.shutdown, kill_workers=True)
            apply = pool.map
        for done, chunk in enumerate(apply(partial(_tokenise_chunk, language), chunks), 1):
            show(done)
            yield from chunk


def tokeniser_version(language: Language) -> str:
    """Return the versions that decide the tokens, for the key of their cache."""
    library = {"en": "nltk", "zh": "jieba", "characters": "nltk"}.get(language)
    return f"{_VERSION} {library} {version(library)}" if library else f"{_VERSION} {language}"


def detect_language(texts: Sequence[str]) -> Language:
    """Choose the tokeniser by the texts' script. `characters` splits English as `en` does."""
    if share_with(f"[{_UNSPACED}]", texts) > 0.1:
        return "characters"
    if share_with(HAN.pattern, texts) > 0.5:
        return "zh"
    return "characters" if share_with(f"(?:{CHARACTER.pattern}){{4}}", texts) > 0.002 else "en"


def share_with(pattern: str, texts: Sequence[str]) -> float:
    """Estimate the share of texts that have a pattern in them, from 2,000 or so."""
    sample, search = texts[:: max(1, len(texts) // 2000)], re.compile(pattern).search
    return sum(bool(search(text)) for text in sample) / max(1, len(sample))


def _tokenise_chunk(language: Language, texts: Sequence[str]) -> list[list[str]]:
    return [tokenise(text, language) for text in texts]


@cache
def _english() -> Callable[[str], list[str]]:
    from nltk.tokenize import NLTKWordTokenizer

    tokeniser = NLTKWordTokenizer()

    def split(text: str) -> list[str]:
        # Without the sentence splitter, which is a download, NLTK parts only the last full stop
        # from its word. Initials and abbreviations such as "u.s." keep theirs.
        words = []
        for word in tokeniser.tokenize(text):
            words += [word[:-1], "."] if _WORD_WITH_STOP.fullmatch(word) else [word]
        return words

    return split


@cache
def _chinese() -> Callable[[str], list[str]]:
    import jieba

    # Building the dictionary here spares jieba's log lines and its cache in the temporary folder.
    tokeniser = jieba.Tokenizer()
    tokeniser.FREQ, tokeniser.total = tokeniser.gen_pfdict(tokeniser.get_dict_file())
    tokeniser.initialized = True
    return lambda text: [word for word in tokeniser.cut(text) if not word.isspace()]

"""Words from text: NLTK for English and jieba for Chinese. Neither needs a download."""

import re
import signal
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
_WORD_WITH_STOP = re.compile(r"[^.]*\w\w\.")


def tokenise(text: str, language: Language) -> list[str]:
    """Split lower-cased text into words and punctuation marks."""
    if language == "spaces":
        return text.lower().split()
    return (_english() if language == "en" else _chinese())(text.lower())


def tokenise_all(texts: Sequence[str], language: Language) -> Iterator[list[str]]:
    """Tokenise many texts in order, on all cores."""
    chunks = [texts[start : start + _CHUNK] for start in range(0, len(texts), _CHUNK)]
    processes = min(cpu_count(), len(texts) // _SENTENCES_PER_PROCESS)
    with ExitStack() as stack:
        show = stack.enter_context(progress_bar("Tokenising", len(chunks)))
        apply = map
        if processes > 1:
            # Unlike the standard pool, loky does not run the caller's script again in each process.
            pool = ProcessPoolExecutor(processes, initializer=_ignore_interrupts)
            stack.callback(pool.shutdown, kill_workers=True)
            apply = pool.map
        for done, chunk in enumerate(apply(partial(_tokenise_chunk, language), chunks), 1):
            show(done)
            yield from chunk


def tokeniser_version(language: Language) -> str:
    """Return the versions that decide the tokens, for the key of their cache."""
    library = {"en": "nltk", "zh": "jieba"}.get(language)
    return f"{_VERSION} {library} {version(library)}" if library else f"{_VERSION} {language}"


def detect_language(texts: Sequence[str]) -> Language:
    """Tell Chinese, where most texts have a Han character, from text with spaces between words."""
    sample = texts[:: max(1, len(texts) // 2000)]
    return "zh" if sum(bool(HAN.search(text)) for text in sample) > len(sample) / 2 else "en"


def _tokenise_chunk(language: Language, texts: Sequence[str]) -> list[list[str]]:
    return [tokenise(text, language) for text in texts]


def _ignore_interrupts() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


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

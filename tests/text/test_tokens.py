import os
import sys

import pytest

from lnrc.text import tokens
from lnrc.text.tokens import detect_language, tokenise
from tests.support import run


def test_english_is_lower_cased_and_a_full_stop_in_mid_text_stands_alone():
    words = tokenise("It's GREAT. Isn't the U.S. big?", "en")
    assert words == ["it", "'s", "great", ".", "is", "n't", "the", "u.s.", "big", "?"]


def test_chinese_is_split_into_words_without_spaces():
    assert tokenise("我喜欢 北京 WiFi", "zh") == ["我", "喜欢", "北京", "wifi"]


def test_the_language_is_that_of_most_texts():
    assert detect_language(["what does 好 mean", "hello", "why"]) == "en"
    assert detect_language(["今天天气", "iphone 好吗", "ok"]) == "zh"


@pytest.mark.slow
def test_several_processes_give_the_tokens_in_order(monkeypatch):
    monkeypatch.setattr(tokens, "_SENTENCES_PER_PROCESS", 10)
    monkeypatch.setattr(tokens, "_CHUNK", 3)
    monkeypatch.setattr(tokens, "cpu_count", lambda: 2)
    found = list(tokens.tokenise_all([f"Number {i}?" for i in range(25)], "en"))
    assert found == [["number", str(i), "?"] for i in range(25)]


@pytest.mark.slow
def test_an_empty_home_and_no_network_give_the_same_tokens_in_silence(tmp_path):
    call = "tokenise('Fine. And you?', 'en') + tokenise('我喜欢北京', 'zh')"
    env = os.environ | {"HOME": str(tmp_path), "TMPDIR": str(tmp_path)}
    done = run(sys.executable, "-c", f"from lnrc.text.tokens import *; print(*{call})", env=env)
    assert (done.stdout, done.stderr) == ("fine . and you ? 我 喜欢 北京\n", "")
    assert not list(tmp_path.iterdir())

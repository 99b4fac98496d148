import pytest

from lnrc import InputError
from lnrc.reading.formats.encoding import decode
from tests.support import read_content

WESTERN = "What’s a café?\tNaïve “résumé” – €5\t1\nA ação é boa\tÜber Größe\t0\n"
CHINESE = "今天的天气怎么样？\t明天会不会下雨\t1\n我想学习做饭\t怎样才能早点睡着\t0\n"
OTHERS = {
    "mac_roman": "Un café,Le thé est prêt,1\n",
    "cp850": "Un café,Le thé est prêt,1\n",
    "cp1251": "Как выучить английский язык быстро?\tГде можно купить хороший велосипед?\t0\n",
    "big5": "今天的天氣怎麼樣？\t明天會不會下雨，我應該帶傘嗎\t1\n",
    "euc_kr": "오늘 날씨가 어떻습니까\t내일 비가 올까요 우산을 가져가야 합니까\t1\n",
}


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *(
            (t, e)
            for t in (WESTERN, CHINESE)
            for e in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be")
        ),
        (WESTERN, "cp1252"),
        ("plain, but for one é\n" + "plain\n" * 500, "cp1252"),
        (CHINESE, "gb18030"),
        (CHINESE * 3 + "😀", "gb18030"),
        ("plain\n" * 50_000 + CHINESE, "gb18030"),
    ],
    ids=lambda value: value[:9],
)
def test_the_encoding_is_found(text, encoding):
    decoded = decode(text.encode(encoding), None)
    assert (decoded.utf8.decode(), decoded.damaged) == (text, 0)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [(WESTERN, "utf-8"), (CHINESE, "utf-8"), (CHINESE, "gb18030"), ("plain\n", "utf-8")],
)
def test_damaged_bytes_are_counted_and_the_rest_is_intact(text, encoding):
    good = text.encode(encoding) * 5
    data = good + b"\xff" + good + b"\xff" + good
    decoded = decode(data, encoding)
    assert (decoded.utf8.decode(), decoded.damaged) == ("\ufffd".join([text * 5] * 3), 2)
    assert "--encoding" in doubt_or_refusal(data)


def doubt_or_refusal(data):
    try:
        return decode(data, None).doubt
    except InputError as error:
        return str(error)


@pytest.mark.parametrize("encoding", OTHERS)
def test_another_encoding_is_never_read_in_silence_and_can_be_named(encoding):
    data = (OTHERS[encoding] * 5).encode(encoding)
    assert "--encoding" in doubt_or_refusal(data)
    assert decode(data, encoding).utf8.decode() == OTHERS[encoding] * 5


@pytest.mark.parametrize(
    ("encoding", "lines"), [("utf-8", 0), ("utf-16", 0), ("cp1252", 1), ("utf-16-le", 1)]
)
def test_a_guess_is_reported_in_one_line_that_names_the_file(tmp_path, caplog, encoding, lines):
    read_content(tmp_path, WESTERN.encode(encoding))
    read_content(tmp_path, WESTERN.encode(encoding), encoding=encoding)
    assert len(caplog.messages) == lines
    assert all(f"pairs: Its encoding is guessed to be {encoding}." in m for m in caplog.messages)


def test_a_wrong_encoding_is_refused():
    with pytest.raises(InputError, match="not utf-8"):
        decode(CHINESE.encode("gb18030"), "utf-8")

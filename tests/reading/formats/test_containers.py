import gzip
import io
import tarfile
import tracemalloc

import pandas as pd
import pytest

from lnrc import InputError
from lnrc.config.dataset import ReadOptions
from lnrc.reading.formats import containers, limits
from lnrc.reading.pairs import read_pairs
from tests.support import read_content, zipped

TEXT = b"q1,q2,label\none a,two b,1\nthree c,four d,0\n"


def test_a_member_is_named_in_the_path_when_there_are_several(tmp_path):
    clutter = {"README.md": "x", "__MACOSX/._train.csv": "x", "set/.DS_Store": "x"}
    assert len(read_content(tmp_path, zipped({"set/train.csv": TEXT, **clutter}))) == 2
    with pytest.raises(InputError, match=r"holds set/train\.csv, set/dev\.csv\. Name one"):
        read_content(tmp_path, zipped({"set/train.csv": TEXT, "set/dev.csv": TEXT[:26]}))
    assert len(read_pairs(tmp_path / "pairs/dev.csv", ReadOptions())) == 1


def test_a_compressed_tar_file(tmp_path):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as tar:
        entry = tarfile.TarInfo("./set/pairs.csv")
        entry.size = len(TEXT)
        tar.addfile(entry, io.BytesIO(TEXT))
    assert len(read_content(tmp_path, buffer.getvalue())) == 2


def test_a_sheet_is_named_in_the_path_when_there_are_several(tmp_path):
    frame = pd.read_csv(io.BytesIO(TEXT))
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        frame.to_excel(book, sheet_name="May")
        frame[:1].to_excel(book, sheet_name="June", index=False)
    with pytest.raises(InputError, match="sheets May, June"):
        read_pairs(tmp_path / "book.xlsx", ReadOptions())
    assert len(read_pairs(tmp_path / "book.xlsx/June", ReadOptions())) == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"q1,q2,label\n", "no pair"),
        (b"[]", "no pair"),
        (b"one text to a line\nand nothing more here at all\nso\n", "--separator"),
        (b'[{"q1": "a", "q2": ', "not valid JSON"),
        (gzip.compress(TEXT)[:-12], "cut short"),
        (zipped({"a": TEXT})[:-30], "cut short"),
        (b"PAR1\x15 and no more", "damaged Parquet"),
        (zipped({"xl/workbook.xml": "<"}), "damaged workbook"),
        (b"\xd0\xcf\x11\xe0 old workbook", "Save it as .xlsx"),
        (b"<!DOCTYPE html><p>Sign in", "HTML"),
        (bytes(range(256)) * 9, "--encoding"),
        (b"a,b," + b"c" * limits.LINE_LENGTH, "Line 1 is longer than the limit of 1,000,000"),
        (b"[" * 100_000, "nested deeper than the limit"),
        (b"[" + b'{"a":' * 40 + b"1" + b"}" * 40 + b"]", "nested deeper than the limit"),
        (gzip.compress(gzip.compress(gzip.compress(gzip.compress(TEXT)))), "packed more than 3"),
        (gzip.compress(b"\n" * 2**20) * 5000, "500 times its size"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_refused_with_its_file_and_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=f"pairs: .*{message}"):
        read_content(tmp_path, content)


def test_the_limit_on_size_holds_for_plain_files_too(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PAIR_BYTES", len(TEXT) - 1)
    with pytest.raises(InputError, match="more than the limit"):
        read_content(tmp_path, TEXT)


def test_an_archive_past_the_limit_is_refused_before_most_of_it_is_held(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PAIR_BYTES", 40 * 2**20)
    monkeypatch.setattr(containers, "_LARGE", 2**20)
    rows = b"a,b,label\n" + b"one text,another,1\n" * 2_500_000
    (tmp_path / "pairs.gz").write_bytes(gzip.compress(rows, 1))
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="more than the limit"):
            read_pairs(tmp_path / "pairs.gz", ReadOptions())
        assert tracemalloc.get_traced_memory()[1] < 10 * 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "content",
    [
        '<pairs>\n  <pair label="1"><a>one, two</a><b>three</b></pair>\n</pairs>',
        '\ufeff<!-- May -->\n<corpus lang="en"><pair a="b" c="d"/></corpus>',
        '<!DOCTYPE corpus SYSTEM "a.dtd">\n<corpus/>',
        '<pair id="1">one\ttwo</pair>\n<pair id="2">three\tfour</pair>',
    ],
)
def test_xml_without_a_declaration_is_named(tmp_path, content):
    with pytest.raises(InputError, match=r"It is XML\. Convert it to CSV"):
        read_content(tmp_path, content)


@pytest.mark.parametrize("first", ["<p>How much?</p>", "<div><span>How much?</span></div>", "<3"])
def test_a_text_may_start_with_markup(tmp_path, first):
    assert read_content(tmp_path, f"{first}\tWhat price?\t1\na b\tc d\t0\n").first == [first, "a b"]

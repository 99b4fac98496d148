import gzip

import pytest

from lnrc import InputError
from lnrc.data.pairs import read_pairs


def read(tmp_path, content):
    (tmp_path / "pairs").write_bytes(content if isinstance(content, bytes) else content.encode())
    pairs = read_pairs(tmp_path / "pairs")
    return list(zip(pairs.first, pairs.second, pairs.labels.tolist(), strict=True))


def test_a_gzipped_csv_with_a_quoted_field_over_two_lines(tmp_path):
    text = 'id,question1,question2,is_duplicate\n7,"a,\nb",null,1\n8,,c,0\n'
    assert read(tmp_path, gzip.compress(text.encode())) == [("a,\nb", "null", 1), ("", "c", 0)]


def test_a_tsv_with_no_header_and_a_bare_quotation_mark(tmp_path):
    assert read(tmp_path, '"a\tb\t1\nc\td\t0\n') == [('"a', "b", 1), ("c", "d", 0)]


@pytest.mark.parametrize(
    ("text", "message"),
    [("a,b,1\nc,0\n", "line 2: 2 fields"), ("a,b,1\nc,d,-1\n", "line 2: the label"), ("", "empty")],
)
def test_a_faulty_record_is_never_skipped(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)

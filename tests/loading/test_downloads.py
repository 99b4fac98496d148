"""Named data, from a server on loopback."""

import bz2
import hashlib
import logging
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from lnrc import InputError, LnrcError
from lnrc.config.dataset import NAMED_PAIRS, NAMED_VECTORS
from lnrc.config.spec_file import load_spec
from lnrc.loading.datasets import load_corpora
from lnrc.loading.downloads import NAMED, fetch
from tests.support import sample_rows, zipped

QUORA = "id\tqid1\tqid2\tquestion1\tquestion2\tis_duplicate\n" + "".join(
    f"{i}\t{2 * i}\t{2 * i + 1}\t{a}\t{b}\t{y}\n" for i, (a, b, y) in enumerate(sample_rows()[:100])
)
CHINESE = "今天很冷\t天气很冷\t1\n我想吃饭\t他在睡觉\t0\n"
REPEATS = CHINESE + "今天很冷\t天气很冷\t1\n猫在哪里\t狗在哪里\t1\n猫在哪里\t狗在哪里\t0\n"
DEV = CHINESE.replace("\t", "吧\t")
FILES = {
    "quora_duplicate_questions.tsv": QUORA.encode(),
    "lcqmc.zip": zipped({"lcqmc/lcqmc/train.tsv": REPEATS, "lcqmc/lcqmc/dev.tsv": DEV}),
    "lcqmc-test.txt": CHINESE.replace("\t", "啊\t").encode() * 2,
    "glove.840B.300d.zip": zipped({"glove.840B.300d.txt": "how .1 .2\nthe .3 .4\n"}),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        content, fault = FILES[self.path[1:]], self.server.fault
        self.send_response(404 if fault == "gone" else 200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write({"cut": content[:9], "altered": content[::-1]}.get(fault, content))

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch, empty_cache):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.fault = [], None
        for named in NAMED.values():
            for role, file in named.files.items():
                if file.checksum:
                    kind = file.checksum.partition(":")[0]
                    checksum = f"{kind}:{hashlib.new(kind, FILES[file.file]).hexdigest()}"
                    url = f"http://127.0.0.1:{server.server_port}/{file.file}"
                    monkeypatch.setitem(
                        named.files, role, replace(file, url=url, checksum=checksum)
                    )
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def load(dataset):
    spec = load_spec({"datasets": {"a": dataset}, "methods": ["standard"]})
    return load_corpora(spec.datasets)["a"]


def test_the_spec_knows_every_name():
    assert {*NAMED_PAIRS, *NAMED_VECTORS} == {"synthetic", *NAMED}


def test_qqp_and_glove_are_downloaded_once_and_their_terms_are_shown(server, caplog):
    caplog.set_level(logging.INFO, "lnrc")
    for _ in range(2):
        _, record = load({"source": "qqp", "vectors": "glove-840b"})
    assert server.asked == ["/quora_duplicate_questions.tsv", "/glove.840B.300d.zip"]
    assert (record.train_pairs, record.dev_pairs, record.test_pairs) == (80, 10, 10)
    assert record.vector_coverage > 0
    assert not record.synthetic
    assert "non-commercial" in caplog.text
    assert "Public Domain" in caplog.text


def test_lcqmc_keeps_its_split_and_only_train_is_cleaned(server):
    corpus, record = load("lcqmc")
    assert corpus.train.labels.tolist() == [1, 0]
    assert (record.language, record.dev_pairs, record.test_pairs) == ("zh", 2, 4)


def test_the_sogou_vectors_are_asked_for_before_anything_is_downloaded(server, empty_cache):
    place = empty_cache / "downloads/sgns.sogou.word.bz2"
    with pytest.raises(InputError, match=f"put it at {place}"):
        load_corpora(load_spec("table1").datasets)
    assert server.asked == []
    place.parent.mkdir(parents=True)
    place.write_bytes(bz2.compress("1 2\n今天 .1 .2\n".encode()))
    assert load({"source": "lcqmc", "vectors": "sogou"})[1].vector_coverage > 0


@pytest.mark.parametrize("fault", ["gone", "cut", "altered", "offline"])
def test_a_broken_download_leaves_nothing_and_says_what_to_put_where(server, empty_cache, fault):
    server.fault = fault
    if fault == "offline":
        server.shutdown()
        server.server_close()
    download = NAMED["qqp"].files["train"]
    place = empty_cache / "downloads" / download.file
    with pytest.raises(LnrcError, match=f"{download.url}.*put it at {place}"):
        fetch(download)
    assert list(place.parent.iterdir()) == []
    place.write_text(QUORA)
    assert fetch(download) == place


def test_a_wrong_file_in_the_cache_is_downloaded_again(server):
    place = fetch(NAMED["qqp"].files["train"])
    place.write_text("cut short")
    assert fetch(NAMED["qqp"].files["train"]).read_text() == QUORA

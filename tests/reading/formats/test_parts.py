"""Tables in several files, and the class names of Hugging Face's data sets."""

import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lnrc
from lnrc.config.dataset import ReadOptions
from lnrc.reading.pairs import read_pairs
from tests.support import rows_of, sample_rows

ROWS = [*sample_rows()[:12]]
FRAME = pd.DataFrame(ROWS, columns=["q1", "q2", "label"])


def read(path, **options):
    return read_pairs(path, ReadOptions(**options))


@pytest.mark.parametrize(
    "save",
    [
        lambda part, n, path: part.to_csv(path, index=False),
        lambda part, n, path: part.to_csv(path, index=False, header=n == 0),
        lambda part, n, path: part.to_csv(path, index=False, header=False, compression="gzip"),
        lambda part, n, path: part.iloc[:, :: 1 - 2 * (n % 2)].to_csv(path, index=False),
        lambda part, n, path: part.to_json(path, orient="records", lines=True),
        lambda part, n, path: part.to_parquet(path, index=False),
    ],
)
def test_shards_read_as_one_table_in_the_order_of_their_numbers(tmp_path, save):
    for n in range(3):
        save(FRAME[4 * n : 4 * n + 4], n, tmp_path / f"part-{8 + n}")
    for name in ("_SUCCESS", ".part-8.crc", "README.md", "part-11"):
        (tmp_path / name).touch()
    for path in (tmp_path, tmp_path / "part-*"):
        pairs = read(path)
        assert (rows_of(pairs), pairs.positions, pairs.rejected) == (ROWS, [*range(12)], [])


def test_a_rejected_row_names_its_part_and_no_output_replaces_one(tmp_path):
    for n, extra in enumerate(["", "too,short\n"]):
        (tmp_path / f"{n}.csv").write_text(FRAME.to_csv(index=False) + extra)
    (rejection,) = read(tmp_path).rejected
    assert rejection.reason.endswith(f"(line 14 of {tmp_path / '1.csv'})")
    with pytest.raises(lnrc.InputError, match="is the input"):
        lnrc.audit(tmp_path, out=tmp_path / "1.csv")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"train.csv": FRAME, "test.csv": FRAME}, "not one table in parts"),
        ({"a-0-of-3.csv": FRAME, "a-2-of-3.csv": FRAME}, "has 2 of its 3 parts"),
        ({"1.csv": FRAME, "2.csv": FRAME.rename(columns={"label": "spam"})}, "other columns"),
        ({}, "holds no data"),
    ],
)
def test_folders_that_are_not_one_whole_table(tmp_path, files, cause):
    for name, frame in files.items():
        frame.to_csv(tmp_path / name, index=False)
    with pytest.raises(lnrc.InputError, match=cause):
        read(tmp_path)


def with_classes(names, labels):
    info = {"info": {"features": {"label": {"names": names, "_type": "ClassLabel"}}}}
    table = pa.Table.from_pandas(FRAME[: len(labels)].assign(label=labels))
    return table.replace_schema_metadata({"huggingface": json.dumps(info)})


@pytest.mark.parametrize(
    ("names", "options", "expected"),
    [
        (["duplicate", "not_duplicate"], {}, [1, 0, 0]),
        (["paraphrase", "unrelated"], {}, [1, 0, 0]),
        (["entailment", "not_entailment"], {}, [1, 0, 0]),
        (["LABEL_0", "LABEL_1"], {}, [0, 1, 1]),
        (["duplicate", "not_duplicate"], {"positive_label": "1"}, [0, 1, 1]),
        (["kin", "strangers", "rivals"], {"positive_label": "Kin"}, [1, 0, 0]),
    ],
)
def test_class_names_say_which_number_is_the_match(tmp_path, names, options, expected):
    pq.write_table(with_classes(names, [0, 1, -1, len(names) - 1]), tmp_path / "a")
    pairs = read(tmp_path / "a", **options)
    assert (pairs.labels.tolist(), pairs.no_verdict) == (expected, 1)


def test_a_cleaned_file_names_its_classes(tmp_path):
    pq.write_table(with_classes(["same", "different"], 1 - FRAME.label), tmp_path / "a")
    lnrc.audit(tmp_path / "a", quick=True, cleaned=tmp_path / "b.parquet")
    assert rows_of(read(tmp_path / "b.parquet")) == ROWS


def test_three_classes_are_not_guessed_at(tmp_path):
    names = ["entailment", "neutral", "contradiction"]
    pq.write_table(with_classes(names, [0, 1] * 5 + [2]), tmp_path / "a")
    with pytest.raises(lnrc.InputError, match=r"'entailment'.*--positive-label"):
        read(tmp_path / "a")


def test_a_folder_from_save_to_disk(tmp_path):
    (folder := tmp_path / "train").mkdir()
    (tmp_path / "dataset_dict.json").write_text('{"splits": ["train"]}')
    table = with_classes(["same", "different"], [0, 1, 1])
    for name in ("data.arrow", "cache-of-a-map.arrow"):
        with pa.ipc.new_stream(folder / name, table.schema) as stream:
            stream.write(table)
    (folder / "state.json").write_text('{"_data_files": [{"filename": "data.arrow"}]}')
    assert read(folder).labels.tolist() == [1, 0, 0]
    with pytest.raises(lnrc.InputError, match="holds the splits train"):
        read(tmp_path)
    (folder / "data.arrow").write_bytes((folder / "data.arrow").read_bytes()[:-50])
    with pytest.raises(lnrc.InputError, match="damaged Arrow file"):
        read(folder)

import errno
import os
import re

import pytest

from lnrc.utils import atomic


def test_what_a_killed_command_left_goes_when_its_output_is_written(tmp_path):
    # A killed process never leaves its blocks.
    killed = [atomic.replacing(tmp_path / name) for name in ("a.csv", "other.csv")]
    killed.append(atomic.replacing_folder(tmp_path / "model", ()))
    _, other, draft = (each.__enter__() for each in killed)
    (draft / "half").write_text("a")
    assert len([*tmp_path.glob(".*.partial")]) == 3
    atomic.write(tmp_path / "a.csv", "whole")
    with atomic.replacing_folder(tmp_path / "model", ()):
        pass
    assert {*map(str, tmp_path.iterdir())} == {other.name, f"{tmp_path}/a.csv", f"{tmp_path}/model"}


def test_two_writers_of_one_file_both_succeed_and_leave_it_whole(tmp_path):
    with atomic.replacing(tmp_path / "a") as slow:
        slow.write(b"slow")
        atomic.write(tmp_path / "a", "quick")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["quick"]


def test_a_full_disk_names_the_output_and_leaves_the_earlier_one(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    atomic.write(tmp_path / "a.csv", "earlier")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=re.escape(f"No space left on device: '{tmp_path}/a.csv'")):
        atomic.write(tmp_path / "a.csv", "later")
    with (
        pytest.raises(OSError, match=re.escape(f"'{tmp_path}/model'")),
        atomic.replacing_folder(tmp_path / "model", ()) as draft,
    ):
        atomic.write(draft / "model.json", "{}")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]

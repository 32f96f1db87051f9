import errno
from pathlib import Path

import pytest

from evosynth.common.errors import EvosynthError
from evosynth.common.folders import OutputFolder, write_atomically, written_entries


def save(path, request, overwrite=False, **files):
    with OutputFolder(path, request, overwrite=overwrite).staged() as stage:
        for name, text in files.items():
            (stage / name).parent.mkdir(parents=True, exist_ok=True)
            (stage / name).write_text(text)


def test_the_same_request_may_write_again_and_another_may_not(tmp_path):
    save(tmp_path, {"seed": 1}, a="first")
    save(tmp_path, {"seed": 1}, a="again")
    with pytest.raises(EvosynthError, match="--overwrite"):
        save(tmp_path, {"seed": 2}, a="other")
    assert (tmp_path / "a").read_text() == "again"


def test_overwriting_removes_the_old_result_and_nothing_else(tmp_path):
    save(tmp_path, 1, a="old", b="old")
    (tmp_path / "mine").write_text("notes")
    save(tmp_path, 2, overwrite=True, a="new")
    assert sorted(path.name for path in tmp_path.glob("[!.]*")) == ["a", "mine"]
    assert written_entries(tmp_path) == {"a"}


def test_a_file_that_evosynth_did_not_write_is_not_replaced(tmp_path):
    (tmp_path / "a").write_text("mine")
    with pytest.raises(EvosynthError, match="already exists"):
        save(tmp_path, 1, a="result")
    assert (tmp_path / "a").read_text() == "mine"


def test_a_failure_leaves_no_folder(tmp_path):
    with pytest.raises(KeyError), OutputFolder(tmp_path / "out", 1).staged() as stage:
        (stage / "a").write_text("half")
        raise KeyError
    assert not (tmp_path / "out").exists()


def test_a_file_in_the_way_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(EvosynthError, match="is a file"):
        OutputFolder(tmp_path / "file" / "out", 1)


def test_a_full_disk_leaves_the_old_file_and_names_it(tmp_path, monkeypatch):
    def write_half(path, content):
        path.write_text("ha")
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "a").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", write_half)
    with pytest.raises(OSError, match="No space") as caught:
        write_atomically(tmp_path / "a", b"half")
    assert caught.value.filename == str(tmp_path / "a")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_overwriting_spares_the_users_files_in_a_nested_result(tmp_path):
    OutputFolder(tmp_path, 1).claim("render", "other")
    save(tmp_path / "render", 1, **{"one/a": "old", "two/a": "old"})
    save(tmp_path / "other", 1, a="old")
    (tmp_path / "render/one/notes").write_text("mine")
    save(tmp_path, 2, overwrite=True, a="new")
    left = sorted(path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*"))
    assert left == [".evosynth.json", "a", "render", "render/one", "render/one/notes"]


def test_an_edited_result_is_not_replaced_unasked(tmp_path):
    save(tmp_path, 1, **{"step/a": "result"})
    (tmp_path / "step/a").write_text("edited")
    with pytest.raises(EvosynthError, match="a was changed"):
        OutputFolder(tmp_path, 1)
    save(tmp_path, 1, overwrite=True, **{"step/a": "result"})
    assert (tmp_path / "step/a").read_text() == "result"


def test_the_users_files_in_a_subfolder_outlive_a_rerun_and_an_overwrite(tmp_path):
    save(tmp_path, 1, **{"one/a": "old", "two/a": "old", "three/deep/a": "old"})
    (tmp_path / "two/notes").write_text("mine")
    save(tmp_path, 1, **{"one/a": "old", "two/a": "old", "three/deep/a": "old"})
    save(tmp_path, 2, overwrite=True, **{"one/b": "new"})
    left = sorted(path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("[!.]*"))
    assert left == ["one", "one/b", "two", "two/notes"]

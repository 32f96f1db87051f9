import errno
import json
import subprocess
import sys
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
    with OutputFolder(tmp_path, 1).claimed("render", "other"):
        save(tmp_path / "render", 1, **{"one/a": "old", "two/a": "old"})
        save(tmp_path / "other", 1, a="old")
    (tmp_path / "render/one/notes").write_text("mine")
    save(tmp_path, 2, overwrite=True, a="new")
    left = sorted(path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*"))
    assert left == [".evosynth.json", ".evosynth.lock", "a", "render", "render/one", "render/one/notes"]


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


def texts(folder):
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_overwriting_keeps_every_edited_or_foreign_file_that_is_in_the_way(tmp_path, caplog):
    save(tmp_path, 1, **{"a": "old", "gone": "old", "step/a": "old"})
    mine = {"a": "edit 1", "gone": "edit 2", "b": "mine 1", "step/b": "mine 2", "c": "mine 3"}
    for name, text in mine.items():
        (tmp_path / name).write_text(text)
    new = dict.fromkeys(["a", "b", "step/b", "c/d"], "new")
    save(tmp_path, 2, overwrite=True, **new)
    assert texts(tmp_path) == new | {f"earlier/{name}": text for name, text in mine.items()}
    assert f"{tmp_path / 'a'} is kept as {tmp_path / 'earlier/a'}." in caplog.messages

    (tmp_path / "a").write_text("edit 3")
    save(tmp_path, 3, overwrite=True, a="newer")
    assert sorted(texts(tmp_path / "earlier").values()) == sorted([*mine.values(), "edit 3"])


def test_a_users_file_in_a_subfolder_is_not_replaced_unasked(tmp_path):
    save(tmp_path, 1, **{"step/a": "result"})
    (tmp_path / "step/b").write_text("mine")
    with pytest.raises(EvosynthError, match="b already exists"):
        save(tmp_path, 1, **{"step/b": "result"})


@pytest.mark.parametrize("failing", range(5))
def test_a_failure_at_any_move_leaves_the_old_result_whole(tmp_path, monkeypatch, failing):
    old = {"a": "old", "step/b": "old", "c.json": "old"}
    save(tmp_path, 1, **old)
    rename, calls = Path.rename, iter(range(100))

    def refuse_one(path, target):
        if next(calls) == failing:
            raise PermissionError
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", refuse_one)
    with pytest.raises(PermissionError):
        save(tmp_path, 2, overwrite=True, a="new", d="new")
    assert texts(tmp_path) == old
    assert OutputFolder(tmp_path, 1).is_finished


def test_stopped_work_leaves_the_old_result_and_remembers_its_digests(tmp_path):
    save(tmp_path, 1, a="old")
    with pytest.raises(KeyboardInterrupt), OutputFolder(tmp_path, 1).claimed("checkpoint"):
        raise KeyboardInterrupt
    (tmp_path / "a").write_text("edited")
    with pytest.raises(EvosynthError, match="a was changed"):
        OutputFolder(tmp_path, 1)

    with pytest.raises(KeyboardInterrupt), OutputFolder(tmp_path, 2, overwrite=True).claimed("checkpoint"):
        raise KeyboardInterrupt
    assert texts(tmp_path) == {"a": "edited"}
    assert OutputFolder(tmp_path, 2, overwrite=True).is_begun
    for request in (1, 2):
        with pytest.raises(EvosynthError, match="different result"):
            OutputFolder(tmp_path, request)


@pytest.mark.parametrize("given", ["", "a", "step", "step/b", "step/../a"])
def test_an_input_is_never_replaced(tmp_path, given):
    save(tmp_path, 1, **{"a": "old", "step/b": "old"})
    with pytest.raises(EvosynthError, match="would replace the input"):
        OutputFolder(tmp_path, 2, overwrite=True, inputs=[tmp_path / given])


def test_another_process_cannot_write_to_a_claimed_folder(tmp_path):
    script = "from evosynth.common.folders import *\nwith OutputFolder(Path(input()), 1).staged(): pass"
    with OutputFolder(tmp_path, 1).claimed("checkpoint"):
        other = subprocess.run(
            [sys.executable, "-c", script], input=str(tmp_path), capture_output=True, text=True
        )
    assert "Another run is writing" in other.stderr


def test_a_result_that_appeared_during_the_work_is_not_replaced(tmp_path):
    with pytest.raises(EvosynthError, match="different result"), OutputFolder(tmp_path, 1).staged() as stage:
        (stage / "a").write_text("slow")
        save(tmp_path, 2, a="quick")
    assert texts(tmp_path) == {"a": "quick"}


def test_a_damaged_manifest_yields_to_overwrite_and_loses_nothing(tmp_path):
    save(tmp_path, 1, a="old")
    (tmp_path / ".evosynth.json").write_text("{")
    with pytest.raises(EvosynthError, match=r"not valid.*--overwrite"):
        save(tmp_path, 1, a="new")
    save(tmp_path, 1, overwrite=True, a="new")
    assert texts(tmp_path) == {"a": "new", "earlier/a": "old"}


@pytest.mark.parametrize("request_now", [1, 2])
def test_a_rerun_that_format_1_left_unfinished_goes_on_and_keeps_what_may_be_edited(tmp_path, request_now):
    manifest = {
        "format": 1,
        "version": "0.0.1",
        "request": 1,
        "entries": ["runs", "checkpoint"],
        "digests": {},
    }
    (tmp_path / ".evosynth.json").write_text(json.dumps(manifest))
    (tmp_path / "runs").mkdir()
    (tmp_path / "runs/a").write_text("edited?")
    folder = OutputFolder(tmp_path, request_now, overwrite=request_now == 2)
    assert folder.is_begun == (request_now == 1)
    with folder.claimed("checkpoint"), folder.staged() as stage:
        (stage / "runs").mkdir()
        (stage / "runs/a").write_text("new")
    assert texts(tmp_path) == {"runs/a": "new", "earlier/runs/a": "edited?"}


def test_results_are_not_made_in_a_private_folder(tmp_path):
    (tmp_path / "plain").mkdir()
    with OutputFolder(tmp_path, 1).staged() as stage:
        assert stage.stat().st_mode == (tmp_path / "plain").stat().st_mode

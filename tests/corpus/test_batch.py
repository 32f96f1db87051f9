import errno
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

import evosynth
from evosynth.common.errors import EvosynthError
from evosynth.corpus.tokens import ascii_folder_name
from evosynth.report.batch import batch

QUICK = {"generations": 0, "duration": 0.1}
OPTIONS = ["--generations", "0", "--duration", "0.1"]
TARGETS = ["target_f0", "target_f1", "target_f2", "target_f3"]


@pytest.fixture(scope="module")
def finished(tmp_path_factory, record):
    """A corpus of three vowels and two duds, and beside it the folder of an unbroken run."""
    root = tmp_path_factory.mktemp("vowels é")
    for letter in "aeo":
        record(root / "corpus" / f"{letter}.wav", letter)
    record(root / "corpus/silent.wav", "-")
    (root / "corpus/broken.wav").write_text("not sound")
    batch(root / "corpus", root / "out", jobs=2, **QUICK)
    return root


@pytest.fixture
def root(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")


def contents(out):
    files = [*out.glob("*.csv"), *(path for path in out.glob("[tos]*/**/*") if path.is_file())]
    return {path.relative_to(out): path.read_bytes() for path in files}


def again(root, **options):
    return batch(root / "corpus", root / "out", **QUICK | {"jobs": 1} | options)


def test_every_token_has_a_row_and_every_copy_a_folder(finished):
    table = pd.read_csv(finished / "out/results.csv", index_col="id")
    assert table.loc["broken", "reason"].startswith("broken.wav is not")
    assert table.loc["silent", "status"] == "failed"
    for name in "aeo":
        row = table.loc[name]
        result = evosynth.load_result((finished / "out" / row["wav"]).parent)
        measured = evosynth.measure(finished / "out" / row["file"])
        assert row[TARGETS].tolist() == pytest.approx([measured.f0, measured.f1, measured.f2, measured.f3])
        assert (row["status"], row["f2"]) == (result.status, pytest.approx(result.achieved.f2, abs=0.01))
        assert row["Masseter"] == pytest.approx(result.genes["Masseter"])
        like = result.likeness
        found = row[["spectral_distance", "original_tilt", "copy_tilt"]].tolist()
        assert found == [like.distance, like.original.tilt, like.copy.tilt]


def test_a_token_does_not_depend_on_order_jobs_or_its_neighbours(root):
    (root / "corpus/list.csv").write_text("file\no.wav\nmissing.wav\na.wav\n")
    batch(root / "corpus/list.csv", root / "other", jobs=1, **QUICK)
    expected = contents(root / "out")
    found = {path: content for path, content in contents(root / "other").items() if path.parent.name}
    assert len(found) > 10 and found.items() <= expected.items()


def test_a_finished_batch_is_not_done_again_even_after_a_move(root, finished):
    assert again(root).fitted == again(root, measure_only=True, generations=5).fitted == 0
    assert contents(root / "out") == contents(finished / "out")
    assert not (root / "out/earlier").exists()


def test_a_damaged_folder_or_journal_is_mended(root, finished):
    (root / "out/tokens/a/vowel.wav").write_bytes(b"RIFF")
    journal = root / "out/.batch/measurements.jsonl"
    journal.write_bytes(journal.read_bytes()[:-20])
    (root / "out/results.csv").unlink()
    assert again(root).fitted == 1
    assert contents(root / "out") == contents(finished / "out")


def test_changed_added_and_removed_recordings_are_noticed_and_nothing_is_lost(root, finished, record):
    record(root / "corpus/a.wav", "u")
    (root / "corpus/e.wav").rename(root / "corpus/new.wav")
    result = again(root)
    before, after = pd.read_csv(finished / "out/results.csv", index_col="id"), result.table.set_index("id")
    assert result.fitted == 2
    assert after.loc["a", "target_f1"] < 0.7 * before.loc["a", "target_f1"]
    assert sorted(path.name for path in (root / "out/tokens").iterdir()) == ["a", "new", "o"]
    (kept,) = (root / "out/earlier").glob("results-*.csv")
    assert kept.read_bytes() == (finished / "out/results.csv").read_bytes()
    assert (root / "out/earlier/tracks.csv").read_bytes() == (finished / "out/tracks.csv").read_bytes()
    assert not (root / "out/originals/e.wav").exists()

    shutil.rmtree(root / "corpus")
    shutil.copytree(finished / "corpus", root / "corpus")
    assert again(root).fitted == 0
    assert contents(root / "out") == contents(finished / "out")


@pytest.mark.parametrize("change", [{"seed": 1}, {"generations": 1}, {"ceiling": 5000}, {"pitch_floor": 90}])
def test_a_changed_setting_is_refused(root, finished, change):
    with pytest.raises(EvosynthError, match="--overwrite"):
        again(root, **change)
    assert contents(root / "out") == contents(finished / "out")


def test_overwrite_fits_again_with_the_new_setting(root):
    (root / "corpus/list.csv").write_text("file\na.wav\n")
    assert batch(root / "corpus/list.csv", root / "out", seed=1, overwrite=True, **QUICK).fitted == 1
    assert evosynth.load_result(root / "out/tokens/a").seed == 1


@pytest.mark.parametrize("change", [{"seed": 1}, {"ceiling": 5000}])
def test_overwrite_deletes_only_its_own_files_and_only_when_the_new_batch_is_whole(root, change):
    out, old = root / "out", (root / "out/tokens/o/vowel.wav").read_bytes()
    (out / "tokens/a/notes.txt").write_text("mine")
    script = (out / "tokens/e/vowel.praat").read_bytes().swapcase()
    (out / "tokens/e/vowel.praat").write_bytes(script)
    table = (out / "results.csv").read_bytes() + b"my own row\n"
    (out / "results.csv").write_bytes(table)

    def stop(stage, done, total):
        if (stage, done) == ("Fitting", 1):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        again(root, overwrite=True, jobs=1, progress=stop, **change)
    assert (out / "earlier/replaced/tokens/o/vowel.wav").read_bytes() == old
    assert again(root, jobs=1, **change).fitted == 2
    assert (out / "tokens/a/notes.txt").read_text() == "mine"
    assert {path.read_bytes() for path in (out / "earlier").rglob("*") if path.is_file()} == {script, table}


def test_a_batch_never_replaces_a_recording_that_it_reads(root, finished):
    (root / "copies.csv").write_text("id,file\na,out/tokens/a/vowel.wav\n")
    with pytest.raises(EvosynthError, match="would replace the input"):
        batch(root / "copies.csv", root / "out", seed=1, overwrite=True, **QUICK)
    assert contents(root / "out") == contents(finished / "out")


def test_a_table_that_is_open_in_excel_does_not_end_the_batch(root, finished, monkeypatch):
    shutil.rmtree(root / "out/tokens/e")
    again(root, measure_only=True)
    replace = Path.replace

    def as_on_windows(path, target):
        if target.name == "results.csv":
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", as_on_windows)
        result = again(root, jobs=1)
    assert result.fitted == 1 and "open in another program" in result.notes[0]
    assert (root / "out/results-new.csv").read_bytes() == (finished / "out/results.csv").read_bytes()
    assert again(root).fitted == 0
    assert contents(root / "out") == contents(finished / "out")
    assert not (root / "out/results-new.csv").exists()


def test_another_corpus_is_refused(root):
    (root / "typed.csv").write_text("f0,f1,f2,f3\n120,500,1500,2500\n")
    with pytest.raises(EvosynthError, match="results of other tokens"):
        batch(root / "typed.csv", root / "out", **QUICK)


def test_a_full_disk_after_measuring_only_costs_nothing_finished(root, finished, monkeypatch, cli):
    shutil.rmtree(root / "out")
    assert batch(root / "corpus", root / "out", measure_only=True).counts == {"measured": 3, "failed": 2}
    journal = (root / "out/.batch/measurements.jsonl").read_bytes()
    write = Path.write_bytes

    def fill_up(path, content):
        if len(list(root.glob("out/tokens/*"))) == 2:
            write(path, content[:10])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", fill_up)
        outcome = cli("batch", root / "corpus", "--out", root / "out", *OPTIONS)
    assert outcome.status == 2 and "No space left" in outcome.err
    assert again(root).fitted == 1
    assert contents(root / "out") == contents(finished / "out")
    assert (root / "out/.batch/measurements.jsonl").read_bytes() == journal


@pytest.mark.parametrize("name", ["report.html", "measurements.csv", "tracks.csv", "originals/a.wav"])
def test_an_edited_file_is_kept_before_it_is_renewed(root, finished, name):
    (root / "out" / name).write_text("mine")
    assert any(f"{Path(name).name} is kept as" in note for note in again(root).notes)
    assert (root / "out/earlier" / name).read_text() == "mine"
    assert contents(root / "out") == contents(finished / "out")
    assert not any("kept" in note for note in again(root).notes)


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_a_run_that_was_stopped_is_finished_by_the_same_command(root, finished, stop):
    for name in "eo":
        shutil.rmtree(root / "out/tokens" / name)
    command = [sys.executable, "-m", "evosynth", "batch", "corpus", "--out", "out", "--jobs", "1", *OPTIONS]
    with subprocess.Popen(
        command,
        cwd=root,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not (root / "out/tokens/e").exists() and process.poll() is None:
            time.sleep(0.005)
        # Ctrl-C reaches the workers too. A kill does not, and they must not stay behind holding the pipe.
        (os.killpg if stop == "SIGINT" else os.kill)(process.pid, getattr(signal, stop))
        errors = process.communicate(timeout=100)[1]
    if stop == "SIGINT":
        assert process.returncode == 130
        assert errors.splitlines()[-1].startswith("Stopped.") and "Traceback" not in errors
        assert "Not fitted yet" in (root / "out/results.csv").read_text()
    assert again(root).fitted == 1
    assert contents(root / "out") == contents(finished / "out")


def test_two_runs_cannot_share_a_folder(root):
    with pytest.raises(EvosynthError, match="Another run"):
        again(root, progress=lambda *_: again(root))


def test_corrected_results_serve_as_input_and_are_never_overwritten(root):
    path = root / "out/results.csv"
    table = pd.read_csv(path, index_col="id")
    table.loc["a", "target_f2"] = 1400
    table.loc["e", "target_f1"] = None
    table.assign(checked="yes").to_csv(path, sep=";", decimal=",")
    edited = path.read_bytes()

    result = batch(path, root / "corrected", measure_only=True).table.set_index("id")
    assert result.loc["a", TARGETS].tolist() == table.loc["a", TARGETS].tolist()
    assert result.loc["e", "target_f1"] > 200 and "typed" in result.loc["a", "flags"]
    assert list(result.columns) == [*table.columns, "checked"]
    remeasured = batch(path, root / "measured", measure_only=True, use_formants=False).table
    assert remeasured.set_index("id").loc["a", "target_f2"] != 1400

    with pytest.raises(EvosynthError, match="would replace"):
        batch(path, root / "out")
    assert "edited results.csv is kept" in again(root).notes[0]
    assert [kept.read_bytes() for kept in (root / "out/earlier").iterdir()] == [edited]


def test_correcting_one_row_leaves_the_others_as_they_were(tmp_path, record):
    for letter in "aeo":
        record(tmp_path / f"corpus/{letter}.wav", letter, [8])
    first = batch(tmp_path / "corpus", tmp_path / "0", measure_only=True, jobs=1).table
    assert "clipped" in first.loc[2, "flags"]
    for row in range(2):
        path = tmp_path / f"{row}/results.csv"
        table = pd.read_csv(path)
        table.loc[row, "target_f2"] += 50
        table.to_csv(path, index=False)
        last = batch(path, tmp_path / f"{row + 1}", measure_only=True, jobs=1).table
    assert last["flags"].tolist()[:2] == ["typed", "typed"] and last["confidence"][:2].isna().all()
    pd.testing.assert_series_equal(last.loc[2], first.loc[2])

    shutil.rmtree(tmp_path / "2/.batch")
    parted = batch(tmp_path / "2/results.csv", tmp_path / "3", measure_only=True, jobs=1).table
    assert parted.loc[2, "confidence"] == first.loc[2, "confidence"]
    assert parted.loc[2, "flags"] == first.loc[2, "flags"] + " typed"


def test_folders_that_were_named_in_ascii_still_count_as_finished(tmp_path, monkeypatch):
    def run(*rows):
        (tmp_path / "t.csv").write_text("\n".join(["id,f0,f1,f2,f3", *rows]), encoding="utf-8")
        return batch(tmp_path / "t.csv", tmp_path / "out", jobs=1, **QUICK)

    first, second = "ɛ,120,550,1800,2500", "ɔ,120,550,900,2500"
    with monkeypatch.context() as patch:
        patch.setattr("evosynth.corpus.stamps.folder_name", ascii_folder_name)
        (wav,) = run(first).table["wav"]
    result = run(first, second)
    assert (result.fitted, result.table["wav"].tolist()) == (1, [wav, "tokens/ɔ/vowel.wav"])
    assert wav.startswith("tokens/token~") and all(
        (tmp_path / "out" / w).exists() for w in result.table["wav"]
    )


def test_typed_formants_are_fitted_and_a_bad_row_fails_alone(tmp_path, cli):
    (tmp_path / "typed.csv").write_text(
        "id,f0,f1,f2,f3\nSchwa,120,500,1500,2500\nb,120,1500,500,2500\nc,120,,1,2\n"
    )
    assert cli("batch", "typed.csv", *OPTIONS).status == 0
    table = pd.read_csv(tmp_path / "out/typed/results.csv")
    assert table.loc[0, "f2"] == pytest.approx(1500, rel=0.1)
    assert "out of order" in table.loc[1, "reason"] and "no f1" in table.loc[2, "reason"]


@pytest.mark.parametrize("out", ["corpus/results", "corpus"])
def test_results_inside_the_corpus_are_not_read_as_recordings(root, out):
    shutil.copytree(root / "out", root / out, dirs_exist_ok=True)
    result = batch(root / "corpus", root / out, **QUICK)
    assert (len(result.table), result.fitted) == (5, 0)


def test_a_talkers_tokens_inform_each_other_in_any_order(tmp_path, record):
    record(tmp_path / "talk.wav", "aeiou")
    rows = [f"talk.wav,{0.2 * number:.1f},{0.2 * number + 0.19:.2f}," for number in range(5)]

    def measured(name, rows, talker):
        (tmp_path / f"{name}.csv").write_text(
            "file,start,end,talker\n" + "".join(f"{row}{talker}\n" for row in rows)
        )
        table = batch(tmp_path / f"{name}.csv", tmp_path / name, measure_only=True).table
        return table.set_index("id").sort_index()[[*TARGETS, "confidence"]]

    together = measured("forward", rows, "ann")
    assert together.notna().all(axis=None)
    assert together.equals(measured("backward", ["gone.wav,0,1,", *rows[::-1]], "ann").dropna())
    strangers = measured("strangers", rows, "")
    assert not together.equals(strangers)
    alone = evosynth.measure(tmp_path / "talk.wav", start=0.4, end=0.59)
    assert strangers.iloc[2].tolist() == [alone.f0, alone.f1, alone.f2, alone.f3, alone.confidence]


def test_a_recording_that_is_too_long_or_in_the_wrong_units_says_so(tmp_path, record):
    record(tmp_path / "long.wav", "-" * 305 + "a")
    (tmp_path / "list.csv").write_text("file,start,end\nlong.wav,,\nlong.wav,100,300\nlong.wav,61,61.2\n")
    reasons = batch(tmp_path / "list.csv", tmp_path / "out", measure_only=True).table["reason"]
    assert "mark its vowels in a TextGrid" in reasons[0] and "outside" in reasons[1] and not reasons[2]


def test_measuring_does_not_import_numba(root):
    script = "from evosynth.report.batch import batch; batch('corpus', 'new', measure_only=True, jobs=1)"
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    imports = subprocess.run(
        [sys.executable, "-c", script], cwd=root, env=environment, capture_output=True, text=True, check=True
    ).stderr
    assert imports.count("evosynth.corpus.tasks") == 2  # The worker's imports are listed too.
    assert " numba" not in imports


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere"], "nowhere does not exist"),
        (["."], "holds no recordings"),
        (["notes.docx"], "not a folder, a recording or a table"),
        ([".", "--min-duration", "50"], "in seconds"),
        ([".", "--speaker", "cat"], "no speaker 'cat'"),
        ([".", "--method", "sing"], "no method 'sing'"),
        ([".", "--method", "copy", "--point", "50"], "--point does not apply"),
        ([".", "--method", "glide", "--use-formants"], "--use-formants does not apply"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(tmp_path, refusal, arguments, cause):
    (tmp_path / "notes.docx").touch()
    assert cause in refusal("batch", *arguments)
    assert not (tmp_path / "out").exists()

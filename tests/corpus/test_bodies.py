import os
import shutil

import msgspec
import pytest

import evosynth
from evosynth.common.errors import EvosynthError
from evosynth.corpus import bodies
from evosynth.corpus.tokens import talker_file_names
from evosynth.voice.praat_files import speaker_text
from evosynth.voice.speaker_files import read_speaker

ROWS = ["a,talk.wav,Ann,a,0.01,0.19", "e,talk.wav,Ann,e,0.21,0.39", "o,talk.wav,bob,o,0.41,0.59"]
ADDED = "i,talk.wav,Ann,i,0.61,0.79"


def run(root, rows=ROWS, **options):
    (root / "list.csv").write_text("\n".join(["id,file,talker,label,start,end", *rows]))
    return evosynth.batch(root / "list.csv", root / "out", generations=0, duration=0.1, jobs=1, **options)


def sounds(root):
    return {path.parent.name: path.read_bytes() for path in root.glob("out/tokens/*/vowel.wav")}


def body_of(root, token):
    return (root / "out/tokens" / token / "vowel.Speaker").read_bytes()


@pytest.fixture(scope="module")
def finished(tmp_path_factory, record):
    root = tmp_path_factory.mktemp("bodies")
    record(root / "talk.wav", "aeoi")
    run(root)
    return root


@pytest.fixture
def root(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")


def test_each_talker_has_one_body_which_says_all_their_tokens(finished):
    ann, bob = files = sorted((finished / "out/speakers").iterdir())
    assert [file.name for file in files] == ["Ann.Speaker", "bob.Speaker"]
    assert body_of(finished, "a") == body_of(finished, "e") == ann.read_bytes()
    assert body_of(finished, "o") == bob.read_bytes() != ann.read_bytes()


def test_a_new_token_gets_the_same_body_and_the_others_are_not_done_again(root, finished):
    assert run(root, [ADDED, *ROWS]).fitted == 1
    assert body_of(root, "i") == body_of(finished, "a")
    assert sounds(finished).items() < sounds(root).items()


def test_a_batch_stopped_between_two_bodies_ends_as_an_unbroken_one_in_any_order(root, finished):
    def stop(stage, done, total):
        if "bodies" in stage and done == 1:
            raise KeyboardInterrupt

    shutil.rmtree(root / "out")
    with pytest.raises(KeyboardInterrupt):
        run(root, ROWS[::-1], progress=stop)
    assert len(list(root.glob("out/speakers/*"))) == 1
    assert run(root, ROWS[::-1]).fitted == 3
    assert sounds(root) == sounds(finished)


def test_a_deleted_body_is_fitted_again_and_costs_no_copy(root, finished):
    (root / "out/speakers/bob.Speaker").unlink()
    assert run(root, measure_only=True).table["wav"].all()
    assert run(root).fitted == 0
    assert (root / "out/speakers/bob.Speaker").read_bytes() == body_of(finished, "o")


def test_an_edited_body_takes_effect_and_is_never_deleted(root, finished):
    path = root / "out/speakers/bob.Speaker"
    edited = speaker_text(msgspec.structs.replace(read_speaker(path), size=1.01)).encode()
    path.write_bytes(edited)
    assert run(root).fitted == 1
    assert evosynth.load_result(root / "out/tokens/o").speaker.size == 1.01
    path.write_bytes(body_of(finished, "o"))
    assert run(root).fitted == 0 and sounds(root) == sounds(finished)

    path.write_bytes(edited)
    run(root, ROWS[2:], seed=1, overwrite=True)
    assert [kept.read_bytes() for kept in root.glob("out/earlier/replaced/speakers/*")] == [edited]
    assert list(path.parent.iterdir()) == [path] and path.read_bytes() == body_of(root, "o") != edited


def test_a_damaged_body_stops_only_the_unfinished_tokens_of_its_talker(root, finished):
    (root / "out/speakers/Ann.Speaker").write_bytes(body_of(finished, "a")[:200])
    shutil.rmtree(root / "out/tokens/o")
    result = run(root, [ADDED, *ROWS])
    assert (result.table["status"] == "failed").tolist() == [True, False, False, False]
    assert "Ann.Speaker" in result.table["reason"][0] and result.table["reason"][0] in result.notes
    assert sounds(root) == sounds(finished)


def test_a_talker_whose_worker_dies_stops_no_other_and_keeps_the_old_copies(root, finished, monkeypatch):
    tailor = bodies.run_tailoring
    monkeypatch.setattr(
        bodies, "run_tailoring", lambda task: os._exit(1) if task.talker == "Ann" else tailor(task)
    )
    table = run(root, seed=1, overwrite=True).table
    assert table["reason"][0] == "No body could be fitted for Ann. The worker process died twice."
    assert table["wav"].tolist() == ["", "", "tokens/o/vowel.wav"]
    assert (root / "out/earlier/replaced/tokens/a/vowel.wav").read_bytes() == sounds(finished)["a"]


def test_a_named_speaker_says_every_token_and_its_file_is_an_input(root, finished):
    inside = root / "out/speakers/Ann.Speaker"
    with pytest.raises(EvosynthError, match="would replace the input"):
        run(root, speaker=inside, overwrite=True)
    run(root, ROWS[2:], speaker=finished / "out/speakers/Ann.Speaker", overwrite=True)
    assert body_of(root, "o") == body_of(finished, "a") and not inside.exists()


def test_an_unvoiced_token_keeps_its_formants_and_is_not_tried_again(root, whisper):
    whisper(root / "whisper.wav")
    result = run(root, [*ROWS, "w,whisper.wav,Ann,e,0.05,0.4", "x,whisper.wav,cy,e,0.05,0.4"])
    unvoiced = result.table[3:]
    assert result.fitted == 0 and unvoiced["reason"].str.contains("has no pitch").all()
    assert unvoiced["target_f2"].tolist() == pytest.approx([1700, 1700], rel=0.1)


def test_no_two_talkers_share_a_file_on_any_system():
    talkers = ["Ann", "ann", "ANN", "a b", "a_b", "A B", "a/b", "..", "con", "É", "é", "E\u0301", "Bob"]
    names = talker_file_names(talkers)
    assert len({name.casefold() for name in names.values()}) == len(talkers)
    assert names["Bob"] == "Bob" and not {"..", "con", "a/b"} & set(names.values())

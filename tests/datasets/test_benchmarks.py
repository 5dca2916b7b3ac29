import json

import pytest

from tame3d.analysis.benchmark import vsibench_scores
from tame3d.datasets.benchmarks import ScanQa, VsiBench
from tame3d.errors import InputError
from tests.helpers import read
from tests.readers.scans import alignment, write_json, write_sqa3d

SCENES = [f"scene{number:04d}_00" for number in range(12)]
SPLITS = {"train": SCENES[:3], "val": SCENES[3:6], "test": SCENES[6:]}


@pytest.fixture
def tables(tmp_path):
    frame = {"mesh_center": [0, 0, 0], "axis_alignment": alignment(0, (0, 0, 0)).tolist()}
    for name in (*SCENES, "scene0003_01"):
        box = {"id": 0, "label": "chair", "center": [0, 1, 0.5], "size": [0.5, 0.5, 1]}
        write_json(tmp_path / "tables" / f"{name}.json", {"objects": [box], **frame})
    return tmp_path / "tables"


def write_lines(path, rows):
    path.write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    return path


def write_vsibench(folder, rows):
    columns = ("scene_name", "question_type", "question", "ground_truth", "options")
    records = ({"id": n} | dict(zip(columns, row, strict=False)) for n, row in enumerate(rows))
    return write_lines(folder / "vsibench.jsonl", records)


def test_no_room_of_a_benchmark_is_trained_on(tables, tmp_path):
    rows = [
        {"question_id": name, "scene_id": name, "question": "What is it?", "answers": ["na", "2"]}
        for name in ("scene0003_01", SCENES[0], SCENES[7], "scene0099_00")
    ]
    questions, root = write_json(tmp_path / "q.json", rows), write_sqa3d(tmp_path / "sqa", SPLITS)
    dataset = ScanQa(questions=questions, scenes=tables, sqa3d=root).load(0)
    assert {q.scene_id for q in dataset.training} == {*SCENES[1:3], *SCENES[4:6]}
    assert dataset.answer_key.is_correct(SCENES[0], "two")
    assert "Only 3 of the file's 4 questions" in dataset.caveats[0]
    with pytest.raises(InputError, match="has no scene that"):
        ScanQa(questions=questions, scenes=root).load(0)


def test_vsibench_gives_numbers_partial_credit_and_counts_directions_once(tmp_path):
    sides = ("A. left", "B. right")
    asked = {
        ("a", "object_size_estimation", "How long?", "100"): "120 cm",  # within 7 of 10 limits
        ("a", "object_size_estimation", "How wide?", "100"): None,
        ("a", "object_rel_direction_easy", "Where?", "B", sides): "right",
        ("a", "object_rel_direction_hard", "Where?", "B", sides): "left",
    }
    key = VsiBench(questions=write_vsibench(tmp_path, asked)).load(0).answer_key
    scores = vsibench_scores(dict(zip("0123", asked.values(), strict=True)), key)
    assert scores["by_kind"]["object_size_estimation"]["score"] == pytest.approx(0.35)
    assert scores["score"] == pytest.approx((0.35 + 0.5) / 2)


def test_vsibench_runs_through_the_ordinary_stages(tame, tables, tmp_path):
    rows = [
        (name, "object_counting", "How many chair(s) are in this room?", "1") for name in SCENES
    ]
    questions = write_vsibench(tmp_path, rows)
    run = tame("data=vsibench", f"data.questions='{questions}'", f"data.scenes='{tables}'")
    metrics = read(run, "metrics.json")
    assert (metrics["vsibench"]["score"], metrics["test"]["questions"]) == (1, len(SCENES))


def test_a_subset_of_a_finished_run_is_scored_without_episodes(tame, tmp_path):
    root = write_sqa3d(tmp_path / "sqa", SPLITS)
    key = json.loads(next(root.rglob("*annotations_test*")).read_text("utf-8"))["annotations"]
    ids, truth = [row["question_id"] for row in key], key[0]["answers"][0]["answer"]
    rows = ({"question_id": n, "answer": truth if n in ids[:3] else "no idea"} for n in ids)
    outside = write_lines(tmp_path / "model.jsonl", rows)
    data = ("data=sqa3d", f"data.root='{root}'", "data.protocol=cross_fit")
    run = tame(*data, "backend=none", f"outside=['{outside}']")
    subset = write_json(tmp_path / "ids.json", ids[:4])
    reused = tame(f"reuse='{run}'", "data=real3dqa", f"data.subset='{subset}'")
    scored = read(reused, "metrics.json")["subset"]
    assert (scored["questions"], scored["em"], scored["test"]["questions"]) == (4, 0.75, 4)
    tame("task=verify", f"task.path='{reused}'")
    unknown = write_json(tmp_path / "unknown.json", [1])
    message = tame(f"reuse='{run}'", "data=real3dqa", f"data.subset='{unknown}'", fails=True)
    assert "none of this run's" in message


@pytest.mark.slow
def test_the_scorers_give_the_published_figures(tame, real_data):
    models, files = real_data / "outside_models", real_data / "benchmarks"
    dspnet = f"{{path:'{models}/native/dspnet_scanqa.json',columns:{{answer:answer_top10.0}}}}"
    questions = f"data.questions='{files}/ScanQA_v1.0_val.json'"
    run = tame("data=scanqa", questions, "backend=none", f"outside=[{dspnet}]")
    assert read(run, "metrics.json")["benchmark"]["em"] == pytest.approx(0.235, abs=5e-4)
    data = ("data=real3dqa", f"data.root='{real_data}/sqa_task'")
    subset = f"data.subset='{files}/real3dqa_question_ids.json'"
    run = tame(*data, subset, "backend=none", f"outside=['{models}/gpt4scene.jsonl']")
    assert read(run, "metrics.json")["subset"]["em"] == pytest.approx(0.331, abs=5e-4)

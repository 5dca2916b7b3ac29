import csv

import pytest

import tame3d
from tame3d.analysis.summary.markup import Table, csv_text, latex_table, markdown_table
from tame3d.analysis.summary.writing import write_summary
from tame3d.errors import InputError, MismatchError, Tame3DWarning
from tame3d.tasks.summarize import summarize_folder
from tests.analysis.summary.made_up import make_run

TEXTS = ("summary.json", "summary.md", "summary.tex", "summary.csv", "differences.csv")


def text(path):
    return path.read_text("utf-8")


def test_a_table_gives_percent_with_the_deviation_and_says_what_is_undefined(tmp_path):
    make_run(tmp_path / "a", 1, answer_rate=0.0, selective_accuracy=None, acquisitions=2)
    make_run(tmp_path / "b", 2, answer_rate=0.5, selective_accuracy=0.9, acquisitions=1)
    make_run(tmp_path / "c", 1, {"rule.alpha": 0.01}, answer_rate=0.0, caveats=["Mind this."])
    write_summary(tmp_path, tmp_path)
    page = text(tmp_path / "summary.md")
    assert "| rule.alpha=0.1 | 2 | 25.0 ± 35.4 | 90.0 (1 of 2) | 1.50 ± 0.71 |" in page
    assert "| rule.alpha=0.01 | 1 | 0.0 | – | – |" in page
    caption = text(tmp_path / "summary.tex").partition(r"\caption")[2].splitlines()[0]
    for said in ("seeds 1, 2", "Evidence: made up", "Mind this. (rule.alpha=0.01)"):
        assert said in caption
    rows = csv.DictReader(text(tmp_path / "summary.csv").splitlines())
    written = next(row for row in rows if row["metric"] == "test.selective_accuracy")
    assert [written[key] for key in ("mean", "sd", "n", "runs")] == ["0.9", "", "1", "2"]


def test_no_file_holds_a_path_of_this_machine_or_an_endpoint(tmp_path):
    for name in "ab":
        config = {"data.root": str(tmp_path / name), "backend.base_url": "http://127.0.0.1:1/v1"}
        config["outside"] = [str(tmp_path / "my models" / f"{name}.jsonl"), "C:\\runs\\other"]
        caveats = [f"{config['outside'][0]}: odd.", f"See {tmp_path / 'x.csv'}, in m/s and/or cm."]
        make_run(tmp_path / name, config=config, caveats=caveats)
    make_run(tmp_path / "c", 2, config).metrics_path.unlink()
    write_summary(tmp_path, tmp_path)
    page = text(tmp_path / "summary.md")
    for kept in ("data.root=b", r"outside=\[b.jsonl,other\]", "See x.csv, in m/s and/or cm."):
        assert kept in page
    for name in TEXTS:
        assert tmp_path.name not in text(tmp_path / name)
        assert "my models" not in text(tmp_path / name)
        assert "127.0.0.1" not in text(tmp_path / name)


def test_a_summary_is_made_again_byte_for_byte(tmp_path):
    make_run(tmp_path)
    write_summary(tmp_path, tmp_path)
    first = [text(tmp_path / name) for name in TEXTS]
    write_summary(tmp_path, tmp_path)
    assert [text(tmp_path / name) for name in TEXTS] == first


@pytest.mark.parametrize("name", ["summary.md", "summary.json"])
def test_a_users_own_file_is_not_overwritten(tmp_path, name):
    make_run(tmp_path / "run")
    (tmp_path / name).write_text("{}", "utf-8")
    with pytest.raises(MismatchError, match=name):
        write_summary(tmp_path, tmp_path)
    assert text(tmp_path / name) == "{}"


def test_a_folder_in_which_no_run_finished_says_so(tmp_path):
    make_run(tmp_path / "run").metrics_path.unlink()
    assert not summarize_folder(tmp_path, tmp_path).runs
    assert "Incomplete" in text(tmp_path / "summary.md")


def test_a_folder_without_runs_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no run"):
        write_summary(tmp_path, tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_spreadsheet_takes_no_text_for_a_formula_and_every_number_for_a_number():
    row = ["=1+1", " @SUM(A1)", "\t-2", "+x", "a,\r=b", -0.5, None]
    (written,) = csv.reader(csv_text(row, []).splitlines())
    assert written == ["'=1+1", "'@SUM(A1)", "'-2", "'+x", "a, =b", "-0.5", ""]


def test_text_stays_text_in_markdown_and_latex():
    table = Table("T", ["Setting"], [["[a|b]\n<i> \\input{x} 5% $_$ log_pool"]])
    assert markdown_table(table).endswith(
        r"| \[a\|b\] \<i\> \\input{x} 5% \$\_\$ log_pool |",
    )
    assert (
        r"{[}a\textbar{}b] \textless{}i\textgreater{} \textbackslash{}input\{x\} 5\% \$\_\$ "
        r"log\_pool \\"
    ) in latex_table(table)


@pytest.mark.parametrize(
    ("rules", "said"),
    [
        (["scene_risk"], "fusion=aligned, rule=scene_risk, rule.alpha=0.1."),
        (["selective_risk"], "rule=selective_risk, rule.epsilon=0.3, rule.delta=0.1."),
        (["scene_risk", "question_risk"], "Throughout: fusion=aligned, rule.alpha=0.1."),
    ],
)
def test_a_table_names_the_rule_and_level_that_its_labels_do_not(tmp_path, rules, said):
    for rule in rules:
        make_run(tmp_path / rule, config={"rule.name": rule})
    assert said in write_summary(tmp_path, tmp_path)[1][0].note


def test_a_caveat_stands_wherever_the_figures_do(tmp_path, capsys):
    for seed in (1, 2):
        make_run(tmp_path / str(seed), seed, caveats=["Radians?"])
    summarize_folder(tmp_path, tmp_path)
    for shown in (capsys.readouterr().out, *(text(tmp_path / name) for name in TEXTS[:3])):
        assert "Radians?" in shown
    with pytest.warns(Tame3DWarning, match="Radians"):
        assert tame3d.load(tmp_path).runs.caveats.tolist() == [["Radians?"]] * 2


def test_the_console_says_why_a_sweep_answers_nothing(tmp_path, capsys):
    for seed in (1, 2, 3):
        make_run(tmp_path / str(seed), seed, notices=["29 are needed."] * (seed > 1))
    summarize_folder(tmp_path, tmp_path)
    assert "Note on 2 of 3 run(s): 29 are needed." in capsys.readouterr().out

import io
import json


def test_the_prompt_keeps_the_pose_and_survives_bad_input(
    lounge, tame, tmp_path, monkeypatch, capsys
):
    (path := tmp_path / "lounge.json").write_text(json.dumps(lounge), encoding="utf-8")
    dialogue = [
        ("/picture", "Ask a question first."),
        ("I am on the sofa, facing the TV", "You are at x=3, y=0.5, heading 90°."),
        ("Which way is the oven?", "left"),
        ("/pose 900 0 0", "outside lounge"),
        ("/pose here", "/pose 1.5 2 90"),
        ("I am on the piano", "piano"),
        ("Which way is the desk?", "right"),
        ("I'm at the oven. Which way is the desk?", "behind"),
        ("/pose 3, 2, 270", "heading 270°"),
        ("Which way is the desk?", "left"),
        ("/picture", "answer.png"),
        ("/pose", "forgotten"),
        ("Is the desk on my left?", "No answer."),
    ]
    typed = [*(line for line, _ in dialogue), "/quit", "How tall is the desk?"]
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(typed)))
    folder = tame("task=ask", f"task.scene='{path}'")
    _, *printed = capsys.readouterr().out.strip().split("\n\n")
    for (_, expected), text in zip(dialogue, printed, strict=True):
        assert expected in text.splitlines()[0]
    assert (folder / "answer.png").exists()

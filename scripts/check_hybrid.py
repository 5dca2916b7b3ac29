"""Check that `backend=hybrid` gives the figures of `outside=`, when a server replays that file.

    python scripts/check_hybrid.py DIR ANSWERS.jsonl OUTPUT [OVERRIDE ...]

DIR holds `sqa_task/` and `object_tables/oracle/`. ANSWERS.jsonl has a model's `answer` for each
`question_id` of SQA3D's validation and test splits. A scripted server on this machine finds each
request's question by its text, and replies with that answer. It writes no programs. Both runs
use one checkpoint, annotated boxes and the true pose. Finished steps in OUTPUT are not repeated.
"""

import argparse
import json
import re
import subprocess
import sys
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tame3d.datasets.sqa3d.source import Sqa3d
from tame3d.records.run_folder import RunFolder

RUN = [sys.executable, str(Path(__file__).parents[1] / "run.py")]
METRICS = ("forced_accuracy", "answer_rate", "selective_accuracy")


class Handler(BaseHTTPRequestHandler):
    """Replies with one choice and no log-probabilities, so the answer counts as a bare one."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    answers: dict[tuple[str, str], str] = {}  # by situation and question
    requests: Counter[tuple[str, str]] = Counter()

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        content = body["messages"][-1]["content"]
        text = content if isinstance(content, str) else content[-1]["text"]
        asked = stated("Situation", text), stated("Question", text)
        self.requests[asked] += 1
        # One reply that suits the expert and the manager.
        answer = self.answers[asked]
        reply = {"answer": answer, "global_program": [], "candidates": [answer]}
        encoded = json.dumps({"choices": [{"message": {"content": json.dumps(reply)}}]}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(encoded)))
        self.end_headers()
        self.wfile.write(encoded)

    def log_message(self, *_: object) -> None:
        pass


def stated(name: str, text: str) -> str:
    line = re.search(rf'^{name}: (".*")$', text, re.MULTILINE)
    return str(json.loads(line[1])) if line else ""


def run(folder: Path, *overrides: str) -> None:
    subprocess.run([*RUN, *overrides, f"hydra.run.dir='{folder}'"], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("answers", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("overrides", nargs="*")
    options = parser.parse_args()
    root, scenes = options.data / "sqa_task", options.data / "object_tables" / "oracle"

    rows = map(json.loads, options.answers.read_text(encoding="utf-8").splitlines())
    by_id = {str(row["question_id"]): row["answer"] for row in rows}
    questions = Sqa3d(root=root, scenes=scenes).load(0).questions
    Handler.answers = {(q.situation, q.text): by_id[q.question_id] for q in questions}
    twins = Counter((q.situation, q.text) for q in questions)
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.handle_error = lambda *_: None  # a run leaves its idle connections open
    threading.Thread(target=server.serve_forever, daemon=True).start()

    shared = ["data=sqa3d", f"data.root='{root}'", f"data.scenes='{scenes}'", "report=false"]
    # The server ignores the pictures, so smaller ones save time and change nothing.
    shared += ["camera.width=256", "camera.height=192", "data.protocol=leave_one_out"]
    shared += options.overrides
    hybrid = ["backend=hybrid", f"backend.base_url=http://127.0.0.1:{server.server_port}/v1"]
    hybrid += ["backend.vision_model=scripted", "backend.max_tokens_total=null"]
    checkpoint = options.output / "checkpoint"
    if not checkpoint.exists():
        run(checkpoint, "task=train", *shared, *hybrid)
    shared.append(f"backend.checkpoint='{checkpoint}'")
    run(options.output / "hybrid", *hybrid, *shared)
    run(options.output / "outside", *shared, f"outside=['{options.answers}']")

    for name in ("hybrid", "outside"):
        metrics = RunFolder.finished(options.output / name).metrics()["test"]
        print(name, *(f"{key}={metrics[key]}" for key in METRICS))
    if counts := [count / twins[asked] for asked, count in Handler.requests.items()]:
        print(f"Requests a question: {sum(counts) / len(counts):.2f}, and {max(counts):g} at most")
    differing = sum(Handler.answers[q.situation, q.text] != by_id[q.question_id] for q in questions)
    print(f"{differing} questions share their text with another, and got its answer")


if __name__ == "__main__":
    main()

"""Count a test question's requests at a loopback server, by default and in the cheapest run.

    python scripts/count_requests.py [--rooms 20]

The server simulates a model on generated rooms. It plans as the offline manager does. Its
confidence differs between questions, and it follows the program's result just that often, so some
questions are answered at once, some after a look and some never. A real model may need more looks.
"""

import argparse
import json
import math
import random
import re
import subprocess
import sys
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from tame3d.agents.backend import PlanRequest
from tame3d.backends.http.client.prompts import render
from tame3d.backends.offline.source import OfflineSource
from tame3d.backends.recording import Responses
from tame3d.datasets.rooms.source import GeneratedRooms
from tame3d.geometry.camera import Camera
from tame3d.language.meanings import meaning
from tame3d.programs.world import World
from tame3d.records.record import JsonObject
from tame3d.records.run_folder import RunFolder

SEED = 17
CANDIDATES = 4
RUNS = {
    "default": [],
    "logprobs, give_up, stop_at_acceptance": [
        *("backend.scoring=logprobs", "acquisition.give_up=true", "stop_at_acceptance=true")
    ],
}
ASKED = re.compile(r'^(?:Situation: ".*"\n)?Question: ".*"$', re.MULTILINE)


def offline_plans(rooms: GeneratedRooms) -> dict[str, JsonObject]:
    """Plan each question, by the lines that put it in a prompt, with four candidates."""
    dataset, plans = rooms.load(SEED), {}
    with OfflineSource().open(None, Responses()) as offline:
        for question in dataset.questions:
            objects = dataset.scenes.load(question.scene_id).objects
            worlds = {"global": World(objects, question.pose, Camera(), complete=True)}
            plan = offline.plan(PlanRequest(question, "plain", worlds, (), SEED))
            nodes = (
                plan.programs["global"].model_dump(mode="json")["nodes"] if plan.programs else []
            )
            listed = {meaning(c): c for c in (*plan.candidates, "cat", "dog", "fish")}
            reply = {"global_program": nodes, "candidates": [*listed.values()][:CANDIDATES]}
            plans[render("question", question=question)] = reply
    return plans


def stated(name: str, text: str) -> str | None:
    line = re.search(rf'^Its {name}: (null|".*")', text, re.MULTILINE)
    return line and json.loads(line[1])


def letter_chances(asked: str, text: str) -> dict[str, float]:
    """Give most weight to the program's result or, at its error rate, to another option."""
    options = re.findall(r'^([A-Z])\. (?:"(.*)"|None of)', text, re.MULTILINE)
    result, rng = stated("result", text), random.Random(asked)
    confidence = rng.uniform(0.3, 1.0) if result else 0.0
    wrong = sorted(o for _, o in options if o and meaning(o) != meaning(result or ""))
    believed = meaning(result or "") if rng.random() < confidence else meaning(rng.choice(wrong))
    weights = {
        letter: (1 - confidence) * (0.25 if option else 0.02)
        + confidence * (bool(option) and meaning(option) == believed)
        for letter, option in options
    }
    return {letter: weight / sum(weights.values()) for letter, weight in weights.items()}


def ballot_choice(chances: dict[str, float], seed: int) -> JsonObject:
    [letter] = random.Random(seed).choices(list(chances), list(chances.values()))
    top = [{"token": token, "logprob": math.log(p)} for token, p in chances.items()]
    tokens = [{"token": '{"choice": "'}, {"token": letter, "top_logprobs": top}, {"token": '"}'}]
    content = "".join(token["token"] for token in tokens)
    return {"message": {"content": content}, "logprobs": {"content": tokens}}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    plans: dict[str, JsonObject] = {}
    requests: list[str] = []  # the question of each

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        content = body["messages"][-1]["content"]
        text = content if isinstance(content, str) else content[-1]["text"]
        asked = ASKED.search(text)[0]
        self.requests.append(asked)
        if body["response_format"]["json_schema"]["name"] == "VoteReply":
            chances = letter_chances(asked, text)
            choices = [ballot_choice(chances, body["seed"] + i) for i in range(body.get("n", 1))]
        else:  # one reply that suits every other role
            reply = self.plans[asked] | {"cited": [], "statement": None, "supported": True}
            reply["frame"] = stated("frame", text) or "observer"
            reply["program_result"] = stated("result", text)
            choices = [{"message": {"content": json.dumps(reply)}}]
        response = json.dumps({"choices": choices}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(response)))
        self.end_headers()
        self.wfile.write(response)

    def log_message(self, *_: object) -> None:
        pass


def report(name: str, run: RunFolder) -> None:
    """The server tells questions apart by their words, so those that recur are left out."""
    asked = {q.question_id: render("question", question=q) for q in run.questions()}
    repeats, requests = Counter(asked.values()), Counter(Handler.requests)
    rounds = {t.question_id: len(t.rounds) for t in run.trajectories("test")}
    counted = [each for each in rounds if repeats[asked[each]] == 1]
    answered = {d.question_id: d.answer is not None for d in run.decisions()}
    print(
        f"{name}: {mean(requests[asked[each]] for each in counted):.1f} requests, "
        f"{mean(rounds[each] - 1 for each in counted):.2f} further looks, "
        f"{mean(answered[each] for each in counted):.0%} answered "
        f"({len(counted)} of {len(rounds)} test questions)",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rooms", type=int, default=20, help="in each split")
    count = parser.parse_args().rooms
    sizes = dict.fromkeys(("development", "calibration", "test"), count)
    Handler.plans = offline_plans(GeneratedRooms(**sizes))
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.handle_error = lambda *_: None  # a run leaves its idle connections open
    threading.Thread(target=server.serve_forever, daemon=True).start()
    command = [
        *(sys.executable, "-m", "tame3d", "backend=http", "report=false", "rule=question_risk"),
        *(f"data.{split}={size}" for split, size in sizes.items()),
        *("camera.width=64", "camera.height=48", "backend.concurrency=2"),
        "backend.max_tokens_total=null",
        f"backend.base_url=http://127.0.0.1:{server.server_port}/v1",
        *("backend.text_model=simulated", "backend.vision_model=simulated"),
    ]
    for name, overrides in RUNS.items():
        Handler.requests.clear()
        with TemporaryDirectory() as folder:
            words = [*command, *overrides, f"hydra.run.dir='{folder}'"]
            subprocess.run(words, check=True, stdout=subprocess.DEVNULL)
            report(name, RunFolder(Path(folder)))


if __name__ == "__main__":
    main()

"""Request rate and memory of real episodes against a slow loopback server, beside bare httpx.

python scripts/benchmark_http.py [--seconds 60] [--concurrency 32] [--latency-s 0.5]
"""

import argparse
import json
import multiprocessing
import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import psutil

from tame3d.agents.episode import Policy
from tame3d.backends.http.briefs import example_plans
from tame3d.backends.http.source import HttpSource
from tame3d.backends.recording import Responses
from tame3d.datasets.rooms.source import GeneratedRooms
from tame3d.errors import RunStoppedError
from tame3d.pipeline.episodes import Ending, Stage

WARM_UP_S = 5.0
PLAN = example_plans()[0]["reply"]


class Handler(BaseHTTPRequestHandler):
    """A POST is answered after the latency; a GET tells how many have been."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    latency_s = 0.0
    answered = 0

    def do_POST(self) -> None:
        due = time.monotonic() + self.latency_s
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        stated = re.search(r'Its result: (null|".*")', _last_text(body["messages"]))
        # One reply that suits every role.
        reply = PLAN | {"cited": [], "frame": "observer", "statement": None, "supported": True}
        reply |= {"program_result": stated and json.loads(stated[1]), "choice": "A"}
        choices = [{"message": {"content": json.dumps(reply)}}] * body.get("n", 1)
        time.sleep(max(0.0, due - time.monotonic()))
        Handler.answered += 1
        self.respond({"choices": choices})

    def do_GET(self) -> None:
        self.respond(Handler.answered)

    def respond(self, value: object) -> None:
        content = json.dumps(value).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_: object) -> None:
        pass


def _last_text(messages: list[dict]) -> str:
    content = messages[-1]["content"]
    return content if isinstance(content, str) else content[-1]["text"]


def serve(latency_s: float, port_pipe: Connection) -> None:
    Handler.latency_s = latency_s
    ThreadingHTTPServer.request_queue_size = 256
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    port_pipe.send(server.server_port)
    server.serve_forever()


def bare_httpx(url: str, concurrency: int, requests: int) -> None:
    limits = httpx.Limits(max_keepalive_connections=None)
    body = {"messages": [{"content": "hello"}]}
    client = httpx.Client(limits=limits, trust_env=False)
    with client, ThreadPoolExecutor(concurrency) as threads:
        list(threads.map(lambda _: client.post(url, json=body), range(requests)))


def episodes(url: str, concurrency: int, requests: int) -> Callable[[], None]:
    """The default camera, three rounds and 16 samples, recorded, until the request cap."""
    rooms = GeneratedRooms(development=1, calibration=1, test=requests // 200 + concurrency)
    dataset = rooms.load(seed=17)
    named = {"text_model": "text", "vision_model": "vision"}
    source = HttpSource(base_url=url, concurrency=concurrency, max_requests=requests, **named)

    def play_to_the_cap() -> None:
        with TemporaryDirectory() as folder, suppress(RunStoppedError):
            responses = partial(Responses, Path(folder))
            stage = Stage(source, Policy(samples=source.samples), None, responses, 17)
            with stage.opened(dataset.scenes, 1) as play:
                for trajectory in play(dataset.questions, Ending()):
                    assert not any(played.failures for played in trajectory.rounds)

    return play_to_the_cap


def measure(name: str, work: Callable[[], None], url: str, seconds: float, ideal: float) -> None:
    """Over `seconds` after the warm-up, as the server counts."""
    worker, memory_mb = threading.Thread(target=work), []
    worker.start()
    time.sleep(WARM_UP_S)
    with httpx.Client(trust_env=False) as client:
        before, started, cpu_s = client.get(url).json(), time.monotonic(), time.process_time()
        for _ in range(6):
            time.sleep(seconds / 6)
            memory_mb.append(psutil.Process().memory_info().rss // 2**20)
        requests = client.get(url).json() - before
    rate = requests / (time.monotonic() - started)
    cpu_ms = 1000 * (time.process_time() - cpu_s) / requests
    worker.join()
    print(
        f"{name}: {rate:.1f} requests/s, {rate / ideal:.1%} of the ideal, "
        f"{cpu_ms:.1f} ms of CPU each; memory in MB at each sixth: {memory_mb}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--concurrency", type=int, default=32)
    parser.add_argument("--latency-s", type=float, default=0.5)
    options = parser.parse_args()
    ideal = options.concurrency / options.latency_s
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.Process(target=serve, args=(options.latency_s, theirs), daemon=True)
    server.start()
    url = f"http://127.0.0.1:{ours.recv()}/v1"

    def requests_for(seconds: float) -> int:
        return round(ideal * (WARM_UP_S + seconds + 1))

    peer_s = min(options.seconds, 15)
    peer = partial(bare_httpx, url, options.concurrency, requests_for(peer_s))
    measure("bare httpx", peer, url, peer_s, ideal)
    work = episodes(url, options.concurrency, requests_for(options.seconds))
    measure("episodes", work, url, options.seconds, ideal)


if __name__ == "__main__":
    main()

"""Request rate and memory of a real run against a slow loopback server, beside bare httpx.

python scripts/benchmark_http.py [--seconds 180] [--concurrency 32] [--latency-s 0.5]
"""

import argparse
import json
import multiprocessing
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from multiprocessing.connection import Connection
from tempfile import TemporaryDirectory

import httpx
import psutil

from tame3d.backends.http.roles.manager import example_plans

WARM_UP_S = 5.0
LEAST_REQUESTS_PER_QUESTION = 27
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
    server.handle_error = lambda *_: None  # clients are killed in mid-request
    server.serve_forever()


def bare_httpx(url: str, concurrency: int) -> None:
    client = httpx.Client(limits=httpx.Limits(max_keepalive_connections=None), trust_env=False)

    def post_forever() -> None:
        while True:
            client.post(url, json={"messages": [{"content": "hello"}]})

    with ThreadPoolExecutor(concurrency) as threads:
        for _ in range(concurrency):
            threads.submit(post_forever)


def run_command(url: str, concurrency: int, questions: int, folder: str) -> list[str]:
    """With the default camera, three rounds and 16 samples. All that is measured is one split."""
    return [
        *(sys.executable, "-m", "tame3d", f"hydra.run.dir={folder}", "backend=http"),
        "backend.max_tokens_total=null",
        *(f"backend.base_url={url}", "backend.text_model=text", "backend.vision_model=vision"),
        *(f"backend.concurrency={concurrency}", f"data.development={questions // 4}"),
    ]


def measure(name: str, pid: int, url: str, seconds: float, ideal: float) -> None:
    """Over `seconds` after the warm-up, as the server counts. Then the process is killed."""
    process, memory_mb = psutil.Process(pid), []
    with httpx.Client(trust_env=False) as client:
        idle = client.get(url).json()
        while client.get(url).json() == idle:
            if process.status() == psutil.STATUS_ZOMBIE:
                sys.exit(f"{name} ended without a request")
            time.sleep(0.1)
        time.sleep(WARM_UP_S)
        before, started = client.get(url).json(), time.monotonic()
        cpu_s = sum(process.cpu_times()[:2])
        for _ in range(6):
            time.sleep(seconds / 6)
            memory_mb.append(process.memory_info().rss // 2**20)
        requests = client.get(url).json() - before
    rate = requests / (time.monotonic() - started)
    cpu_ms = 1000 * (sum(process.cpu_times()[:2]) - cpu_s) / requests
    process.kill()
    print(
        f"{name}: {rate:.1f} requests/s, {rate / ideal:.1%} of the ideal, "
        f"{cpu_ms:.1f} ms of CPU each; memory in MB at each sixth: {memory_mb}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=180)
    parser.add_argument("--concurrency", type=int, default=32)
    parser.add_argument("--latency-s", type=float, default=0.5)
    options = parser.parse_args()
    ideal = options.concurrency / options.latency_s
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.Process(target=serve, args=(options.latency_s, theirs), daemon=True)
    server.start()
    url = f"http://127.0.0.1:{ours.recv()}/v1"

    peer = multiprocessing.Process(target=bare_httpx, args=(url, options.concurrency))
    peer.start()
    measure("bare httpx", peer.pid, url, min(options.seconds, 15), ideal)
    time.sleep(2 * options.latency_s)  # until its last requests are counted

    requests = ideal * (WARM_UP_S + options.seconds)
    questions = round(requests / LEAST_REQUESTS_PER_QUESTION) + 4 * options.concurrency
    with TemporaryDirectory() as folder:
        command = run_command(url, options.concurrency, questions, folder)
        with subprocess.Popen(command) as run:
            measure("Tame3D", run.pid, url, options.seconds, ideal)


if __name__ == "__main__":
    main()

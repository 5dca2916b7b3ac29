"""A chat server on loopback, whose replies depend only on the request and on a test's script."""

import base64
import hashlib
import io
import json
import math
import random
import re
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from PIL import Image, ImageColor

COUNT_CHAIRS = [
    {"op": "detect", "id": "chairs", "labels": ["chair"]},
    {"op": "count", "id": "number", "source": "chairs"},
]
PLAN = {"global_program": COUNT_CHAIRS, "candidates": ["one", "two", "three"]}


@dataclass
class Seen:
    body: dict
    authorization: str | None
    number: int
    path: str = ""
    headers: object = None

    @property
    def schema(self):
        return self.body["response_format"]["json_schema"]["schema"]

    @property
    def kind(self):
        return self.body["response_format"]["json_schema"]["name"]

    @property
    def parts(self):
        content = self.body["messages"][-1]["content"]
        return content if isinstance(content, list) else [{"type": "text", "text": content}]

    @property
    def system(self):
        return self.body["messages"][0]["content"]

    @property
    def text(self):
        return "\n".join(part["text"] for part in self.parts if part["type"] == "text")

    @property
    def image_urls(self):
        return [part["image_url"]["url"] for part in self.parts if part["type"] == "image_url"]

    @property
    def images(self):
        encoded = (url.partition(",")[2] for url in self.image_urls)
        return [Image.open(io.BytesIO(base64.b64decode(text))) for text in encoded]

    @property
    def tokens(self):
        return (len(self.system) + len(self.text)) // 3 + 100 * len(self.image_urls)

    @property
    def identity(self):
        return hashlib.sha256(json.dumps(self.body).encode()).hexdigest()


@dataclass
class Raw:
    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


DROP = Raw(0)  # close the connection without a word
HANG = Raw(1)  # say nothing until the server closes
TRICKLE = Raw(2)  # send blanks for ever


def completion(seen, *contents, finish_reason="stop", **changes):
    """With no `contents`, what a well-behaved model would say."""
    contents = contents or [sensible(seen, index) for index in range(seen.body.get("n", 1))]
    texts = [c if isinstance(c, str | None) else json.dumps(c) for c in contents]
    choices = [{"message": {"content": t}, "finish_reason": finish_reason} for t in texts]
    if seen.body.get("logprobs") and isinstance(contents[0], dict) and "choice" in contents[0]:
        choices[0]["logprobs"] = logprobs(contents[0]["choice"], chances(seen))
    return {
        "model": seen.body["model"],
        "choices": choices,
        "usage": {"prompt_tokens": seen.tokens, "completion_tokens": 7 * len(texts)},
        **changes,
    }


def logprobs(letter, chances):
    """Of the reply `{"choice": letter}`, in the shape that servers give."""
    top = [{"token": token, "logprob": math.log(p)} for token, p in chances.items()]
    tokens = ['{"', "choice", '":', ' "', letter, '"}']
    return {
        "content": [
            {"token": t, "logprob": -0.1, "top_logprobs": top if t == letter else []}
            for t in tokens
        ]
    }


def chances(seen):
    """Of each letter: the program's result has 0.8, and all share the rest."""
    letters = seen.schema["properties"]["choice"]["enum"]
    favourite = letter_of(seen, stated(seen, "result", None))
    rest = (0.2 if favourite else 1) / len(letters)
    return {letter: rest + 0.8 * (letter == favourite) for letter in letters}


def stated(seen, name, default):
    line = re.search(rf'^Its {name}: (null|".*")', seen.text, re.MULTILINE)
    return json.loads(line[1]) if line else default


def sensible(seen, index=0):
    rng = random.Random(f"{seen.body.get('seed', 0) + index} {seen.text}")
    match seen.kind:
        case "PlanReply":
            return PLAN
        case "ClaimReply":
            result, frame = stated(seen, "result", None), stated(seen, "frame", "observer")
            return {"cited": [], "frame": frame, "program_result": result, "statement": result}
        case "ReviewReply":
            return {"supported": True}
        case "VoteReply":
            favourite = letter_of(seen, stated(seen, "result", None))
            letters = seen.schema["properties"]["choice"]["enum"]
            return {
                "choice": favourite if favourite and rng.random() < 0.8 else rng.choice(letters)
            }
        case "AnswerReply":
            return {"answer": rng.choice(["two", "2", "left"])}
        case "BareAnswerReply":
            return {"answer": "two" if rng.random() < 0.8 else "three"}
        case "_Word":
            return {"word": str(rng.random())}
        case _:
            return dict(zip(seen.schema["properties"], map(_color, seen.images), strict=False))


def letter_of(seen, label):
    spellings = {label, {"1": "one", "2": "two", "3": "three"}.get(label)} - {None}
    listed = "|".join(re.escape(json.dumps(each)) for each in spellings)
    line = re.search(rf"^([A-Z])\. (?:{listed})$", seen.text, re.MULTILINE)
    return line and line[1]


def _color(image):
    return next(
        c for c in ("red", "green", "blue") if ImageColor.getrgb(c) == image.getpixel((0, 0))
    )


class ScriptedServer(ThreadingHTTPServer):
    """`script(seen)` gives a completion, a `Raw`, or None for the well-behaved reply."""

    request_queue_size = 128

    def __init__(self, script=lambda seen: None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script = script
        self.seen = []
        self.answered = []
        self.connections = []
        self.lock = threading.Lock()
        self.closed = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def of(self, kind):
        return [seen for seen in self.seen if seen.kind == kind]

    def close(self):
        self.closed.set()
        self.shutdown()
        self.server_close()
        for connection in self.connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def handle_error(self, request, client_address):
        """Clients are killed and time out on purpose."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            seen = Seen(
                body, self.headers["Authorization"], len(server.seen), self.path, self.headers
            )
            server.seen.append(seen)
            server.connections.append(self.connection)
        reply = server.script(seen) or completion(seen)
        if reply is HANG:
            server.closed.wait()
        if reply is TRICKLE:
            self.send_response(200)
            self.end_headers()
            while not server.closed.wait(0.02):
                self.wfile.write(b" ")
        if reply in (DROP, HANG, TRICKLE):
            self.close_connection = True
            return
        if not isinstance(reply, Raw):
            server.answered.append(seen)
            reply = Raw(200, reply)
        content = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(content), **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass

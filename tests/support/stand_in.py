"""A chat-completions server on loopback that answers, or goes wrong, as a test tells it to."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from srllm.models.server import GREETING

#: Never answer.
HANG = object()


@dataclass
class Response:
    body: str
    status: int = 200
    headers: dict = field(default_factory=dict)
    #: The seconds between one byte of the body and the next.
    drip: float = 0


@dataclass
class Call:
    body: dict
    headers: dict
    time: float

    @property
    def text(self):
        return self.body["messages"][-1]["content"]


def completion(content, finish="stop"):
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": finish}
    return Response(json.dumps({"choices": [choice], "usage": {"prompt_tokens": 7, "completion_tokens": 2}}))


def in_turn(*answers):
    """Give these answers in order, and the last one from then on."""
    remaining = list(answers)
    return lambda call: remaining.pop(0) if len(remaining) > 1 else remaining[0]


def refusing(call):
    """Refuse every real request, and answer only the trivial one that asks whether the server works."""
    return "Yes." if call.body["max_tokens"] == 16 else Response('{"error": {"message": "refused"}}', 400)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        call = Call(body, {name.lower(): value for name, value in self.headers.items()}, time.monotonic())
        is_greeting = body["messages"] == GREETING.messages
        (self.server.greetings if is_greeting else self.server.calls).append(call)
        answer = (self.server.greet if is_greeting else self.server.answer)(call)
        if answer is HANG:
            self.server.closing.wait()
            return
        response = completion(answer) if isinstance(answer, str) else answer
        content = response.body.encode()
        with suppress(ConnectionError):
            self.send_response(response.status)
            usual = {"Content-Type": "application/json", "Content-Length": len(content)}
            for name, value in (usual | response.headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            for piece in [bytes([byte]) for byte in content] if response.drip else [content]:
                self.wfile.write(piece)
                self.server.closing.wait(response.drip)

    def log_message(self, *arguments):
        pass


@contextmanager
def stand_in(answer, greet=lambda call: "Hello."):
    """Serve ``answer(call)``: a text, a :class:`Response` or ``HANG``. The server has ``spec`` and ``calls``.

    The request with which a run first probes its servers goes to ``greet`` and ``greetings``.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.answer, server.calls, server.closing = answer, [], threading.Event()
        server.greet, server.greetings = greet, []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.spec = {"server": server.url, "name": "stand-in"}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()

"""A real HTTP server on loopback, whose answers each test sets."""

import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


@dataclass
class Reply:
    body: bytes | str = b""
    status: int | None = 200
    """None closes the connection without an answer."""
    headers: dict = field(default_factory=dict)


class Seen(NamedTuple):
    method: str
    path: str
    headers: dict
    body: bytes


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        site = self.server.site
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.seen = Seen(
            self.command, self.path, {k.lower(): v for k, v in self.headers.items()}, body
        )
        site.requests.append(self.seen)
        reply = site.routes.get(self.path, site.fallback)
        with suppress(OSError):
            if isinstance(reply, list):
                reply = reply.pop(0) if len(reply) > 1 else reply[0]
            if callable(reply):
                reply = reply(self)
            if not isinstance(reply, Reply):
                reply = Reply(status=None) if reply is None else Reply(reply)
            self.send(reply)

    do_HEAD = do_PUT = do_POST = do_DELETE = do_CONNECT = do_GET

    def send(self, reply):
        if reply.status is None:
            self.close_connection = True
            return
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(body), **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        """Clients hang up on purpose in many tests."""


class Site:
    """`site["/a.xml"] = answer`. An answer is text, bytes or a `Reply`; a list of them, given
    in turn; or a function of the handler, which returns one, or None after writing by itself.
    """

    def __init__(self, host="127.0.0.1", tls=None):
        self.routes = {}
        self.fallback = Reply("not found", 404)
        self.requests = []
        self.closing = threading.Event()
        self._server = _Server((host, 0), _Handler)
        self._server.site = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://{host}:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def __setitem__(self, path, answer):
        self.routes[path] = answer

    def __truediv__(self, path):
        return f"{self.url}/{path.lstrip('/')}"

    @property
    def paths(self):
        return [request.path for request in self.requests]

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


def redirect(location, status=301):
    return Reply(status=status, headers={"Location": location})

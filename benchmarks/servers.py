"""nginx on loopback, and in front of the same files a server that answers late."""

import shutil
import socket
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

_CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; error_log error.log;
events {{}}
http {{
  log_format sent '$status $body_bytes_sent $uri';
  access_log access.log sent;
  sendfile on; tcp_nodelay on; keepalive_requests 100000;
  client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
  uwsgi_temp_path tmp; scgi_temp_path tmp;
  types {{ application/xml xml; application/gzip gz; text/plain txt; text/html html; }}
  server {{ listen 127.0.0.1:{port}; root www; }}
}}
"""


@contextmanager
def nginx(folder: Path, port: int) -> Iterator[None]:
    """Serves `folder/www`, and logs to `folder/access.log`."""
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if program is None:
        raise SystemExit("The benchmarks need nginx: apt-get install nginx-light")
    if _is_open(port):
        raise SystemExit(f"Port {port} is taken: give another with --port")
    (folder / "nginx.conf").write_text(_CONFIGURATION.format(port=port))
    (folder / "access.log").unlink(missing_ok=True)
    process = subprocess.Popen([program, "-p", folder, "-e", "error.log", "-c", "nginx.conf"])
    try:
        while not _is_open(port):
            if process.poll() is not None:
                raise SystemExit("nginx did not start")
            time.sleep(0.02)
        yield
    finally:
        process.terminate()
        process.wait()


def _is_open(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def late_server(root: Path, port: int, seconds: float) -> Iterator[None]:
    class Handler(SimpleHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            time.sleep(seconds)
            super().do_GET()

        def log_message(self, *_: object) -> None:
            pass

    ThreadingHTTPServer.request_queue_size = 128
    with ThreadingHTTPServer(("127.0.0.1", port), partial(Handler, directory=str(root))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()

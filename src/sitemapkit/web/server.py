"""`serve`: the web app, on a thread of its own so that it also runs in a notebook."""

import socket
import threading
import time
import webbrowser
from typing import Self

from sitemapkit.errors import SitemapkitError, UsageError, needs_extra

DEFAULT_PORT = 8740


class Server:
    """A running app. `url` opens it, and includes the token if there is one."""

    def __init__(self, host: str, port: int, token: str | None) -> None:
        with needs_extra("web", "The web app"):
            import uvicorn

            from sitemapkit.web.access import Access
            from sitemapkit.web.app import create_app
            from sitemapkit.web.workspace import Workspace

        listener = _listen(host, port)
        bound, self.port = listener.getsockname()[:2]
        try:
            access = Access.for_address(bound, token)
        except UsageError:
            listener.close()
            raise
        self.token = access.token
        shown = socket.gethostname() if bound in ("0.0.0.0", "::") else host
        self.origin = f"http://{f'[{shown}]' if ':' in shown else shown}:{self.port}"
        self.url = self.origin + access.entrance
        self._workspace = Workspace(allow_private=access.token is None)
        config = uvicorn.Config(
            create_app(self._workspace, access),
            log_config=None,
            access_log=False,
            server_header=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=2,
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()
        while not self._server.started:
            if not self._thread.is_alive():
                raise SitemapkitError("The web app did not start")
            time.sleep(0.005)

    def __repr__(self) -> str:
        return f"<Server {self.origin}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def wait(self) -> None:
        """Until `stop` is called or the user interrupts."""
        try:
            while self._thread.is_alive():
                time.sleep(0.2)
        except KeyboardInterrupt:
            self.stop()

    def stop(self) -> None:
        """End every check and remove what was kept of it."""
        self._server.should_exit = True
        self._workspace.close()
        self._thread.join()


def serve(
    *,
    host: str = "127.0.0.1",
    port: int = DEFAULT_PORT,
    token: str | None = None,
    open_browser: bool = True,
    block: bool = True,
) -> Server:
    """Run the web app until it is interrupted or, with `block=False`, until its `stop`.

    Port 0 picks a free one. Beyond loopback a token is needed, and is made if none is given.
    """
    server = Server(host, port, token)
    if open_browser:
        # A text browser would not return until it is quit.
        threading.Thread(target=webbrowser.open, args=(server.url,), daemon=True).start()
    if block:
        server.wait()
    return server


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError, TypeError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise UsageError(
            f"Cannot listen on {host}, port {port}: {reason}. See --host and --port."
        ) from error
    # Connections inherit it. Without it, a small answer waits for a delayed acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener

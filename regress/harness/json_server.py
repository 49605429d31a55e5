"""An HTTP server in a thread of the tests' own process."""

import contextlib
import json
import ssl
import threading
from abc import ABC, abstractmethod
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from harness.server import HOST, free_port


class JsonServer(ABC):
    """Runs inside a `with` block, where stop and start keep its port."""

    content_type = "application/json"

    def __init__(self, tls: ssl.SSLContext | None = None) -> None:
        self._port = free_port()
        self.tls = tls
        self.url = f"{'https' if tls else 'http'}://{HOST}:{self._port}"

    @abstractmethod
    def respond(
        self, method: str, target: str, headers: Message, body: bytes
    ) -> tuple[int, object]:
        """The status, and what to send as JSON."""

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        self._http = _HttpServer(self._port, self)
        threading.Thread(target=self._http.serve_forever, args=[0.05], daemon=True).start()

    def stop(self) -> None:
        self._http.shutdown()
        self._http.server_close()


class _HttpServer(ThreadingHTTPServer):
    def __init__(self, port: int, owner: JsonServer) -> None:
        super().__init__((HOST, port), _Handler)
        self.owner = owner

    def finish_request(self, request: Any, client_address: Any) -> None:
        if not self.owner.tls:
            super().finish_request(request, client_address)
            return
        try:
            with self.owner.tls.wrap_socket(request.dup(), server_side=True) as secured:
                super().finish_request(secured, client_address)
        except OSError:
            # Closing with a request unread would reset the connection, and lose the TLS alert.
            with contextlib.suppress(OSError):
                while request.recv(4096):
                    pass


class _Handler(BaseHTTPRequestHandler):
    server: _HttpServer
    # Answers "Expect: 100-continue", for which libcurl would otherwise wait a second.
    protocol_version = "HTTP/1.1"

    def do_GET(self) -> None:
        request = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, body = self.server.owner.respond(self.command, self.path, self.headers, request)
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", self.server.owner.content_type)
        self.send_header("Content-Length", str(len(data)))
        # An open connection would go on answering after stop().
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(data)

    def do_POST(self) -> None:
        self.do_GET()

    def log_message(self, format: str, *args: Any) -> None:
        """Keep requests out of the tests' output."""

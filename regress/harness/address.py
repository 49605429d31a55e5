"""A port that leads to one server and later to another, as a name or a floating IP does."""

import contextlib
import socket
import threading
from collections.abc import Callable
from typing import Self

from harness.server import HOST, Server, free_port


class Address:
    def __init__(self, server: Server) -> None:
        self.port = free_port()
        self._server = server
        self._sockets: list[socket.socket] = []
        self._cut: tuple[bytes, int] | None = None

    def __enter__(self) -> Self:
        self._listener = socket.create_server((HOST, self.port))
        _in_background(self._accept)
        return self

    def __exit__(self, *_: object) -> None:
        _end(self._listener, *self._sockets)
        self._listener.close()

    def lead_to(self, server: Server) -> None:
        """Ends all connections."""
        self._server = server
        _end(*self._sockets)

    def cut_after(self, mark: bytes, more: int) -> None:
        """Ends the next connection on which the server sends `mark`, so many bytes later."""
        self._cut = mark, more

    def _accept(self) -> None:
        while True:
            _in_background(self._serve, self._listener.accept()[0])

    def _serve(self, client: socket.socket) -> None:
        with client, socket.create_connection((HOST, self._server.port)) as server:
            self._sockets += [client, server]
            _in_background(self._copy, client, server)
            self._copy(server, client)

    def _copy(self, source: socket.socket, target: socket.socket) -> None:
        try:
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 18):
                if self._cut and self._cut[0] in data:
                    (mark, more), self._cut = self._cut, None
                    target.sendall(data[: data.index(mark) + len(mark) + more])
                    return
                target.sendall(data)
        finally:
            _end(source, target)


def _in_background(work: Callable[..., None], *arguments: object) -> None:
    def until_closed() -> None:
        with contextlib.suppress(OSError):
            work(*arguments)

    threading.Thread(target=until_closed, daemon=True).start()


def _end(*sockets: socket.socket) -> None:
    for each in sockets:
        with contextlib.suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)

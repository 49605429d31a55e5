"""A TCP proxy on the loopback interface, which can be cut, fall silent or lead elsewhere."""

import contextlib
import socket
import struct
import threading
from collections.abc import Iterator
from typing import Self

from harness.server import HOST

_RESET_ON_CLOSE = struct.pack("ii", 1, 0)
_TENTH_OF_A_SECOND = struct.pack("ll", 0, 100_000)


class Proxy:
    def __init__(self, port: int, server_port: int) -> None:
        self.port = port
        self.bytes_from_server = 0
        self._server_port = server_port
        self._connections: set[_Connection] = set()
        self._cut: tuple[bytes, int] | None = None
        self._passes = threading.Event()
        self._passes.set()

    def __enter__(self) -> Self:
        self._listener = socket.create_server((HOST, self.port))
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.reset()

    def reset(self) -> bool:
        """Returns whether there was a connection."""
        connections = self._connections.copy()
        for connection in connections:
            connection.end(abruptly=True)
        return bool(connections)

    def lead_to(self, server_port: int) -> None:
        """As a name or a floating IP does after a failover."""
        self._server_port = server_port
        self.reset()

    def cut_after(self, mark: bytes, more: int) -> None:
        """Closes the next connection that carries `mark`, so many bytes after it."""
        self._cut = mark, more

    @contextlib.contextmanager
    def silent(self) -> Iterator[None]:
        """Nothing gets through meanwhile, not even a close. What was held up arrives afterwards."""
        self._passes.clear()
        try:
            yield
        finally:
            self._passes.set()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with client, socket.socket() as server:
            self._passes.wait()
            if server.connect_ex((HOST, self._server_port)):
                return
            connection = _Connection(client, server)
            self._connections.add(connection)
            requests = threading.Thread(target=self._copy, args=[connection, client], daemon=True)
            requests.start()
            self._copy(connection, server)
            requests.join()
            self._connections.remove(connection)

    def _copy(self, connection: "_Connection", source: socket.socket) -> None:
        is_reply = source is connection.server
        target = connection.client if is_reply else connection.server
        buffer = memoryview(bytearray(1 << 18))
        was_reset = True
        with contextlib.suppress(OSError):
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            target.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, _TENTH_OF_A_SECOND)
            while connection.is_open and (size := source.recv_into(buffer)):
                self._passes.wait()
                if self._cut and (at := bytes(buffer[:size]).find(self._cut[0])) >= 0:
                    (mark, more), self._cut = self._cut, None
                    connection.send(target, buffer[: min(size, at + len(mark) + more)])
                    break
                connection.send(target, buffer[:size])
                self.bytes_from_server += size * is_reply
        was_reset = False
        self._passes.wait()
        connection.end(abruptly=was_reset)


class _Connection:
    def __init__(self, client: socket.socket, server: socket.socket) -> None:
        self.client = client
        self.server = server
        self.is_open = True

    def send(self, target: socket.socket, data: memoryview) -> None:
        """Gives up once the connection is ended, since the peer may be frozen."""
        while data and self.is_open:
            with contextlib.suppress(BlockingIOError):
                data = data[target.send(data) :]

    def end(self, *, abruptly: bool) -> None:
        """Wakes the threads that copy, which then close both sides."""
        self.is_open = False
        for side in (self.client, self.server):
            with contextlib.suppress(OSError):
                if abruptly:
                    side.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _RESET_ON_CLOSE)
                side.shutdown(socket.SHUT_RD)

"""A connector as production would run it: two instances, each restarted whenever it exits."""

import contextlib
import itertools
import json
import re
import signal
import threading
from collections.abc import Iterator
from pathlib import Path

from chaos.background import Background
from chaos.outputs import Output
from chaos.workload import Database
from harness.paths import built
from harness.process import Process
from harness.properties import Properties, as_strings
from harness.proxy import Proxy
from harness.server import free_port

SILENCE_SECONDS = 5
STREAMING = "streaming from"
RECONNECTING = "Reconnecting in"

_CONFIG: Properties = {
    "snapshot.mode": "initial",
    "snapshot.max.threads": 2,
    "offset.flush.interval.ms": 100,
    "source.silence.timeout.ms": SILENCE_SECONDS * 1000,
    "retriable.restart.connector.wait.ms": 500,
}
# No instance outlives the run, and a write past RLIMIT_FSIZE fails as on a full disk.
_WRAPPER = ["setpriv", "--pdeathsig=SIGKILL", "env", "--ignore-signal=XFSZ"]
_STATES = re.compile(f"{STREAMING}|{RECONNECTING}|standing by")
_STATUS_AFTER = {signal.SIGKILL: {-signal.SIGKILL}, signal.SIGTERM: {0, -signal.SIGTERM}}


class Instance:
    """It reaches the database through a proxy of its own."""

    def __init__(self, command: list[str], stem: Path, proxy: Proxy) -> None:
        self.proxy = proxy
        self._command = [*_WRAPPER, *command, "--set", f"database.port={proxy.port}"]
        self._logs = (Path(f"{stem}-{number:03}.log") for number in itertools.count())
        self._lock = threading.Lock()
        self._is_retired = False
        self.processes: list[Process] = []
        self._launch()

    @property
    def process(self) -> Process:
        return self.processes[-1]

    @property
    def is_active(self) -> bool:
        process = self.process
        return process.running and _STATES.findall(process.stderr)[-1:] == [STREAMING]

    def end(self, how: signal.Signals) -> bool:
        """Returns whether it was running."""
        with self._lock:
            self._allowed_statuses |= _STATUS_AFTER[how]
            return self.process.send(how)

    def supervise(self) -> None:
        with self._lock:
            if (status := self.process.status) is None:
                return
            if status not in self._allowed_statuses:
                raise ChildProcessError(self.process.report(f"exited with status {status}"))
            if not self._is_retired:
                self._launch()

    def retire(self, how: signal.Signals) -> None:
        with self._lock:
            self._is_retired = True
        self.end(how)
        self.process.wait()

    def catch_up(self) -> None:
        Process([*self._command, "--until-caught-up"], next(self._logs)).succeed()

    def _launch(self) -> None:
        # A start fails with 1 while a server is away.
        self._allowed_statuses = {1}
        self.processes.append(Process(self._command, next(self._logs)))


class Connector:
    def __init__(self, name: str, output: Output, instances: list[Instance]) -> None:
        self.name = name
        self.output = output
        self.instances = instances

    def active(self) -> Instance | None:
        """None also while one that was replaced has yet to notice."""
        active = [instance for instance in self.instances if instance.is_active]
        return active[0] if len(active) == 1 else None

    def standby_of(self, instance: Instance) -> Instance:
        return next(other for other in self.instances if other is not instance)

    def count_in_logs(self, text: str) -> int:
        return sum(p.stderr.count(text) for i in self.instances for p in i.processes)

    def stop(self) -> None:
        """In order, so that all that it has read is in the destination."""
        for instance in sorted(self.instances, key=lambda instance: instance.is_active):
            instance.retire(signal.SIGTERM)
            instance.supervise()
        self.instances[0].catch_up()


@contextlib.contextmanager
def running_connector(
    name: str, database: Database, output: Output, broker: str, logs: Path, background: Background
) -> Iterator[Connector]:
    config = logs / f"{name}.json"
    settings = {**database.connector_config(name), **_CONFIG, **output.config(broker)}
    config.write_text(json.dumps(as_strings(settings), indent=2))
    command = [str(built(database.program)), "run", str(config), *output.arguments]
    instances: list[Instance] = []

    def supervise() -> None:
        while True:
            background.pause(0.25)
            for instance in instances:
                instance.supervise()

    with contextlib.ExitStack() as stack:
        for letter in "ab":
            proxy = stack.enter_context(Proxy(free_port(), database.port))
            instances.append(Instance(command, logs / f"{name}-{letter}", proxy))
            stack.callback(instances[-1].retire, signal.SIGKILL)
        background.start(supervise)
        yield Connector(name, output, instances)

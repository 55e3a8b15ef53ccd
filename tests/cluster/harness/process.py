"""Starts and signals processes, waits for conditions, and finds crashes in logs."""

import contextlib
import glob
import os
import random
import re
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[3]
TOOLS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "henge"  # as in tests/tools.sh

# Sanitizers, GLib's assertions, and `henge up` telling of a child that died of anything but a test's signal.
CRASH = re.compile(
    r"Sanitizer|runtime error:|-CRITICAL \*\*|-ERROR \*\*|^ERROR:|[Aa]ssertion.*failed"
    r"|node=up .* signal=(?!9$|15$)\d+$|a child ended badly.* status=",
    re.MULTILINE,
)


def patience(seconds):
    """Stretches a timeout that only guards against a hang, for a build that is many times slower."""
    return seconds * int(os.environ.get("TEST_SLOWDOWN", "1")) if seconds >= 30 else seconds


def wait_until(condition, what="a condition", timeout=30, pause=0.002):
    """Returns the first true value of `condition()`. A refused or broken connection counts as false."""
    start, last, timeout = time.monotonic(), None, patience(timeout)
    while True:
        try:
            last = condition()
            if last:
                return last
        except ConnectionError as error:
            last = error
        waited = time.monotonic() - start
        if waited > timeout:
            raise AssertionError(f"waited {timeout} s for {what}; last saw {last!r}")
        time.sleep(pause + min(waited / 20, 0.2))


def wait_for_value(read, expected, timeout=30):
    """Waits until `read()` gives `expected` once; asking again could meet the traces of the asking."""
    seen = []

    def arrived():
        seen[:] = [read()]
        return seen == [expected]

    try:
        wait_until(arrived, repr(expected), timeout)
    except AssertionError as failure:
        failure.add_note(f"The last value was {seen}")
        raise


_ports_handed_out = set()


def free_port():
    """A port below the kernel's ephemeral range, so no connection takes it while its server restarts.
    Each of pytest's workers has ports of its own."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:])
    while True:
        port = random.SystemRandom().randrange(10000 + worker, 32000, 8)
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", port))
            if port not in _ports_handed_out:
                _ports_handed_out.add(port)
                return port


def find_files(folder, pattern):
    """Sorted. Unlike Path.glob, it does not fail if a folder is deleted meanwhile."""
    names = glob.glob(pattern, root_dir=folder, recursive=True, include_hidden=True)
    return sorted(folder / name for name in names)


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] not in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return False


def environment(extra=None):
    """The caller's variables, without those that would configure Henge or point it at a real S3."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("HENGE_", "AWS_"))}
    return kept | {"UBSAN_OPTIONS": "print_stacktrace=1"} | (extra or {})


def flags(settings):
    """{"allow_local": [a, b], "replicas": 1} as --allow-local=a --allow-local=b --replicas=1."""
    return [
        f"--{name.replace('_', '-')}={value}"
        for name, values in settings.items()
        for value in (values if isinstance(values, list) else [values])
        if value is not None
    ]


def crashes_in(paths):
    """An excerpt from each log that tells of a crash."""
    found = []
    for path in paths:
        text = path.read_text(errors="replace")
        if match := CRASH.search(text):
            found.append(f"{path}:\n{text[max(match.start() - 500, 0) : match.start() + 5000]}")
    return found


class Build:
    """A folder made by `cmake -B`."""

    def __init__(self, folder):
        self.folder = Path(folder).resolve()

    @property
    def sanitizers(self):
        """Such as "address,undefined", or empty."""
        return re.search(r"HENGE_SANITIZE:\w+=(.*)", (self.folder / "CMakeCache.txt").read_text())[1]

    def program(self, name):
        return self.folder / ("probes" if name.startswith("probe_") else "bin") / name

    def run(self, name, *arguments, env=None, **options):
        """Runs a program to its end, and fails if it crashed."""
        command = [self.program(name), *map(str, arguments)]
        options = {"capture_output": True, "text": True, "timeout": patience(120)} | options
        result = subprocess.run(command, env=environment(env), **options)
        assert result.returncode >= 0 and not CRASH.search(str(result.stderr)), result.stderr
        return result


DIES_WITH_PARENT = ["setpriv", "--pdeathsig", "KILL"]

# The kernel kills a child when the thread that started it ends, so one lasting thread starts them all.
_spawner = ThreadPoolExecutor(1)


class Process:
    """A command that can be killed, paused and started again, with all of its output in one log."""

    def __init__(self, command, log_path, env=None):
        self.command, self.log_path, self.env = [str(part) for part in command], Path(log_path), env
        self.popen = None
        self._bad_ends = []

    @property
    def pid(self):
        return self.popen.pid

    @property
    def running(self):
        return self.popen is not None and self.popen.poll() is None

    def spawn(self):
        """Starts it without waiting for anything. It dies with this process."""
        assert not self.running
        self.log_path.parent.mkdir(parents=True, exist_ok=True)
        with self.log_path.open("ab") as log:
            self._log_start = log.tell()
            self.popen = _spawner.submit(
                subprocess.Popen,
                [*DIES_WITH_PARENT, *self.command],
                cwd=self.log_path.parent,
                env=environment(self.env),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            ).result()

    def wait_for(self, condition, what, timeout=30):
        """Like wait_until, but fails at once, with the log, if the process ends."""

        def check():
            assert self.running, (
                f"{self.command[0]} ended with {self.popen.returncode}:\n{self.log()[-3000:]}"
            )
            return condition()

        try:
            return wait_until(check, what, timeout)
        except AssertionError as error:
            error.add_note(self.log()[-3000:])
            raise

    def wait_for_line(self, pattern):
        """The first match of `pattern` in what its latest run has logged."""
        return self.wait_for(lambda: re.search(pattern, self.log(self._log_start)), repr(pattern))

    def log(self, start=0):
        return self.log_path.read_bytes()[start:].decode(errors="replace")

    def pause(self):
        self.popen.send_signal(signal.SIGSTOP)

    def resume(self):
        self.popen.send_signal(signal.SIGCONT)

    def kill(self):
        self.popen.kill()
        return self.wait()

    def stop(self):
        """Sends SIGTERM and returns the exit status."""
        self.ask_to_stop()
        return self.wait()

    def ask_to_stop(self):
        # In this order: a late SIGCONT can cancel the stop by which LeakSanitizer attaches at exit, for ever.
        self.resume()
        self.popen.terminate()

    def wait(self, timeout=60):
        try:
            status = self.popen.wait(patience(timeout))
        except subprocess.TimeoutExpired:
            self.popen.kill()
            status = self.popen.wait()
            self._bad_ends.append(f"{self.command[0]} did not end within {timeout} s")
        if status < 0 and -status not in (signal.SIGKILL, signal.SIGTERM):
            self._bad_ends.append(f"{self.command[0]} died of signal {-status}:\n{self.log()[-3000:]}")
        return status

    def crashes(self):
        return self._bad_ends + crashes_in([self.log_path])

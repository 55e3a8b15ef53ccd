"""A cluster run by `henge up`."""

import contextlib
import os
import signal
from pathlib import Path

from harness.api import Api
from harness.process import Process, crashes_in, flags, free_port, is_alive, wait_until


class Cluster(Api):
    """As an Api it is the broker. Children go by their names: "redis", "overlord", "historical-1", ..."""

    def __init__(self, build, folder, env=None, **settings):
        super().__init__()
        self.dir = Path(folder) / "cluster"
        command = [build.program("henge"), "up", *flags({"dir": self.dir, "port": free_port()} | settings)]
        self.process = Process(command, Path(folder) / "up.log", env)

    def start(self):
        """Also after `stop` or `kill_all`, on the same folder."""
        self.process.spawn()
        self.url = self.process.wait_for_line(r"ready at (\S+)\n")[1]
        return self

    def stop(self):
        return self.process.stop()

    def names(self):
        return sorted(path.stem for path in (self.dir / "run").glob("*.pid"))

    def pid(self, name):
        """None while it is not running."""
        with contextlib.suppress(FileNotFoundError):
            return int((self.dir / "run" / f"{name}.pid").read_text())
        return None

    def node(self, name):
        """Its Api, once it listens. Only the broker keeps its port across restarts."""

        def url():
            with contextlib.suppress(FileNotFoundError):
                return (self.dir / "run" / f"{name}.url").read_text().strip()

        return Api(wait_until(url, f"the URL of {name}"))

    def log(self, name):
        return (self.dir / "logs" / f"{name}.log").read_text(errors="replace")

    def pause(self, name):
        os.kill(self.pid(name), signal.SIGSTOP)

    def resume(self, name):
        os.kill(self.pid(name), signal.SIGCONT)

    def kill(self, name):
        """Sends SIGKILL and returns once `henge up` has started the next one. For a node that stays down,
        use Nodes."""
        old = self.pid(name)
        os.kill(old, signal.SIGKILL)
        wait_until(lambda: self.pid(name) not in (None, old), f"the restart of {name}")

    def wait_until_ready(self):
        for name in self.names():
            if name != "redis":
                wait_until(lambda name=name: self.node(name).is_ready(), f"{name} to be ready")

    def kill_all(self):
        """Sends SIGKILL to every process."""
        pids = [pid for name in self.names() if (pid := self.pid(name))]
        self.process.pause()
        for pid in pids:
            os.kill(pid, signal.SIGKILL)
        self.process.kill()
        wait_until(lambda: not any(map(is_alive, pids)), "the children's death")

    def crashes(self):
        return self.process.crashes() + crashes_in(self.dir.glob("logs/*.log"))

    def close(self):
        if self.process.popen:
            self.stop()
        return self.crashes()

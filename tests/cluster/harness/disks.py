"""Small file systems that a test can fill. They exist only in a mount namespace, which ends with the test."""

import errno
import os
import subprocess
from pathlib import Path

from harness.process import DIES_WITH_PARENT, Process

UNSHARE = ["unshare", "--map-root-user", "--mount"]


def can_mount():
    return subprocess.run([*UNSHARE, "true"], capture_output=True).returncode == 0


class Disks:
    """A process sees them if its command starts with `prefix`."""

    def __init__(self, _build, folder):
        holding = [*UNSHARE, *DIES_WITH_PARENT, "sh", "-c", "echo entered && exec sleep infinity"]
        self._holder = Process(holding, Path(folder) / "namespace.log")
        self._holder.spawn()
        self._holder.wait_for_line("entered")
        entering = ["nsenter", f"--target={self._holder.pid}", "--user", "--mount", "--preserve-credentials"]
        self.prefix = [*entering, *DIES_WITH_PARENT]

    def mount(self, folder, size="64m"):
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(
            [*self.prefix, "mount", "-t", "tmpfs", "-o", f"size={size}", "small", folder], check=True
        )
        return Disk(Path(f"/proc/{self._holder.pid}/root{folder}"))

    def close(self):
        self._holder.kill()
        return []


class Disk:
    def __init__(self, path):
        self.path = path  # as the test sees it

    def fill(self, leave_bytes=0):
        with (self.path / "ballast").open("ab", buffering=0) as ballast:
            try:
                while True:
                    ballast.write(bytes(1 << 20))
            except OSError as error:
                assert error.errno == errno.ENOSPC
            ballast.truncate(ballast.tell() - leave_bytes)

    def free(self):
        (self.path / "ballast").unlink()

    def free_bytes(self):
        facts = os.statvfs(self.path)
        return facts.f_bavail * facts.f_frsize

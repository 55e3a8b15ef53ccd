"""The two kinds of cluster that faults are injected into, and the faults that each can suffer.

A fault is a generator: it does the harm, yields, and then repairs what an operator would.
"""

import contextlib
import subprocess
import time

from harness import Nodes
from harness.compose import Compose, docker

SIZES = {"coordinator": 2, "overlord": 2, "historical": 3, "broker": 2}
# Short enough for segments to be collected, checkpoints to be written, and stops to end, within a run.
SETTINGS = {
    "segment_retention": "5s",
    "stop_grace": "2s",
    "segment_wait": "3s",
    "compaction_rest": "3s",
    "checkpoint_every": "20",
}


def damage_script(folder, chance):
    """Damages three of the segment files below `folder`. Each may be dropped meanwhile."""
    harms = [
        'printf "XXXXXXXX" | dd of="$file" bs=1 seek=$(($(stat -c %s "$file") * {share} / 100))'
        " conv=notrunc,nocreat",
        'truncate --no-create -s $(($(stat -c %s "$file") * {share} / 100)) "$file"',
        'rm "$file"',
    ]
    harm = chance.choices(harms, [4, 1, 1])[0].format(share=chance.randrange(98))
    newest = f"find '{folder}' -name '*.segment' | sort -V | tail -n {chance.randint(3, 30)} | head -n 3"
    return f'{newest} | while read -r file; do chmod u+w "$file"; {harm}; done 2>/dev/null; true'


class Stage:
    """`targets` has a list for each role, and `faults` the (fault, role) pairs that are possible."""

    def __init__(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        self._journal = folder / "faults.log"

    def note(self, text):
        with self._journal.open("a") as journal:
            print(time.strftime("%T", time.gmtime()) + f"{time.time() % 1:.3f}"[1:], text, file=journal)

    def may_overlap(self, fault, other):
        return True


class Processes(Stage):
    """On loopback. `programs` maps a role to a stand-in. Unless `own_s3`, the S3 server is only paused."""

    def __init__(self, build, folder, s3=None, own_s3=False, programs=None):
        super().__init__(folder)
        storage = {"deep_storage": s3.new_location(), "env": s3.variables} if s3 else {}
        self.nodes = Nodes(build, folder, **storage)
        self.nodes.env |= {f"HENGE_{name.upper()}": value for name, value in SETTINGS.items()}
        self.targets = {
            role: [self.nodes.start(role, program=(programs or {}).get(role)) for _ in range(count)]
            for role, count in SIZES.items()
        } | {"redis": [self.nodes.redis], "seaweedfs": [s3]}
        roles = [*SIZES, "redis", *(["seaweedfs"] if own_s3 else [])]
        self.faults = [(fault, role) for fault in (self.kill, self.pause, self.restart) for role in roles]
        self.faults += [
            (self.corrupt_cache, "historical"),
            *([(self.pause, "seaweedfs")] if s3 and not own_s3 else []),
        ]

    def brokers(self):
        return self.targets["broker"]

    def overlords(self):
        return self.targets["overlord"]

    def name_of(self, target):
        return target.log_path.stem

    def _start(self, target):
        target.start(ready=False) if target in self.nodes.all else target.start()

    def kill(self, target, _):
        assert target.running, f"{self.name_of(target)} ended by itself:\n{target.log()[-3000:]}"
        target.kill()
        yield
        self._start(target)

    def restart(self, target, _):
        assert target.running, f"{self.name_of(target)} ended by itself:\n{target.log()[-3000:]}"
        target.stop()
        yield
        self._start(target)

    def pause(self, target, _):
        target.pause()
        yield
        target.resume()

    def corrupt_cache(self, target, chance):
        subprocess.run(["bash", "-c", damage_script(target.dir, chance)], check=True)
        yield

    def close(self):
        return self.nodes.close()


class Containers(Stage):
    """From the shipped compose file, with the historicals' caches on one small disk."""

    def __init__(self, image, folder):
        super().__init__(folder)
        disk = {"type": "tmpfs", "device": "tmpfs", "o": "size=96m,uid=1000"}
        self.compose = Compose(
            "2", image, folder, {"volumes": {"historical": {"driver_opts": disk}}}, **SETTINGS
        )
        with contextlib.ExitStack() as unless_up:
            unless_up.callback(self.compose.close)
            self.compose.up(**SIZES)
            unless_up.pop_all()
        self.targets = {role: self.compose.containers(role) for role in (*SIZES, "redis", "seaweedfs")}
        self._apis = {each: each.api() for each in self.targets["broker"] + self.targets["overlord"]}
        self._names = {each: each.inspect()["Name"][1:] for found in self.targets.values() for each in found}
        kinds = (self.kill, self.pause, self.restart, self.cut_off)
        self.faults = [(fault, role) for fault in kinds for role in self.targets]
        self.faults += [(self.corrupt_cache, "historical"), (self.fill_cache_disk, "historical")]

    def brokers(self):
        return [self._apis[each] for each in self.targets["broker"]]

    def overlords(self):
        return [self._apis[each] for each in self.targets["overlord"]]

    def name_of(self, target):
        return self._names[target]

    def may_overlap(self, fault, other):
        """Docker hands out the lowest free address, and a running node must get its own back."""
        frees_address = {self.kill, self.restart, self.cut_off}
        return self.cut_off not in (fault, other) or not {fault, other} <= frees_address

    def _find_port(self, target):
        if target in self._apis:
            self._apis[target].url = target.api().url

    def _down_and_up(self, target, *command):
        facts = target.inspect()  # `docker start` forgets a restart
        undisturbed = facts["State"]["Running"] and not facts["RestartCount"]
        assert undisturbed, f"{facts['Name']} ended by itself:\n{target.log()[-3000:]}"
        docker(*command, target.id)
        docker("wait", target.id)
        yield
        docker("start", target.id)
        self._find_port(target)

    def kill(self, target, _):
        return self._down_and_up(target, "kill")

    def restart(self, target, _):
        return self._down_and_up(target, "stop")

    def pause(self, target, _):
        docker("kill", "--signal=STOP", target.id)  # `docker pause` fails now and then on a busy machine
        yield
        docker("kill", "--signal=CONT", target.id)

    def cut_off(self, target, _):
        network = f"{self.compose.project}_default"
        service = target.inspect()["Config"]["Labels"]["com.docker.compose.service"]
        docker("network", "disconnect", network, target.id)
        yield
        docker("network", "connect", f"--alias={service}", network, target.id)
        self._find_port(target)

    def corrupt_cache(self, target, chance):
        target.shell(damage_script("/data", chance))
        yield

    def fill_cache_disk(self, target, _):
        target.shell("cat /dev/zero >/data/filler 2>/dev/null; test -s /data/filler")
        yield
        target.shell("rm -f /data/filler")

    def close(self):
        return self.compose.close()

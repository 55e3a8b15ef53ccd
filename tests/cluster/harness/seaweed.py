"""A real S3 server: SeaweedFS, on loopback, with keys of its own."""

import json
import os
import secrets
import shutil
from pathlib import Path
from urllib.parse import quote

from harness.api import Api
from harness.process import TOOLS, Process, free_port

SERVERS = ("master", "volume", "filer", "s3")


def find_weed():
    return shutil.which("weed", path=f"{os.environ['PATH']}:{TOOLS / 'seaweedfs/bin'}")


class Seaweed(Process):
    def __init__(self, folder):
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        self.access_key, self.secret_key = secrets.token_hex(8), secrets.token_hex(16) + "+/="
        keys = [{"accessKey": self.access_key, "secretKey": self.secret_key}]
        identity = {"name": "test", "credentials": keys, "actions": ["Admin", "Read", "Write", "List"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        ports = {f"{server}.port{kind}": free_port() for server in SERVERS for kind in ("", ".grpc")}
        options = ports | {
            "dir": folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.raftHashicorp": "true",
            "master.electionTimeout": "500ms",
            "master.heartbeatInterval": "100ms",
            "master.volumeSizeLimitMB": 256,
            "volume.max": 200,
            "volume.minFreeSpace": "100MiB",
            "volume.preStopSeconds": 0,
            "s3": "true",
            "s3.config": folder / "s3.json",
            "s3.port.iceberg": 0,
        }
        command = [find_weed(), "server", *(f"-{name}={value}" for name, value in options.items())]
        super().__init__(command, folder / "weed.log", {"WEED_MASTER_VOLUME_GROWTH_COPY_1": "1"})
        self.endpoint = f"http://127.0.0.1:{ports['s3.port']}"
        self._filer = Api(f"http://127.0.0.1:{ports['filer.port']}")

    def start(self):
        self.spawn()
        return self.wait_until_ready()

    def wait_until_ready(self):
        self.wait_for(lambda: Api(self.endpoint).request("GET", "/healthz").status == 200, "SeaweedFS", 90)
        return self

    @property
    def variables(self):
        """The `env` for a cluster that uses it."""
        return {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ACCESS_KEY_ID": self.access_key,
            "AWS_SECRET_ACCESS_KEY": self.secret_key,
        }

    def new_location(self):
        """An unused s3://BUCKET/PREFIX. The bucket is created by whoever first uses it as deep storage."""
        return f"s3://henge/{secrets.token_hex(6)}"

    # These two go through the filer, so they do not depend on Henge's own S3 client.

    def put(self, bucket, key, data):
        headers = {"Content-Type": "application/octet-stream"}
        reply = self._filer.request("PUT", quote(f"/buckets/{bucket}/{key}"), data, headers)
        assert reply.status == 201, reply

    def get(self, bucket, key):
        """None if it is absent."""
        reply = self._filer.request("GET", quote(f"/buckets/{bucket}/{key}"))
        return reply.body if reply.status == 200 else None

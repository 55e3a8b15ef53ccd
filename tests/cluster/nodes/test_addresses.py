"""How nodes reach each other by name."""

import subprocess
from pathlib import Path

from harness.scenes import Scene, rows_spec, totals


def test_a_historical_is_reached_by_a_name_that_has_only_an_ipv6_address(disks, by_hand, need, tmp_path):
    addresses = Path("/proc/net/if_inet6")
    need(addresses.exists() and " lo" in addresses.read_text(), "IPv6 on loopback")
    for name, text in {"hosts": "::1 six.test\n", "nsswitch.conf": "hosts: files\n"}.items():
        (tmp_path / name).write_text(text)
        subprocess.run([*disks.prefix, "mount", "--bind", tmp_path / name, f"/etc/{name}"], check=True)
    scene = Scene(by_hand(prefix=disks.prefix), historicals=0)
    scene.nodes.add("historical", listen="::1", advertise="six.test").spawn()
    scene.load(rows_spec("t", [(1, 7)]))
    assert totals(scene, "t") == (1, 7)

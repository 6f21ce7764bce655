"""Hosts that are not fit to join. No daemon starts here."""

import pytest

from tests.driving import lab_cluster

pytestmark = pytest.mark.lab


def test_every_problem_of_every_host_is_named_at_once_and_nothing_is_changed(tmp_path):
    with lab_cluster("preflight", tmp_path, hosts=6) as howdah:
        lab = howdah.lab
        lab["node1"].run("systemd-run python3 -m http.server 8088; mkdir /usr/local/hadoop")
        lab["node2"].run("sed -i 's/^ID=.*/ID=arch/' /etc/os-release; hostname node1")
        lab["node3"].run("rm /etc/sudoers.d/*; gpasswd -d ubuntu sudo || true")
        lab["node4"].power_off()
        lab["node5"].add_disk("/mnt/small", 64)
        lab["node6"].run(
            "nft add table ip mine; nft 'add chain ip mine out { type filter hook output priority 0; }';"
            f"nft add rule ip mine out ip daddr {lab['node1'].address} drop"
        )
        hosts = {host.name: {} for host in lab.hosts}
        howdah.edit({**hosts, "node5": {"data_dirs": ["/mnt/small/hadoop"], "memory": "900g"}})
        said = howdah("provision", status=None)
        assert said.returncode in (1, 2)
        for cause in (
            "Port 8088 on node1, which its resourcemanager needs, is in use by python3",
            "node1 has a Hadoop or Spark that Howdah did not install: /usr/local/hadoop",
            "node2 runs arch",
            "node2 calls itself node1",
            "/mnt/small/hadoop on node5 has",
            "The inventory gives node5 921600 MB",
            "node6 cannot reach node1",
            "Nothing was changed",
        ):
            assert cause in said.stderr
        lines = said.stderr.splitlines()
        assert any("node3" in line and "sudo" in line for line in lines)
        assert any(line.startswith("- ") and "node4" in line for line in lines)
        for host in lab.hosts:
            assert not (host.root / "var/lib/howdah").exists()
            assert not (host.root / "etc/howdah").exists()

"""Waits for leaving workers to hand their blocks and containers over. Runs on a master."""

from __future__ import annotations

import time
from typing import Mapping

from howdah.errors import HowdahError
from howdah.onhost.agent import note
from howdah.onhost.clients import namenode
from howdah.onhost.clients.yarn import Yarn

STALLED_SECONDS = 900  # longer than YARN lets jobs linger on a leaving worker


def wait(addresses: Mapping[str, str]) -> int:
    """Given addresses by host name. Returns how many blocks are missing afterwards."""
    yarn, last, since = Yarn(), "", time.monotonic()
    while True:
        report = namenode.active()
        # A dead one has nothing more to give: the others copy its blocks among themselves.
        busy = {
            n.address for n in report.datanodes if n.is_live and n.state != namenode.DECOMMISSIONED
        }
        holding = [name for name, address in addresses.items() if address in busy]
        running = [n for n in yarn.nodes() if n.host in addresses and n.state == "DECOMMISSIONING"]
        if not (holding or running):
            return report.missing_blocks
        doing = [f"{report.blocks_to_move:,} blocks to copy from {', '.join(holding)}"] * bool(
            holding
        )
        doing += [f"jobs still use {node.host}" for node in running]
        if "; ".join(doing) != last:
            last, since = "; ".join(doing), time.monotonic()
        if time.monotonic() > since + STALLED_SECONDS:
            raise HowdahError(
                f"Decommissioning has stood still for {STALLED_SECONDS // 60} minutes: {last}.",
                "A file may be open for writing: `hdfs dfsadmin -listOpenFiles "
                "-blockingDecommission`. Close it and run `provision` again, or put the host back.",
            )
        note(f"decommissioning: {last}")
        time.sleep(0.5)

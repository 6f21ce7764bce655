"""What a NameNode says of itself and its DataNodes, through JMX."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

from howdah.onhost import site
from howdah.onhost.clients import http

DECOMMISSIONED = "Decommissioned"


@dataclass(frozen=True)
class DataNode:
    address: str
    is_live: bool
    state: str
    """In Service, Decommission In Progress or Decommissioned."""
    silent_seconds: int
    used: int
    free: int


@dataclass(frozen=True)
class Report:
    address: str
    state: str
    """active, standby or initializing. The figures of a standby lag behind."""
    safe_mode: str
    """The NameNode's own reason. Empty when it is off."""
    capacity: int
    used: int
    free: int
    missing_blocks: int
    under_replicated: int
    datanodes: list[DataNode]
    blocks_to_move: int
    """What keeps DataNodes from finishing their decommissioning."""


def bean(address: str, name: str, timeout: float = 10) -> dict[str, Any]:
    found = http.get_json(address, f"/jmx?qry=Hadoop:service=NameNode,name={name}", timeout)
    if not found["beans"]:
        raise http.UnavailableError(f"the NameNode at {address} is still starting.")
    return dict(found["beans"][0])


def report(address: str, timeout: float = 10) -> Report:
    state = bean(address, "NameNodeStatus", timeout)["State"]
    info = bean(address, "NameNodeInfo", timeout)
    datanodes = [
        DataNode(
            node["xferaddr"].rpartition(":")[0],
            listing == "LiveNodes",
            node["adminState"],
            node["lastContact"],
            node.get("used", 0),
            node.get("remaining", 0),
        )
        for listing in ("LiveNodes", "DeadNodes")
        for node in json.loads(info[listing]).values()
    ]
    return Report(
        address,
        state,
        " ".join(info["Safemode"].split()),
        info["Total"],
        info["Used"],
        info["Free"],
        info["NumberOfMissingBlocks"],
        bean(address, "FSNamesystemState", timeout)["UnderReplicatedBlocks"],
        datanodes,
        sum(node["underReplicatedBlocks"] for node in json.loads(info["DecomNodes"]).values()),
    )


def active(patience: float = 60) -> Report:
    """The report of whichever NameNode is active."""

    def is_active(address: str) -> bool:
        return bool(bean(address, "NameNodeStatus", 5)["State"] == "active")

    return http.Failover("HDFS", site.current().namenodes, is_active, patience).run(report)

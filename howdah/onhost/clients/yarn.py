"""YARN through the REST APIs of the ResourceManager, the NodeManagers and the history server."""

from __future__ import annotations

import contextlib
import functools
import re
from dataclasses import dataclass
from typing import Any, Iterable, Iterator
from urllib.parse import quote, urlencode

from howdah.onhost import site
from howdah.onhost.clients import http
from howdah.onhost.clients.hdfs import current_user

ACTIVE_STATES = ("NEW", "NEW_SAVING", "SUBMITTED", "ACCEPTED", "RUNNING")
_ALL_NODES = "NEW,RUNNING,UNHEALTHY,DECOMMISSIONING,DECOMMISSIONED,LOST,REBOOTED,SHUTDOWN"


@dataclass(frozen=True)
class Node:
    host: str
    state: str
    """RUNNING, UNHEALTHY, DECOMMISSIONING, DECOMMISSIONED, LOST, SHUTDOWN, ..."""
    health_report: str
    http_address: str
    containers: int
    used_mb: int
    free_mb: int


@dataclass(frozen=True)
class Application:
    id: str
    name: str
    user: str
    queue: str
    kind: str
    """MAPREDUCE or SPARK."""
    state: str
    final_status: str
    """UNDEFINED until it ends; then SUCCEEDED, FAILED or KILLED."""
    percent: float
    diagnostics: str
    started_ms: int
    elapsed_ms: int
    containers: int
    aggregating: bool
    """Whether its logs have yet to reach HDFS."""
    wanted_mb: int = 0
    """The smallest container that it has asked for and not got."""

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE_STATES


@dataclass(frozen=True)
class LogFile:
    container: str
    name: str
    size: int
    address: str
    path: str
    """With `address`, where it is served."""


def _application(fields: dict[str, Any]) -> Application:
    names = ("id", "name", "user", "queue", "applicationType", "state", "finalStatus", "progress")
    names_too = ("diagnostics", "startedTime", "elapsedTime", "runningContainers")
    aggregating = fields.get("logAggregationStatus") in ("NOT_START", "RUNNING")
    asks = _many(fields.get("resourceRequests"))
    wanted = min((ask["capability"]["memory"] for ask in asks if ask["numContainers"]), default=0)
    values: list[Any] = [*(fields[name] for name in names + names_too), aggregating, wanted]
    return Application(*values)


def _many(value: Any) -> list[Any]:
    """Hadoop's JSON gives null for no items, and sometimes a bare item for one."""
    return value if isinstance(value, list) else [value] if value else []


class Yarn:
    """Safe to share between threads. Waits `patience` seconds for an active ResourceManager."""

    def __init__(self, user: str | None = None, *, patience: float = 60) -> None:
        self.user = user or current_user()
        addresses = site.current().resourcemanagers
        self._masters = http.Failover("YARN", addresses, self._is_active, patience)

    def get(self, path: str, **options: str) -> Any:
        """The JSON at /ws/v1/cluster/`path`."""
        target = self._target(f"/ws/v1/cluster/{path}", **options)
        return self._masters.run(lambda address: http.get_json(address, target))

    def metrics(self) -> dict[str, Any]:
        """Apache's clusterMetrics: activeNodes, totalMB, availableMB, appsRunning, ..."""
        return dict(self.get("metrics")["clusterMetrics"])

    def nodes(self) -> list[Node]:
        """Every NodeManager that the ResourceManager knows, in any state."""
        return [
            Node(
                fields["nodeHostName"],
                fields["state"],
                fields.get("healthReport", ""),
                fields.get("nodeHTTPAddress", ""),
                fields.get("numContainers", 0),
                fields.get("usedMemoryMB", 0),
                fields.get("availMemoryMB", 0),
            )
            for fields in _many((self.get("nodes", states=_ALL_NODES)["nodes"] or {}).get("node"))
        ]

    def apps(self, states: Iterable[str] = (), tag: str = "") -> list[Application]:
        """Oldest first."""
        filters = {"states": ",".join(states), "applicationTags": tag}
        found = self.get("apps", **{key: value for key, value in filters.items() if value})
        apps = map(_application, _many((found["apps"] or {}).get("app")))
        return sorted(apps, key=lambda app: app.started_ms)

    def app(self, application: str) -> Application | None:
        try:
            return _application(self.get(f"apps/{quote(application, safe='')}")["app"])
        except http.DaemonError as error:
            if error.status == 404:
                return None
            raise

    def kill(self, application: str) -> None:
        """Ask for its end, which follows within moments. Harmless if it has ended."""
        target = self._target(f"/ws/v1/cluster/apps/{quote(application, safe='')}/state")
        body = b'{"state": "KILLED"}'
        self._masters.run(lambda at: http.json_of(at, http.request(at, "PUT", target, body)))

    def end_master(self, application: str) -> None:
        """Free the container of a master that has reported its outcome and only lingers."""
        for attempt in self._attempts(application)[-1:]:
            path = f"/ws/v1/cluster/containers/{attempt['containerId']}/signal/FORCEFUL_SHUTDOWN"
            self._masters.run(functools.partial(self._post, self._target(path)))

    def lost_masters(self, application: str) -> list[str]:
        """Why each of its masters that was replaced by another ended."""
        earlier = [attempt["appAttemptId"] for attempt in self._attempts(application)[:-1]]
        details = (self.get(f"apps/{application}/appattempts/{attempt}") for attempt in earlier)
        return [each.get("appAttempt", each).get("diagnosticsInfo", "") for each in details]

    def log_files(self, application: str) -> list[LogFile]:
        """The logs of running containers and masters, and of all once they are aggregated."""
        found = {(log.container, log.name): log for log in self._aggregated_logs(application)}
        for container, address in self._containers(application).items():
            base = f"/ws/v1/node/containers/{container}/logs"
            for log in self._listed_logs(address, self._target(base), base):
                found.setdefault((log.container, log.name), log)
        return [found[key] for key in sorted(found)]

    def read_log(self, log: LogFile, start: int = 0) -> Iterator[bytes]:
        """A log's bytes from `start` to the size it had when it was listed."""
        target = self._target(log.path, manual_redirection="false")
        response = http.request(log.address, "GET", target, timeout=30)
        if response.status != 200:
            http.json_of(log.address, response)
        chunks = response.chunks()
        # The daemon wraps the log in a heading and a closing line.
        first = re.split(b"LogContents:\n", next(chunks, b""), maxsplit=1)[-1]
        position = 0
        for source in ([first], chunks):
            for chunk in source:
                wanted = chunk[max(0, start - position) : max(0, log.size - position)]
                position += len(chunk)
                if wanted:
                    yield wanted

    def _attempts(self, application: str) -> list[Any]:
        return _many(self.get(f"apps/{application}/appattempts")["appAttempts"].get("appAttempt"))

    def _post(self, target: str, address: str) -> None:
        http.request(address, "POST", target, b"").read()

    def _containers(self, application: str) -> dict[str, str]:
        """The HTTP address of the NodeManager of each container that can still be named."""
        found = {}
        with contextlib.suppress(http.DaemonError):
            for attempt in self._attempts(application):
                found[attempt["containerId"]] = attempt["nodeHttpAddress"]
                live = self.get(
                    f"apps/{application}/appattempts/{attempt['appAttemptId']}/containers"
                )
                for fields in _many((live or {}).get("container")):
                    found[fields["containerId"]] = fields["nodeHttpAddress"].split("//")[-1]
        return {container: address for container, address in found.items() if container and address}

    def _aggregated_logs(self, application: str) -> list[LogFile]:
        target = self._target("/ws/v1/history/aggregatedlogs", appid=application)
        history = site.current().job_history
        return self._listed_logs(history, target, "/ws/v1/history/containerlogs/{container}")

    def _listed_logs(self, address: str, target: str, base: str) -> list[LogFile]:
        try:
            listing = http.get_json(address, target)
        except http.DaemonError:
            return []  # the other of the two places has them, or they are on their way there
        if isinstance(listing, dict):
            listing = listing.get("containerLogsInfo")
        return [
            LogFile(
                container["containerId"],
                file["fileName"],
                int(file["fileSize"]),
                address,
                f"{base.format(container=container['containerId'])}/{quote(file['fileName'])}",
            )
            for container in _many(listing)
            for file in _many(container.get("containerLogInfo"))
        ]

    def _target(self, path: str, **options: str) -> str:
        return f"{path}?{urlencode({**options, 'user.name': self.user})}"

    def _is_active(self, address: str) -> bool:
        info = http.get_json(address, self._target("/ws/v1/cluster/info"), timeout=5)
        return bool(info["clusterInfo"]["haState"] == "ACTIVE")

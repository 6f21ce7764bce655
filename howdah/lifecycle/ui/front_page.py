"""The page that lists the cluster's own."""

import contextlib
import html
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPException

from howdah.hosts.link import Pipe
from howdah.lifecycle.ui import upstream
from howdah.lifecycle.ui.links import PREFIX, Endpoint
from howdah.onhost.site import Site

_DOCUMENT = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="color-scheme" content="light dark">
<title>{title}</title>
<style>
body {{ font: 1.1rem/1.6 system-ui, sans-serif; max-width: 44rem; margin: 3rem auto; }}
td {{ padding: .3rem 2rem .3rem 0; }}
</style>
<h1>{title}</h1>
{body}
"""


@dataclass(frozen=True)
class Page:
    title: str
    about: str
    endpoint: Endpoint
    path: str = "/"


def pages(site: Site, dial: Callable[[Endpoint], Pipe]) -> dict[Page, bool]:
    """Each page, and whether it answers. Of a pair of masters, the active one stands for both."""
    services = (site.namenodes, site.resourcemanagers, [site.job_history], [site.spark_history])
    present = [[*map(Endpoint.parse, addresses)] for addresses in services if all(addresses)]
    with ThreadPoolExecutor(len(present)) as pool:
        chosen = list(pool.map(lambda endpoints: _best(endpoints, dial), present))
    kinds = (
        [("HDFS", "Space and DataNodes", "/"), ("Files", "Browse and download", "/explorer.html")],
        [("YARN", "Running applications and their logs", "/")],
        [("Job history", "Finished MapReduce jobs", "/")],
        [("Spark history", "Finished Spark applications", "/")],
    )
    return {
        Page(title, about, endpoint, path): answers
        for (endpoint, answers), listed in zip(chosen, kinds, strict=False)  # Spark may be absent
        for title, about, path in listed
    }


def _best(endpoints: list[Endpoint], dial: Callable[[Endpoint], Pipe]) -> tuple[Endpoint, bool]:
    """Asks all at once, and does not wait for one whose host is off."""

    def is_active(endpoint: Endpoint) -> bool:
        with contextlib.closing(dial(endpoint)) as pipe:
            if len(endpoints) == 1:
                return True
            headers = {"Host": str(endpoint)}
            return upstream.request(pipe, "GET", "/isActive", headers, None).status == HTTPStatus.OK

    pool = ThreadPoolExecutor(len(endpoints))
    asked = {pool.submit(is_active, endpoint): endpoint for endpoint in endpoints}
    pool.shutdown(wait=False)
    best = endpoints[0], False
    for answer in as_completed(asked):
        with contextlib.suppress(OSError, HTTPException):
            if answer.result():
                return asked[answer], True
            best = asked[answer], True
    return best


def front_page(cluster: str, listed: dict[Page, bool]) -> bytes:
    rows = []
    for page, answers in listed.items():
        where = html.escape(str(page.endpoint))
        link = f'<a href="{PREFIX}{where}{page.path}">{page.title}</a>'
        cells = (link, page.about) if answers else (page.title, "Not answering")
        rows.append(f"<tr><td>{cells[0]}<td>{cells[1]}<td>{where}")
    title = html.escape(f"Cluster {cluster}")
    return _DOCUMENT.format(title=title, body=f"<table>{''.join(rows)}</table>").encode()


def notice(title: str, text: str) -> bytes:
    return _DOCUMENT.format(title=html.escape(title), body=f"<p>{html.escape(text)}").encode()

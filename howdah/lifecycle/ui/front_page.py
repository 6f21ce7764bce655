"""The page that lists the cluster's own."""

import html
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from howdah.hosts.link import Pipe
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
    """Each page, and whether it answers. Of a pair of daemons, a dead one is left out."""
    kinds = (
        ("HDFS", "Space and DataNodes", site.namenodes, "/"),
        ("Files", "Browse and download", site.namenodes, "/explorer.html"),
        ("YARN", "Running applications and their logs", site.resourcemanagers, "/"),
        ("Job history", "Finished MapReduce jobs", [site.job_history], "/"),
        ("Spark history", "Finished Spark applications", [site.spark_history], "/"),
    )
    listed = [
        Page(title, about, Endpoint.parse(address), path)
        for title, about, addresses, path in kinds
        for address in filter(None, addresses)
    ]

    def answers(page: Page) -> bool:
        try:
            dial(page.endpoint).close()
        except OSError:
            return False
        return True

    with ThreadPoolExecutor(8) as pool:
        up = dict(zip(listed, pool.map(answers, listed), strict=True))
    served = {page.title for page in listed if up[page]}
    return {page: up[page] for page in listed if up[page] or page.title not in served}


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

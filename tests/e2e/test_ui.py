"""`ui` in a real browser, and `shell` on a cluster."""

import contextlib
import re
import shutil
import signal
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

from dev.lab import machine
from tests.driving import eventually

# The mark is put together as it runs, so that only the container's own log can hold it.
MAPPER = """#!/bin/sh
echo "mark $((6 * 7))" >&2
until [ -e /tmp/ui-go ]; do sleep 0.1; done
cat
"""
SPARK = """from pyspark import SparkContext
SparkContext(appName="seen-in-history").parallelize([1], 1).count()
"""
TEXT = "<b>é</b> http://node2:8042/ stays as it is\n"
PATIENCE_MS = 90_000

# Installing the browser takes root.
pytestmark = [pytest.mark.lab, pytest.mark.slow]


@pytest.fixture(scope="module")
def browser():
    machine.install({"chromium": "chromium"})
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        # It may resolve no name, so a link that misses the proxy fails.
        nowhere = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        made = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[nowhere])
        yield made
        made.close()


@contextlib.contextmanager
def visiting(howdah, browser):
    """A function that opens one of the front page's links."""
    with howdah.start("ui") as ui, browser.new_context() as context:
        try:
            page = context.new_page()
            page.set_default_timeout(PATIENCE_MS)
            page.goto(ui.stdout.readline() or pytest.fail(ui.stderr.read()))
            front = page.url.partition("?")[0]

            def visit(title):
                page.goto(front)
                page.get_by_role("link", name=title, exact=True).click()
                return page

            yield visit
        finally:
            ui.send_signal(signal.SIGINT)
    assert ui.returncode == 0


@pytest.fixture(scope="module")
def visit(cluster, browser):
    with visiting(cluster, browser) as opener:
        yield opener


@pytest.fixture(scope="module")
def jobs(cluster, tmp_path_factory):
    """Two at once: a MapReduce job that waits for `release`, and a Spark job."""
    folder = tmp_path_factory.mktemp("jobs")
    (folder / "waits.sh").write_text(MAPPER)
    (folder / "tiny.py").write_text(SPARK)
    words = (
        f"--mapper={folder}/waits.sh",
        "--input=-",
        "--conf=mapreduce.job.ubertask.enable=false",
    )
    waiting = cluster("run-job", "--detach", *words, input="a\n").stdout.strip()
    spark = cluster("run-job", "--detach", folder / "tiny.py").stdout.strip()

    def release():
        cluster("shell", "--on=all", "--", "touch /tmp/ui-go")
        cluster("attach", waiting)

    yield SimpleNamespace(waiting=waiting, spark=spark, release=release)
    cluster("kill", waiting, status=None)
    cluster("kill", spark, status=None)


def preview_and_download(howdah, visit, tmp_path):
    (tmp_path / "a page.html").write_text(TEXT)
    howdah("put", tmp_path / "a page.html", "seen/a page.html")
    user = howdah("shell", "--on=all", "--", "id -un").stdout.split()[-1]
    page = visit("Files")
    expect(page.locator('tr[inode-path="user"]')).to_be_visible()
    page.locator("#directory").fill(f"/user/{user}/seen")
    page.locator("#directory").press("Enter")
    page.get_by_text("a page.html").click()
    page.get_by_text("Head the file").click()
    expect(page.locator("#file-info-preview-body")).to_have_value(TEXT)
    with page.expect_download() as download:
        page.locator("#file-info-download").click()
    assert download.value.path().read_text() == TEXT


@pytest.mark.local_cluster
def test_the_local_clusters_files_and_daemons_are_reached(local, browser, tmp_path):
    with visiting(local, browser) as visit:
        preview_and_download(local, visit, tmp_path)
        page = visit("YARN")
        page.get_by_role("link", name="Nodes", exact=True).click()
        page.locator("#nodes").get_by_role("link", name=re.compile(r"^localhost:\d+$")).click()
        expect(page.locator("body")).to_contain_text("NodeManager information")


@pytest.mark.usefixtures("jobs")  # which get going meanwhile
def test_a_file_in_a_home_is_previewed_and_downloaded(cluster, visit, tmp_path):
    preview_and_download(cluster, visit, tmp_path)


def test_the_namenode_leads_to_a_datanode(visit):
    page = visit("HDFS")
    expect(
        page.get_by_text("Configured Capacity:")
    ).to_be_visible()  # or it would take the tab back
    page.get_by_role("link", name="Datanodes", exact=True).click()
    page.get_by_role("link", name="node3:9864").click()
    expect(page.locator("body")).to_contain_text("DataNode on")


def follow_job(visit, run, link):
    page = visit("YARN")
    page.locator("#apps tbody tr").filter(has_text=run).get_by_role("link", name=link).click()
    return page


def test_the_resourcemanager_leads_to_a_running_containers_log(cluster, visit, jobs):
    eventually(lambda: "mark 42" in cluster("logs", jobs.waiting, status=None).stdout)
    page = follow_job(visit, jobs.waiting, re.compile("^application_"))
    page.get_by_role("link", name=re.compile("^appattempt_")).click()
    # The first container is the master's, which has no mark.
    rows = page.locator("#containers tbody tr").filter(has_not_text=re.compile("_000001"))
    rows.get_by_role("link", name="Logs").first.click()
    page.get_by_role("link", name=re.compile("^stderr")).click()
    expect(page.locator("body")).to_contain_text("mark 42")
    follow_job(visit, jobs.waiting, "ApplicationMaster")
    expect(page.locator("body")).to_contain_text("Active Jobs")


def test_a_finished_job_is_in_the_history_with_its_logs(cluster, visit, jobs):
    jobs.release()
    cluster("logs", jobs.waiting)  # which waits until they have reached HDFS
    page = follow_job(visit, jobs.waiting, "History")
    page.get_by_role("link", name="logs", exact=True).last.click()
    expect(page.locator("body")).to_contain_text("Log Type: syslog")
    expect(visit("Job history").locator("body")).to_contain_text(jobs.waiting)


def test_sparks_history_leads_to_an_executors_log(cluster, visit, jobs):
    cluster("attach", jobs.spark)
    cluster("logs", jobs.spark)

    def listed():
        page = visit("Spark history")
        page.wait_for_load_state("networkidle")
        return page.get_by_text("seen-in-history").count() and page

    page = eventually(listed)
    row = page.get_by_role("row").filter(has_text="seen-in-history")
    row.get_by_role("link", name=re.compile("^application_")).click()
    expect(page.locator("body")).to_contain_text("Completed Jobs")
    page.get_by_role("link", name="Executors", exact=True).click()
    page.get_by_role("link", name="stderr").first.click()
    expect(page.locator("body")).to_contain_text("Log Type: stderr")


@pytest.mark.local_cluster
def test_a_shell_has_hadoop_and_spark_ready(cluster, local):
    line = "hdfs getconf -confKey fs.defaultFS && command -v spark-submit"
    for howdah, master in ((cluster, "node1"), (local, "localhost")):
        assert re.match(rf"hdfs://{master}:\d+\n.*/spark-submit\n", howdah.sh(line).stdout)
        assert "/bin/hdfs\n" in howdah("shell", input="command -v hdfs\n").stdout

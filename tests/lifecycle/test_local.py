"""The embedded cluster's own life, on the machine's network. The tests run in order."""

import contextlib
import http.client
import json
import socket

import psutil
import pytest

from tests.driving import Howdah
from tests.faults.witness import Witness

pytestmark = pytest.mark.local_cluster


@pytest.fixture(scope="module")
def howdah(tmp_path_factory):
    home = tmp_path_factory.mktemp("own") / "my home, 100%"
    howdah = Howdah("local", home, env={"HOWDAH_LOCAL_NETWORK": "host"})
    with contextlib.ExitStack() as taken:
        for port in (8088, 9000, 9870):
            with contextlib.suppress(OSError):
                taken.enter_context(socket.create_server(("127.0.0.1", port)))
        try:
            yield howdah
        finally:
            howdah("destroy", "--data", "--yes")


@pytest.fixture(scope="module")
def witness(howdah, tmp_path_factory):
    return Witness(howdah, tmp_path_factory.mktemp("witness"))


def processes(howdah):
    site = json.loads((howdah.home / "local/etc/site.json").read_text())
    etc = site["environment"]["HADOOP_CONF_DIR"].removesuffix("/hadoop")
    return [
        process
        for process in psutil.process_iter(["environ", "cmdline"], ad_value=None)
        if etc in f"{process.info['environ']} {process.info['cmdline']}"
    ]


def daemon(howdah, name):
    [found] = [each for each in processes(howdah) if f"-Dproc_{name}" in each.info["cmdline"]]
    return found


def test_two_first_runs_at_once_share_one_cluster_with_the_usual_ports_taken(howdah, witness):
    runs = [howdah.start("run-job", "wordcount") for _ in range(2)]
    said = [run.communicate() for run in runs]
    assert ["howdah\t2" in out for out, _ in said] == [True, True], said
    assert sum("formatting" in err for _, err in said) == 1
    assert daemon(howdah, "namenode")
    witness.write()


def test_other_machines_and_web_pages_are_kept_out(howdah):
    ports = json.loads((howdah.home / "local/data/roster.json").read_text())["ports"]
    listening = {
        each.laddr
        for process in processes(howdah)
        for each in process.net_connections()
        if each.status == psutil.CONN_LISTEN and "MRAppMaster" not in str(process.info["cmdline"])
    }
    # Hadoop cannot bind the shuffle to loopback. It serves only requests signed with a job's secret.
    assert {port for address, port in listening if address != "127.0.0.1"} == {ports["shuffle"]}

    def status(port, path, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", ports[port], timeout=20)
        connection.request(
            "GET", path, headers={k.replace("_", "-"): v for k, v in headers.items()}
        )
        return connection.getresponse().status

    for port in ("namenode_web", "yarn_web", "nodemanager_web", "history_web"):
        assert status(port, "/conf") == 200
        assert status(port, "/conf", Host="pages.example:80") == 403
        assert status(port, "/conf", Origin="http://pages.example") == 403
        assert status(port, "/conf", Sec_Fetch_Site="cross-site") == 403
    read = f"/webhdfs/v1/tmp?op=OPEN&namenoderpcaddress=localhost:{ports['namenode']}"
    assert status("datanode_web", read, User_Agent="anything") == 400
    assert status("shuffle", "/mapOutput?job=job_1_1&reduce=0&map=m") in (400, 401)


def test_it_recovers_from_having_every_process_killed(howdah, witness):
    for process in processes(howdah):
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    (howdah.home / "local/run/namenode.pid").write_text(str(psutil.Process().pid))
    witness.check()


def test_stop_leaves_no_process_and_start_finds_the_data_in_a_private_network(howdah, witness):
    howdah("stop")
    assert not processes(howdah)
    howdah.env = {}
    howdah("start")
    witness.check()
    if "isolated" not in (howdah.home / "local/network.out").read_text():
        pytest.skip("this kernel allows no private network")
    port = json.loads((howdah.home / "local/data/roster.json").read_text())["ports"]["history_web"]
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))

"""Runs the Ansible playbook and the pyinfra deploy."""

import json
from pathlib import Path

from benchmarks.site import Site
from benchmarks.trials import Trial, measured
from dev.environment import PEERS

_HERE = Path(__file__).parent

_ANSIBLE_CFG = """\
[defaults]
forks = {forks}
interpreter_python = /usr/bin/python3
internal_poll_interval = 0.001
[ssh_connection]
pipelining = true
ssh_args = -F {ssh_config} -o ControlMaster=auto -o ControlPersist=20s
control_path = {folder}/%%h
"""


def ansible(site: Site, hosts: Path) -> Trial:
    config = hosts.with_name("ansible.cfg")
    forks = len(site.lab.hosts)
    config.write_text(
        _ANSIBLE_CFG.format(forks=forks, ssh_config=site.ssh_config, folder=hosts.parent)
    )
    variables = [f"ANSIBLE_CONFIG={config}", f"ANSIBLE_HOME={hosts.parent}", "LC_ALL=C.UTF-8"]
    playbook = [PEERS / "bin/ansible-playbook", "-i", hosts, _HERE / "playbook.yml"]
    return measured("env", *variables, *playbook)


def pyinfra(site: Site, hosts: Path) -> Trial:
    everything, lab = json.loads(hosts.read_text())["all"], site.lab
    login = {
        "ssh_user": lab.user,
        "ssh_key": str(lab.key),
        "ssh_known_hosts_file": str(lab.known_hosts),
        "ssh_config_file": str(site.ssh_config),
        "ssh_allow_agent": False,
    }
    listed = [
        (name, {**everything["vars"], **own, **login, "ssh_hostname": own["ansible_host"]})
        for name, own in everything["hosts"].items()
    ]
    inventory = hosts.with_name("inventory.py")
    inventory.write_text(f"cluster = {listed!r}\n")
    # --yes also skips the pass that only previews the changes.
    options = ["--yes", "--sudo", f"--parallel={len(listed)}"]
    return measured(PEERS / "bin/pyinfra", *options, inventory, _HERE / "deploy.py")

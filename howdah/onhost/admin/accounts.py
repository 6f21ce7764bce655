"""The daemons' accounts and the users'."""

from __future__ import annotations

import pwd
from pathlib import Path

from howdah.onhost.admin import files, programs
from howdah.onhost.admin.records import Resource

MARK = "Howdah"  # in the comment field, so that we only ever remove an account that we made
DAEMON = "daemon"


def find(name: str) -> pwd.struct_passwd | None:
    try:
        return pwd.getpwnam(name)
    except KeyError:
        return None


def is_ours(account: pwd.struct_passwd) -> bool:
    return account.pw_gecos.startswith(MARK)


class Account(files.Kind):
    def holds(self, summary: Resource) -> bool:
        return find(summary.name) is not None

    def apply(self, resource: Resource) -> None:
        if find(resource.name):
            return
        home = Path("/home", resource.name)
        returning = resource.content != DAEMON and home.is_dir()
        if resource.content == DAEMON:
            options = ["--system", "--home-dir", "/nonexistent", "--shell", "/usr/sbin/nologin"]
        else:
            # `*` matches no password; useradd's own `!` would make some sshds refuse keys too.
            options = ["--create-home", "--shell", "/bin/bash", "--password", "*"]
        group = programs.attempt(["getent", "group", resource.name]).returncode == 0
        options += ["--gid", resource.name] if group else ["--user-group"]
        programs.run(["useradd", *options, "--comment", MARK, "--", resource.name])
        if returning and home.stat().st_uid == 0:
            files.hand_over(str(home), resource.name)

    def remove(self, summary: Resource) -> None:
        account = find(summary.name)
        if account and is_ours(account):
            files.park(account.pw_dir)
            programs.run(["userdel", "--force", "--", summary.name])

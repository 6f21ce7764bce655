"""The keys of an inventory. Each has a default, so that one mistake does not hide the next."""

import re
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from howdah.cluster import inventory_values as values
from howdah.cluster.document import Section

MAX_HOSTS = 5000
CONFIG_FILES = (
    "core-site",
    "hdfs-site",
    "yarn-site",
    "mapred-site",
    "capacity-scheduler",
    "spark-defaults",
)


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _words(value: object) -> object:
    return re.findall(r"[^,\s]+", value) if isinstance(value, str) else value


def _named_hosts(value: object) -> object:
    if not isinstance(value, dict):
        raise ValueError("Write each host as `node1: {address: 192.168.56.11}`, with no dash.")
    if len(value) > MAX_HOSTS:
        raise ValueError(f"There are {len(value)} hosts, and the limit is {MAX_HOSTS}.")
    return value


LocalPath = Annotated[str, AfterValidator(values.local_path)]


class Keys(Section):
    shorthand: ClassVar[str | None] = None
    """The key that a bare value stands for, as in `node1: 192.168.56.11`."""

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, given: object) -> object:
        if given is None:
            return {}
        if isinstance(given, dict):  # A key whose contents are commented out is as good as absent.
            fields = cls.model_fields
            return {
                key: each for key, each in given.items() if each is not None or key not in fields
            }
        return {cls.shorthand: given} if cls.shorthand and isinstance(given, str) else given


class SshKeys(Keys):
    host: Annotated[str, AfterValidator(values.ssh_host)] | None = None
    user: Annotated[str, AfterValidator(values.ssh_user)] | None = None
    port: Annotated[int, Field(ge=1, le=65535)] | None = None
    key: LocalPath | None = None
    jump: Annotated[str, AfterValidator(values.jump)] | None = None
    known_hosts: LocalPath | None = None


class HostKeys(Keys):
    shorthand = "address"

    address: Annotated[str, AfterValidator(values.address)] | None = None
    roles: Annotated[
        list[Annotated[str, AfterValidator(values.role)]] | None, BeforeValidator(_words)
    ] = None
    ssh: SshKeys | None = None
    data_dirs: Annotated[
        list[Annotated[str, AfterValidator(values.data_dir)]],
        Field(max_length=100),
        BeforeValidator(_listed),
    ] = Field(default_factory=list)
    rack: Annotated[str, AfterValidator(values.rack)] | None = None
    memory: Annotated[int, BeforeValidator(values.memory_mb)] | None = None
    cores: Annotated[int, Field(ge=1, le=4096)] | None = None


class ReleaseKeys(Keys):
    shorthand = "version"

    version: str | None = None
    source: Annotated[str, AfterValidator(values.source)] = "slim"
    sha512: Annotated[str, AfterValidator(values.sha512)] | None = None


class UserKeys(Keys):
    keys: Annotated[list[str], BeforeValidator(_listed)] = Field(default_factory=list)
    quota: Annotated[int, BeforeValidator(values.size)] | None = None


class VagrantKeys(Keys):
    """Only the Vagrantfile acts on these."""

    box: str | None = None
    box_url: str | None = None
    box_version: str | None = None
    image: str | None = None
    provider: str | None = None


class InventoryKeys(Keys):
    name: Annotated[str, AfterValidator(values.cluster_name)] = ""
    ssh: SshKeys | None = None
    hosts: Annotated[dict[str, Any], BeforeValidator(_named_hosts)] = Field(default_factory=dict)
    config: dict[str, Any] = Field(default_factory=dict)
    hadoop: ReleaseKeys | None = None
    spark: ReleaseKeys | None = None
    java: Literal["8", "11", "17"] | None = None
    trusted_networks: Annotated[
        list[Annotated[str, AfterValidator(values.network)]],
        Field(max_length=1000),
        BeforeValidator(_words),
    ] = Field(default_factory=list)
    users: dict[str, Any] = Field(default_factory=dict)
    ha: bool = False
    vagrant: VagrantKeys | None = None


def advice(key: str) -> str | None:
    """What to say of an unknown key for which the nearest spelling would be no help."""
    key = key.lower()
    if "pass" in key:
        return values.NO_PASSWORDS
    usual = {
        "address": ("ip", "ansible_host"),
        "memory": ("ram", "mem"),
        "cores": ("cpu", "cpus", "vcpus"),
        "hosts": ("nodes", "machines", "servers", "workers"),
        "key": ("identity_file", "identityfile", "private_key", "key_file"),
    }
    return next(
        (f"Unknown key. Did you mean {ours}?" for ours in usual if key in usual[ours]), None
    )

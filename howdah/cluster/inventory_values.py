"""The single values of an inventory. Each function returns one cleaned, or raises ValueError.

Names and paths end up in commands, XML and unit files, so each has a short list of allowed
characters, and none can start with a dash.
"""

import base64
import binascii
import ipaddress
import re
from functools import cache
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from howdah.spelling import suggest

NO_PASSWORDS = (
    "An inventory holds no passwords, because it gets shared and committed. "
    "Remove this; Howdah asks when it needs one."
)
MIN_MEMORY_MB = 2048
TARBALL = (".tar.gz", ".tgz", ".tar", ".tar.bz2", ".tar.xz")

_LABEL = r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?"
# java.net.URI finds no host in a name whose last part starts with a digit.
_HOST_NAME = re.compile(rf"({_LABEL}\.)*(?=[a-z]){_LABEL}")
_SIZE = re.compile(r"([0-9]{1,15}(?:\.[0-9]{1,9})?) ?([kmgtp])(i?b?)")
_PUBLIC_KEY = re.compile(r"((?:ssh|ecdsa|sk)-[a-z0-9@.-]+)[ \t]+([A-Za-z0-9+/=]+)(?:[ \t]+(.*))?")
_NOT_TEXT = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")

_TEMPORARY = "/tmp /var/tmp /run /var/run /var/lock /var/cache /dev/shm"
_SYSTEM = "/bin /boot /dev /etc /lib /lib32 /lib64 /proc /root /sbin /snap /sys /usr /var/log"
_SHARED = "/home /media /mnt /opt /srv /var /var/lib"
_SYSTEM_ACCOUNTS = """
    root hdfs yarn mapred spark zookeeper howdah daemon bin sys sync games man lp mail news uucp
    proxy www-data backup list irc gnats nobody nogroup sshd syslog messagebus uuidd tcpdump tss
    landscape pollinate polkitd lxd adm admin sudo wheel shadow disk docker staff users operator
    supergroup
"""


def _matching(pattern: str, text: str, rule: str) -> str:
    if not re.fullmatch(pattern, text, re.ASCII):
        raise ValueError(rule)
    return text


def cluster_name(text: str) -> str:
    if text.lower() == "local":
        raise ValueError("`local` is the embedded cluster. Choose another name.")
    rule = "Use up to 63 letters, digits, dots, dashes and underscores, with no spaces."
    return _matching(r"[A-Za-z0-9][\w.-]{0,62}", text, rule)


def is_host_name(text: str) -> bool:
    return len(text) <= 253 and text.isascii() and bool(_HOST_NAME.fullmatch(text.lower()))


def host_name(text: str) -> str:
    name = text.lower()
    if "_" in name:
        raise ValueError("Hadoop rejects a host name with an underscore. Use a dash.")
    if re.fullmatch(r"[0-9]+(\.[0-9]+){3}", name):
        raise ValueError(f"Give the host a name, as in `node1: {{address: {name}}}`.")
    if not is_host_name(text):
        raise ValueError("A host name is up to 63 letters, digits and dashes; start with a letter.")
    if {"localhost", "ip6-localhost", "ip6-loopback"} & set(name.split(".")):
        raise ValueError("Every host calls itself this. Choose another name, such as node1.")
    return name


def address(text: str) -> str:
    """An IPv4 address, or a name that is resolved later."""
    if is_host_name(text):
        return text
    try:
        return str(ipaddress.IPv4Address(text))
    except ValueError:
        pass
    if text.count(":") > 1:
        raise ValueError("Hadoop needs an IPv4 address, such as 192.168.56.11.")
    if "@" in text or ":" in text:
        raise ValueError("Give the address alone. A user and a port go under `ssh`.")
    raise ValueError(
        f"{text[:60]!r} is neither an IPv4 address (four numbers up to 255, "
        "with no leading zeros and no /mask) nor a host name."
    )


def network(text: str) -> str:
    try:
        parsed = ipaddress.IPv4Network(text, strict=False)
    except ValueError:
        raise ValueError(f"{text[:60]!r} is not an IPv4 network like 10.1.0.0/16.") from None
    if parsed.prefixlen < 8:
        raise ValueError(
            f"Anyone in {parsed} could run code on the cluster. Name your own network, /8 at most."
        )
    if str(parsed.network_address) != (first := text.partition("/")[0]):
        raise ValueError(f"Write {parsed} for the whole network, or {first} for one machine.")
    return str(parsed)


def ssh_host(text: str) -> str:
    rule = "Give a host name, an address or an alias from your ssh config, with no user or port."
    return _matching(r"\w[\w.-]{0,252}|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*", text, rule)


def ssh_user(text: str) -> str:
    return _matching(r"\w[\w.@-]{0,127}", text, "This is not the name of an account.")


def jump(text: str) -> str:
    hop = r"(\w[\w.-]*@)?(\w[\w.-]*|\[[0-9a-fA-F:.]+\])(:\d{1,5})?"
    rule = "Write it as for `ssh -J`: user@host:port, with commas between several."
    return _matching(rf"{hop}(,{hop})*", text, rule)


def local_path(text: str) -> str:
    if "PRIVATE KEY" in text:
        raise ValueError("Give the path of the key's file. A private key must never be in here.")
    if not text or not text.isprintable() or len(text) > 4096:
        raise ValueError("Give the path of a file, on one line.")
    return text


def role(text: str) -> str:
    roles = ("master", "worker", "client")
    if text.lower() not in roles:
        hint = suggest(text, roles) or " The roles are master, worker and client."
        raise ValueError(f"{text[:60]!r} is not a role.{hint}")
    return text.lower()


def size(text: object) -> int:
    """Bytes. Units are binary whatever their spelling, as in Hadoop."""
    found = _SIZE.fullmatch(text.lower()) if isinstance(text, str) else None
    if not found:
        raise ValueError("Give a size with its unit, such as 4g, 2.5g or 4096m.")
    count = int(float(found[1]) * 1024 ** (1 + "kmgtp".index(found[2])))
    if not 0 < count < 2**63 - 1:
        raise ValueError("The size must be more than zero and less than 8192p.")
    return count


def memory_mb(text: object) -> int:
    megabytes = size(text) >> 20
    if megabytes < MIN_MEMORY_MB:
        raise ValueError(f"A host needs at least 2g for its daemons and a job, and this is {text}.")
    return megabytes


@cache  # A thousand hosts have the same dozen disks.
def data_dir(text: str) -> str:
    rule = (
        "Use an absolute path of letters, digits and . _ - only; Hadoop splits or expands others."
    )
    path = PurePosixPath("/" + _matching(r"/[\w./-]{0,200}", text, rule).lstrip("/"))
    if ".." in path.parts:
        raise ValueError(f"Write {text} without `..`.")
    if any(path.is_relative_to(each) for each in _TEMPORARY.split()):
        raise ValueError(f"{path} can be emptied at a reboot, and HDFS with it. Try /data/hadoop.")
    if len(path.parts) == 1 or any(path.is_relative_to(each) for each in _SYSTEM.split()):
        raise ValueError(f"{path} belongs to the system. Try /data/hadoop.")
    if str(path) in _SHARED.split() or path.parent == PurePosixPath("/home"):
        raise ValueError(f"{path} holds other things too. Use a folder in it, like {path}/hadoop.")
    return str(path)


def rack(text: str) -> str:
    # One level only: HDFS turns away a DataNode whose rack is deeper than /default-rack's.
    rule = "A rack is one name of letters, digits, dots, dashes and underscores, such as rack1."
    return "/" + _matching(r"/?\w[\w.-]{0,62}", text, rule).lstrip("/")


def user_name(text: str) -> str:
    if text in _SYSTEM_ACCOUNTS.split() or text.startswith("systemd-"):
        raise ValueError("This name belongs to a system account or group. Choose another.")
    rule = "A user name is up to 32 small letters, digits, _ and -, and starts with a letter."
    return _matching(r"[a-z][a-z0-9_-]{0,31}", text, rule)


def public_key(text: str) -> str:
    if "PRIVATE KEY" in text:
        raise ValueError("This is a private key, which must stay secret. Use its .pub file.")
    line = text.strip()
    if "\n" in line or _NOT_TEXT.search(line):
        raise ValueError("A public key is a single line. Make each key an item of the list.")
    if not (found := _PUBLIC_KEY.fullmatch(line)):
        raise ValueError("Give a public key (`ssh-ed25519 AAAA...`) or the path of a .pub file.")
    if not _is_whole_key(found[1], found[2]):
        raise ValueError("This public key is cut short or damaged. Copy it again.")
    return " ".join(filter(None, found.groups()))


def _is_whole_key(kind: str, encoded: str) -> bool:
    """A key is a run of length-prefixed fields, of which the first repeats its type."""
    try:
        blob = base64.b64decode(encoded, validate=True)
    except binascii.Error:
        return False
    end = fields = 0
    while end < len(blob):
        end += 4 + int.from_bytes(blob[end : end + 4], "big")
        fields += 1
    return end == len(blob) and fields > 1 and blob[4:].startswith(kind.encode())


def setting_name(text: str) -> str:
    rule = "This is not the name of a setting. Write `name: value`, with a space after the colon."
    return _matching(r"\w[\w.@/*+\[\]-]{0,254}", text, rule)


def setting_value(text: object) -> str:
    if text is None:
        raise ValueError("There is no value. Write '' for an empty one; quote one that has commas.")
    if not isinstance(text, str):
        raise ValueError(
            "Give one value, with commas between several, after the whole dotted name."
        )
    if _NOT_TEXT.search(text):
        raise ValueError("The value has a control character, which Hadoop cannot read.")
    return text


def hadoop_version(text: str) -> str:
    return _matching(r"3(\.\d{1,3}){2,3}", text, "Give a full Hadoop 3 version, such as 3.4.2.")


def spark_version(text: str) -> str:
    return _matching(r"3\.5\.\d{1,3}", text, "Give a full Spark 3.5 version, such as 3.5.10.")


def source(text: str) -> str:
    if text.lower() in ("slim", "apache"):
        return text.lower()
    if text.startswith(("https://", "http://")):
        if urlsplit(text).password is not None:
            raise ValueError("An inventory holds no passwords. Put this one in ~/.netrc.")
        return _matching(r"https?://[\w\[][!-~]*", text, "This is not a valid URL.")
    if "://" in text or not text.endswith(TARBALL):
        hint = suggest(text, ("slim", "apache"))
        raise ValueError(f"Give slim, apache, an http(s) URL or the path of a tarball.{hint}")
    return local_path(text)


def sha512(text: str) -> str:
    digits = "".join(text.split()).lower()  # Apache prints some in capitals and in groups.
    return _matching(r"[0-9a-f]{128}", digits, "A SHA-512 is 128 hexadecimal digits.")

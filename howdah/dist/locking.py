"""Writing the locks. To lock another version, add it here and run `invoke lock`."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from urllib.parse import quote

from howdah.dist import cache, maven, pins, pypi
from howdah.dist.download import CONNECTIONS, Address, Downloader, stored
from howdah.dist.pins import Jar, Pin
from howdah.progress import Progress

HADOOP_VERSIONS = ("3.4.2", "3.3.5")
SPARK_VERSIONS = ("3.5.10",)

_MODULES = (
    "common",
    "hdfs",
    "hdfs-client",
    "yarn-client",
    "yarn-server-resourcemanager",
    "yarn-server-nodemanager",
    "yarn-server-web-proxy",
    # Nothing depends on this one, but the ResourceManager dies without it.
    "yarn-server-timelineservice",
    "mapreduce-client-core",
    "mapreduce-client-common",
    "mapreduce-client-app",
    "mapreduce-client-jobclient",
    "mapreduce-client-shuffle",
    "mapreduce-client-hs",
    "streaming",
    "distcp",
    "mapreduce-examples",
)
# jgo lets these through, though Hadoop's release has none of them: test libraries, and a second
# logger that would fight with reload4j.
_UNWANTED = ("mockito-core", "byte-buddy", "byte-buddy-agent", "log4j", "slf4j-log4j12")
_LARGEST_FILE = 1 << 30


def refresh(progress: Progress) -> None:
    for version in HADOOP_VERSIONS:
        pins.write("hadoop", version, _lock_hadoop(version, progress))
    for version in SPARK_VERSIONS:
        with Downloader(f"Spark {version}", progress) as downloader:
            progress.update(f"Spark {version}", "hashing")
            address = pypi.locate("pyspark", version, downloader)
            pins.write("spark", version, [_pin(f"pyspark=={version}", address, downloader)])


def _lock_hadoop(version: str, progress: Progress) -> list[Pin]:
    line = f"Hadoop {version}"
    base = maven.repository()
    with Downloader(line, progress) as downloader, ThreadPoolExecutor(CONNECTIONS) as pool:

        def pin(coordinates: str) -> Pin:
            url = f"{base.url}/{Jar.at(coordinates).repository_path}"
            return _pin(coordinates, replace(base, url=url), downloader)

        progress.update(line, "resolving dependencies")
        jars = _resolve(version, base)
        progress.update(line, f"hashing {len(jars)} jars")
        return list(pool.map(pin, jars))


def _resolve(version: str, repository: Address) -> set[str]:
    from jgo.maven import MavenContext

    url = repository.url
    if login := repository.route.login:
        url = url.replace("://", "://{}:{}@".format(*(quote(part, safe="") for part in login)), 1)
    context = MavenContext(
        repo_cache=cache.folder("poms"), remote_repos={"central": url}, timeout=60
    )
    modules = [f"org.apache.hadoop:hadoop-{module}:{version}" for module in _MODULES]
    asked, needed = context.resolver.resolve([context.create_dependency(m) for m in modules])
    return {f"org.apache.hadoop:hadoop-hdfs:{version}:tests"} | {
        ":".join(filter(None, (jar.groupId, jar.artifactId, jar.version, jar.classifier)))
        for jar in (*asked, *needed)
        if jar.type != "pom"
        and jar.scope in (None, "compile", "runtime")
        and jar.artifactId not in _UNWANTED
    }


def _pin(coordinates: str, address: Address, downloader: Downloader) -> Pin:
    content, _ = downloader.read(address, _LARGEST_FILE)
    pin = Pin(coordinates, len(content), hashlib.sha256(content).hexdigest())
    with cache.replacing(stored(pin.sha256)) as file:
        file.write(content)
    return pin

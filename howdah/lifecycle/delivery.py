"""Gets the archives to the hosts: one upload, which the hosts pass on down a binary tree."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from howdah.dist import archives as dist
from howdah.dist.pins import Product
from howdah.hosts.session import Session
from howdah.lifecycle.crew import Crew
from howdah.lifecycle.plan import Plan
from howdah.onhost.admin import archives, resources
from howdah.onhost.admin.archives import Parcel, Source
from howdah.progress import Progress
from howdah.services.view import Whole

_CHUNK = 1 << 18
_PRODUCTS: tuple[Product, ...] = ("hadoop", "spark")
Loads = Mapping[str, Mapping[Parcel, dist.Archive]]


def obtain(whole: Whole, plans: Mapping[str, Plan], progress: Progress) -> Loads:
    """What each host lacks, downloaded to this machine."""
    releases = {"hadoop": whole.cluster.hadoop, "spark": whole.cluster.spark}
    ready: dict[tuple[str, str], dist.Archive] = {}
    loads: dict[str, dict[Parcel, dist.Archive]] = defaultdict(dict)
    for member in whole.roster.members:
        changes = plans[member.name].changes if member.name in plans else []
        lacking = {each.name for each in changes if each.kind == "archive"}
        for product in _PRODUCTS:
            if (folder := whole.releases.get(product, "")) in lacking:
                kind = (product, member.architecture)
                if kind not in ready:
                    ready[kind] = dist.obtain(product, releases[product], kind[1], progress)
                archive = ready[kind]
                loads[member.name][Parcel(folder, archive.sha256, archive.size)] = archive
    return loads


def deliver(crew: Crew, plans: Mapping[str, Plan], loads: Loads) -> None:
    """Record the plans on their hosts, and install packages while the archives arrive."""
    addresses = {member.name: member.address for member in crew.roster.members}

    def begin(session: Session) -> dict[Parcel, Source]:
        plan, name = plans[session.name], session.name
        early = [each for each in plan.changes if each.kind in ("package", "ufw")]
        session.call(resources.begin, plan.manifest, crew.roster, early)
        parcels = loads.get(name, {})
        return {
            parcel: session.call(archives.expect, parcel, addresses[name]) for parcel in parcels
        }

    offers = crew.each(begin, plans)
    crew.check()
    trees: dict[Parcel, list[str]] = defaultdict(list)
    parents: dict[tuple[str, Parcel], str] = {}
    for name, parcels in offers.items():
        for parcel in parcels:
            if tree := trees[parcel]:
                parents[name, parcel] = tree[(len(tree) - 1) // 2]
            tree.append(name)

    def take_in(session: Session) -> None:
        name = session.name
        for parcel, archive in loads.get(name, {}).items():
            parent = parents.get((name, parcel))
            if parent:
                crew.progress.update(name, f"fetching {archive.name} from {parent}")
            if not (parent and session.call(archives.fetch, parcel, offers[parent][parcel])):
                session.call(archives.receive, parcel, _chunks(archive, name, crew.progress))
        for parcel in loads.get(name, {}):
            session.call(archives.unpack, parcel)
        session.call(resources.finish_packages)

    crew.each(take_in, offers)
    crew.each(lambda session: session.call(archives.close_relays), loads)
    crew.check()


def _chunks(archive: dist.Archive, line: str, progress: Progress) -> Iterator[bytes]:
    with archive.path.open("rb") as file:
        while chunk := file.read(_CHUNK):
            progress.update(line, f"receiving {archive.name}", file.tell(), archive.size)
            yield chunk

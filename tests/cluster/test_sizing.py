from hypothesis import given
from hypothesis import strategies as st

from howdah.cluster import roles, sizing
from howdah.cluster.model import Cluster, Host, Ssh

SPARKS_LEAST_HEAP = 450
machines = st.tuples(st.integers(1793, 1 << 20), st.integers(1, 256))


def cluster_of(count, **more):
    hosts = tuple(Host(f"n{i}", f"10.0.0.{i}", Ssh("")) for i in range(count))
    return Cluster("lab", hosts, inventory="hosts.yml", **more)


@given(st.lists(machines, min_size=1, max_size=12), st.booleans())
def test_whatever_the_hosts_daemons_and_containers_fit_and_a_spark_job_can_start(sizes, ha):
    ha = ha and len(sizes) >= 3
    workers = []
    for daemons, (memory, cores) in zip(
        roles.place(cluster_of(len(sizes), ha=ha), {}).values(), sizes, strict=True
    ):
        assert sizing.fits(daemons, memory), daemons
        for_yarn = sizing.left_for_yarn(daemons, memory)
        assert for_yarn + sum(sizing.budget_mb(daemon, memory) for daemon in daemons) <= memory
        if "nodemanager" in daemons:
            workers.append(sizing.Capacity(for_yarn, cores))
    jobs = sizing.for_jobs(workers)
    for worker in workers:
        assert 2 * jobs.container_mb <= worker.memory_mb
        assert jobs.executor_mb <= worker.memory_mb
        assert 1 <= jobs.executor_cores <= worker.cores
    assert jobs.executor_mb - jobs.executor_overhead_mb >= SPARKS_LEAST_HEAP
    assert jobs.one_at_a_time or 2 * jobs.executor_mb <= sum(each.memory_mb for each in workers)


def test_the_smallest_host_runs_a_master_and_a_task_one_job_at_a_time():
    [daemons] = roles.place(cluster_of(1), {}).values()
    assert sizing.left_for_yarn(daemons, 1950) == 768
    assert sizing.for_jobs([sizing.Capacity(768, 2)]) == sizing.JobSizes(384, 768, 2, True)

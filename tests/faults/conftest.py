import pytest


@pytest.fixture
def measured(request, record_testsuite_property):
    """Prints a recovery time, for docs/reliability.md. No test depends on one."""

    def report(what, seconds):
        record_testsuite_property(what, f"{seconds:.1f}")
        print(f"\nmeasured: {what}: {seconds:.1f} s")

    return report

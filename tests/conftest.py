"""What every test shares: isolation from the developer's own clusters, and the rule for labs."""

import os
import signal
import sys
import tempfile

import pytest
from hypothesis import HealthCheck, settings

from howdah import places
from howdah.errors import RequestError

settings.register_profile(
    "howdah",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("howdah")

_DEVELOPERS_SETTINGS = (
    "HOWDAH_HOSTS",
    "HOWDAH_PROGRAM",
    "HOWDAH_SSH_PASSPHRASE",
    "HOWDAH_SSH_PASSWORD",
    "HOWDAH_SUDO_PASSWORD",
    "SSH_AUTH_SOCK",
)


def pytest_configure(config):
    """Runs before any fixture or import of a test, so that none can reach a real cluster."""
    folder = tempfile.TemporaryDirectory(prefix="howdah-home-")
    environment = pytest.MonkeyPatch()
    environment.setenv("HOWDAH_HOME", folder.name)
    # Pinned, so that a test that moves HOME still shares the downloads.
    environment.setenv("HOWDAH_CACHE", str(places.cache()))
    environment.setenv("HOWDAH_SSH_CONFIG", "none")
    for name in _DEVELOPERS_SETTINGS:
        environment.delenv(name, raising=False)
    # Started in the background, we would pass an ignored Ctrl-C on to the commands under test.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    config.add_cleanup(folder.cleanup)
    config.add_cleanup(environment.undo)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if item.get_closest_marker("lab") and (sys.platform != "linux" or os.geteuid() != 0):
        reason = "test hosts need root on Linux, for namespaces and mounts"
        if os.environ.get("CI"):
            pytest.fail(f"{reason}, and with CI set this test may not skip", pytrace=False)
        pytest.skip(reason)


class RecordedProgress:
    """A Progress that shows nothing. Like a script, it answers only what it was told to."""

    def __init__(self):
        self.updates = []
        self.finished = []
        self.notes = []
        self.prompts = []
        self.questions = []
        self.secrets = []
        self.yes = False

    def update(self, line, text, done=None, total=None):
        self.updates.append((line, text, done, total))

    def finish(self, line, text=""):
        self.finished.append((line, text))

    def note(self, text):
        self.notes.append(text)

    def secret(self, prompt):
        self.prompts.append(prompt)
        if not self.secrets:
            raise RequestError(f"Nobody can answer: {prompt}")
        return self.secrets.pop(0)

    def confirm(self, question):
        self.questions.append(question)
        if not self.yes:
            raise RequestError(f"Nobody agreed: {question}")


@pytest.fixture(scope="session")
def new_progress():
    """Makes a `progress` for fixtures that outlive one test."""
    return RecordedProgress


@pytest.fixture
def progress():
    return RecordedProgress()


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty HOWDAH_HOME for this test alone."""
    path = tmp_path / "howdah-home"
    monkeypatch.setenv("HOWDAH_HOME", str(path))
    return path

from howdah.hosts.ssh_secrets import PASSWORD, Secrets


def test_the_environment_is_tried_before_anyone_is_asked(progress, monkeypatch):
    monkeypatch.setenv(PASSWORD, "set")
    progress.secrets = ["typed"]
    assert list(Secrets(progress).guesses(PASSWORD, "ann", "?")) == ["set", "typed"]


def test_an_answer_stays_within_its_group(client, progress):
    progress.secrets = ["ann's"]
    secrets = Secrets(progress)
    assert next(secrets.guesses(PASSWORD, "ann", "?")) == "ann's"
    assert list(secrets.guesses(PASSWORD, "ann", "?")) == ["ann's"]
    assert list(secrets.guesses(PASSWORD, "bob", "?")) == []


def test_after_three_wrong_answers_no_other_host_asks(client, progress):
    progress.secrets = list("abcdef")
    secrets = Secrets(progress)
    assert list(secrets.guesses(PASSWORD, "ann", "?")) == ["a", "b", "c"]
    assert list(secrets.guesses(PASSWORD, "ann", "?")) == ["c", "b", "a"]
    assert len(progress.prompts) == 3

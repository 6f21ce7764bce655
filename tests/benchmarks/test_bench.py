import pytest

from benchmarks import catalog
from benchmarks.bench import Bench, Options, Peer
from benchmarks.peers import recipes
from benchmarks.trials import Trial, fingerprint
from howdah.cli.display import Console
from howdah.errors import HowdahError, RequestError


def race(*peers, only=()):
    figures = []
    bench = Bench("row", Options(3, 2, 1), None, Console(), figures.append, only)
    bench.race("Work", lambda: Trial(1, "right"), *peers)
    return figures


def peer(name, result):
    return Peer(name, lambda: Trial(4, result), 2)


def test_a_race_times_the_chosen_peers_as_often_as_asked():
    [figure] = race(peer("a", "right"), peer("b", "wrong"), only=["a"])
    assert (figure.peer, figure.ours, figure.theirs) == ("a", [1, 1, 1], [4, 4])


def test_a_race_fails_when_a_result_differs():
    with pytest.raises(HowdahError, match="b gave 'wrong'"):
        race(peer("a", "right"), peer("b", "wrong"))


def test_a_misspelt_peer_is_not_passed_over():
    with pytest.raises(HowdahError, match="no peer named c"):
        race(peer("a", "right"), only=["a", "c"])


def test_fingerprints_ignore_order_and_nothing_else():
    assert fingerprint(["a\t1", "b\t2"]) == fingerprint(["b\t2", "a\t1"])
    assert fingerprint(["a\t1", "b\t2"]) != fingerprint(["a\t1", "b\t3"])
    assert fingerprint(["a", "a", "b"]) != fingerprint(["a", "b", "b"])
    with pytest.raises(HowdahError, match="empty"):
        fingerprint([])


def test_results_in_other_forms_are_compared_by_content():
    assert recipes.SPARK.digest("('a', 2)\n") == recipes.SCRIPTS.digest("a\t2\n")
    assert recipes.TAGS.digest("7\ta,b\n") == recipes.TAGS.digest("7\tb,a\n")
    assert recipes.TAGS.digest("7\ta,b\n") != recipes.TAGS.digest("7\ta\n")


def test_rows_run_in_the_order_that_shares_labs():
    chosen = catalog.select(["wordcount:java,help", "wordcount:spark"])
    assert list(chosen.items()) == [("help", []), ("wordcount", ["java", "spark"])]
    assert list(catalog.select([])) == list(catalog.ROWS)


def test_a_wrong_request_is_refused():
    with pytest.raises(RequestError, match="terasort"):
        catalog.select(["terrasort"])
    with pytest.raises(RequestError, match="at least 1"):
        Options(0, 1, 1)

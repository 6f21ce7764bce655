"""tests/e2e compares this imitation with Hadoop itself."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from howdah.errors import RequestError
from howdah.runs import pipe_shuffle
from howdah.runs.pipe_shuffle import Shuffle

BY_FIELDS = {
    "stream.num.map.output.key.fields": "2",
    "mapreduce.job.output.key.comparator.class": "x.KeyFieldBasedComparator",
}


@pytest.fixture(scope="module")
def shuffled(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("sort")

    def run(lines, conf, reducers=1):
        shuffle = Shuffle(conf)
        records = shuffle.records((line.encode() for line in lines), "map")
        return [
            b"".join(shuffle.for_reducer(part)).decode().split("\n")[:-1]
            for part in shuffle.sorted(records, reducers, scratch)
        ]

    return run


def test_a_line_with_no_tab_is_a_key_and_gains_one(shuffled):
    assert shuffled(["b", "a\t2\t1", "a b", "a\t1"], {}) == [["a\t2\t1", "a\t1", "a b\t", "b\t"]]


@pytest.mark.parametrize(
    ("options", "order"),
    [
        ("-k1,1 -k2,2n", "a -1,a 9,a 10,ab 2"),
        ("-k1,1 -k2,2nr", "a 10,a 9,a -1,ab 2"),
        ("-k1,1r -k2,2", "ab 2,a -1,a 10,a 9"),
        ("-n -k2,2", "a -1,ab 2,a 9,a 10"),
    ],
)
def test_keys_are_compared_by_their_fields(shuffled, options, order):
    conf = {**BY_FIELDS, "mapred.text.key.comparator.options": options}
    [lines] = shuffled(["a\t10\tv", "ab\t2\tv", "a\t9\tv", "a\t-1\tv"], conf)
    assert [" ".join(line.split()[:2]) for line in lines] == order.split(",")


def test_a_partitioner_keeps_a_field_with_one_reducer(shuffled):
    conf = {
        **BY_FIELDS,
        "mapred.partitioner.class": "x.KeyFieldBasedPartitioner",
        "mapreduce.partition.keypartitioner.options": "-k1,1",
    }
    parts = shuffled([f"{key}\t{n}\tv" for key in "abc" for n in range(9)], conf, 4)
    assert [{line[0] for line in part} for part in parts] == [set(), {"a"}, {"b"}, {"c"}]


@given(st.lists(st.tuples(st.text("abé", max_size=2), st.integers(0, 99)), max_size=60))
def test_a_sort_that_spills_to_disk_is_stable_and_loses_nothing(shuffled, pairs):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pipe_shuffle, "RUN_BYTES", 300)
        patch.setattr(pipe_shuffle, "MOST_RUNS", 3)
        [lines] = shuffled([f"{key}\t{value}" for key, value in pairs], {})
    assert lines == [f"{key}\t{value}" for key, value in sorted(pairs, key=lambda pair: pair[0])]


@pytest.mark.parametrize("name", ["mapred.partitioner.class", "stream.map.output"])
def test_a_setting_that_cannot_be_imitated_is_refused(shuffled, name):
    with pytest.raises(RequestError, match=f"--pipe cannot act out {name}"):
        shuffled([], {name: "mine"})

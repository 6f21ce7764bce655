import collections
import re
import subprocess
import sys
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from howdah import places
from howdah.runs import requirements
from jobkit import memory, text, words
from jobkit.faults import Place

SPACES = [chr(code) for code in range(0x3001) if chr(code).isspace()]


@given(st.lists(st.text([*SPACES, *"aAé語\0\u200b\ufeff" * 4]), max_size=9))
def test_words_are_what_str_split_finds_even_when_memory_fills(lines):
    totals = collections.Counter()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(memory, "BUDGET", 250)
        patch.setattr(words, "PIECE_BYTES", 4)
        for word, count in words.count(f"{line}\n".encode() for line in lines):
            totals[word] += count
    assert totals == collections.Counter("\n".join(lines).split())


@given(st.lists(st.text("ab\r\n", max_size=6).map(str.encode)))
def test_blocks_hold_whole_lines_wherever_the_chunks_were_cut(chunks):
    lines = []
    for place, block in text.whole_lines(chunks, Place("f")):
        assert (place.line, block[-1:]) == (len(lines) + 1, b"\n")
        lines += block.split(b"\n")[:-1]
    assert lines == b"".join(chunks).splitlines()


# numpy is not among Howdah's own packages, so this runs where the job's archive provides it.
AGAINST_A_COUNTER = r"""
import collections, random
from jobkit import sorted_words

for seed in range(60):
    chance = random.Random(seed)
    sorted_words.MOST_BYTES = chance.choice([200, 5000, 1 << 20])
    if seed == 50:
        sorted_words.SCRAMBLE = sorted_words.np.uint64(0)  # Every hash collides.
    sizes = [1, 2, 7, 8, 9, 15, 16, 17, 32, 33, 63, 64, 65, 300]
    stem = bytes(chance.choices(b"ab\0\x1c!\xff", k=300))
    known = [stem[: size - 1] + last for size in sizes for last in (b"a", b"\0", b"!")]
    gaps = [b" ", b"\n", b"\t", b"\v\f\r", b"   "]
    pieces = [
        b"".join(chance.choice(gaps) + word for word in chance.choices(known, k=size))
        for size in chance.choices([0, 1, 400], k=12)
    ]
    totals = collections.Counter()
    for word, count in sorted_words.count(pieces):
        totals[word.rstrip(b" ")] += count
    assert totals == collections.Counter(b" ".join(pieces).split()), seed
"""


@pytest.fixture(scope="module")
def with_numpy(tmp_path_factory, new_progress):
    folder = tmp_path_factory.mktemp("libraries")
    with zipfile.ZipFile(requirements.build(["numpy"], None, new_progress())) as archive:
        archive.extractall(folder)
    return {"PYTHONPATH": f"{folder}:{places.bundled('jobs')}"}


@pytest.mark.slow
def test_counting_with_numpy_agrees_with_a_counter(with_numpy):
    subprocess.run([sys.executable, "-c", AGAINST_A_COUNTER], env=with_numpy, check=True)


@pytest.mark.slow
def test_the_mapper_gives_the_same_counts_with_numpy_and_without(with_numpy):
    content = "".join(f"w{n % 70_001} слово{n % 13}\u00a0{'x' * (n % 70)}\n" for n in range(10**5))

    def mapped(env):
        mapper = [sys.executable, "-Ximporttime", places.bundled("jobs") / "wordcount/mapper.py"]
        done = subprocess.run(
            mapper, input=content.encode(), env=env, capture_output=True, check=True
        )
        totals = collections.Counter()
        for word, count in map(str.split, done.stdout.decode().splitlines()):
            totals[word] += int(count)
        return totals, bool(re.search(rb"\| +numpy$", done.stderr, re.M))

    expected = collections.Counter(content.split())
    assert mapped(with_numpy) == (expected, True)
    assert mapped({})[0] == expected

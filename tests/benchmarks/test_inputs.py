from collections import Counter

from benchmarks import inputs


def test_zipf_text_is_the_same_each_time_and_has_its_shape():
    text = b"".join(inputs.batches(inputs.zipf, 100_000))
    assert text == b"".join(inputs.batches(inputs.zipf, 100_000))
    assert 100_000 <= len(text) < 150_000
    assert {len(line.split()) for line in text.splitlines()} == {inputs.WORDS_PER_LINE}
    counts = [count for _, count in Counter(text.split()).most_common()]
    assert 8 < counts[0] / counts[9] < 12


def test_unique_words_do_not_repeat():
    words = b"".join(inputs.batches(inputs.unique, 1)).split()
    assert len(set(words)) == len(words) > 1000

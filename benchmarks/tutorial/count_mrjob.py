from __future__ import annotations

from collections.abc import Iterator

from mrjob.job import MRJob
from mrjob.protocol import TextProtocol


class Count(MRJob):  # type: ignore[misc]
    OUTPUT_PROTOCOL = TextProtocol

    def mapper(self, _: None, text: str) -> Iterator[tuple[str, int]]:
        for token in text.split():
            yield token, 1

    def reducer(self, token: str, numbers: Iterator[int]) -> Iterator[tuple[str, str]]:
        yield token, str(sum(numbers))


if __name__ == "__main__":
    Count.run()

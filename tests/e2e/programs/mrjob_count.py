from mrjob.job import MRJob
from mrjob.protocol import TextProtocol


class Count(MRJob):
    OUTPUT_PROTOCOL = TextProtocol

    def mapper(self, _, line):
        return ((word, 1) for word in line.split())

    def reducer(self, word, ones):
        yield word, str(sum(ones))


if __name__ == "__main__":
    Count.run()

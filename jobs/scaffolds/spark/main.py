"""Reads the HDFS paths in its first argument, and writes to the folder in its second."""

import operator
import sys

from pyspark import SparkContext

inputs, output = sys.argv[1:3]
context = SparkContext()
totals = context.textFile(inputs).map(lambda line: (len(line), 1)).reduceByKey(operator.add)
totals.map(lambda pair: f"{pair[0]}\t{pair[1]}").saveAsTextFile(output)
context.stop()

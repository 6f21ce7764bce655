"""Counts words on Spark: spark-submit wordcount.py INPUT[,INPUT...] OUTPUT"""

import operator
import sys
from pathlib import Path

from pyspark import SparkContext

sys.path.append(str(Path(__file__).resolve().parents[1]))  # Finds jobkit outside Howdah too.
from jobkit import spark_text, words

inputs, output = sys.argv[1:]
context = SparkContext(appName="spark-wordcount")
text = spark_text.Text(context, inputs)

# Counting a whole partition at once leaves Spark far fewer pairs to handle.
totals = text.blocks().mapPartitions(words.count).reduceByKey(operator.add)
totals.map(lambda pair: f"{pair[0]}\t{pair[1]}").saveAsTextFile(output)
text.check()
context.stop()

import operator
import sys

from pyspark.sql import SparkSession

source, target = sys.argv[1:]
session = SparkSession.builder.appName("count").getOrCreate()
tokens = session.sparkContext.textFile(source).flatMap(str.split)
tokens.map(lambda token: (token, 1)).reduceByKey(operator.add).saveAsTextFile(target)
session.stop()

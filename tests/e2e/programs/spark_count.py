from operator import add

from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
words = spark.sparkContext.textFile("input.txt", 1).flatMap(str.split)
totals = words.map(lambda word: (word, 1)).reduceByKey(add)
totals.map(lambda pair: f"{pair[0]}\t{pair[1]}").saveAsTextFile("spark_output")
spark.stop()

description: Counts each word, on Spark
input: text
sample: sample.txt
accelerators: [numpy]
steps:
  - spark: wordcount.py
    args: ["{input}", "{output}"]

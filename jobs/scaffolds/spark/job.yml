description: Counts the lines of each length
sample: sample.txt          # the input when there is no --input
steps:                      # each step reads what the one before it wrote
  - spark: main.py
    args: ["{input}", "{output}"]

# input: text               # decode, unpack and clean the input first; the default, raw, does not
# requirements: [numpy]     # pip packages; the workers need no internet
# env: {THRESHOLD: 3}
# conf: {spark.executor.memory: 1g}

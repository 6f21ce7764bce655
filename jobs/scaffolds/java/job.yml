description: Counts the lines of each length
sample: sample.txt          # the input when there is no --input
steps:                      # each step reads what the one before it wrote
  - java: Main.java         # compiled for you, with every other .java file here
    args: ["{input}", "{output}"]

# input: text               # decode, unpack and clean the input first; the default, raw, does not
# conf: {mapreduce.map.memory.mb: 1024}

description: Counts the lines of each length
sample: sample.txt          # the input when there is no --input
steps:                      # each step reads what the one before it wrote
  - mapper: mapper.py
    reducer: reducer.py
    # combiner: reducer.py
    # reducers: 4           # or auto

# input: text               # decode, unpack and clean the input first; the default, raw, does not
# requirements: [numpy]     # pip packages; the workers need no internet
# env: {THRESHOLD: 3}
# conf: {mapreduce.map.memory.mb: 1024}

description: Counts each word, keeping its case
input: text
sample: sample.txt
accelerators: [numpy]
steps:
  - mapper: mapper.py
    reducer: reducer.py
    reducers: auto

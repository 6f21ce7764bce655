description: Counts each word, keeping its case
input: text
sample: sample.txt
accelerators: [numpy]
steps:
  - mapper: mapper.py
    reducer: reducer.py
    reducers: auto
    conf:
      # The JVM only passes lines on. Its usual young generation would crowd the mapper out of a
      # small container.
      mapreduce.map.java.opts: -Xmn16m

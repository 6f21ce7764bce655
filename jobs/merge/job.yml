description: Merges its inputs, keeping each distinct line once
input: text
sample: sample
steps:
  - mapper: mapper.py
    reducer: reducer.py
    reducers: auto
    conf:
      # The whole line is the key. By default Hadoop cuts a line at its first tab, and adds a tab
      # to a line that has none.
      stream.map.output: keyonlytext
      stream.reduce.input: keyonlytext
      stream.reduce.output: keyonlytext
      # The JVM only passes lines on. Its usual young generation would crowd the mapper out of a
      # small container.
      mapreduce.map.java.opts: -Xmn16m

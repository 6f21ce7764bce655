description: Lists each movie's tags, from MovieLens tags.csv or tags.dat
input: table
sample: sample.csv
steps:
  - mapper: mapper.py
    reducer: reducer.py
    reducers: auto
    conf:
      # The JVM only passes lines on. Its usual young generation would crowd the mapper out of a
      # small container.
      mapreduce.map.java.opts: -Xmn16m

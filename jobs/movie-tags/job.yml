description: Lists each movie's tags, from MovieLens tags.csv or tags.dat
input: table
sample: sample.csv
steps:
  - mapper: mapper.py
    reducer: reducer.py
    reducers: auto

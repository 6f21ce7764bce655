description: Names each day's weather from its temperature, humidity and precipitation
input: table
sample: sample.csv
steps:
  - mapper: mapper.py
    reducer: reducer.py
    reducers: auto

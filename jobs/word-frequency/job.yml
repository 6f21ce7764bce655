description: Counts each word in lower case, in Java with the mapreduce API
input: text
sample: sample.txt
steps:
  - java: WordFrequency.java
    args: ["{input}", "{output}"]

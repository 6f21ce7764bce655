description: Counts each word, in Java with the mapred API
input: text
sample: sample.txt
steps:
  - java: WordCount.java
    args: ["{input}", "{output}"]

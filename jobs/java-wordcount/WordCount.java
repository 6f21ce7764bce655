import java.io.IOException;
import java.util.Iterator;
import java.util.Map;
import jobkit.Tally;
import jobkit.Words;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.FileInputFormat;
import org.apache.hadoop.mapred.FileOutputFormat;
import org.apache.hadoop.mapred.JobClient;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.MapReduceBase;
import org.apache.hadoop.mapred.Mapper;
import org.apache.hadoop.mapred.OutputCollector;
import org.apache.hadoop.mapred.Reducer;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** Counts words with the older API, mapred: hadoop jar JAR WordCount INPUT[,INPUT...] OUTPUT */
public class WordCount extends Configured implements Tool {

    public static class Count extends MapReduceBase
            implements Mapper<LongWritable, Text, Text, LongWritable> {
        private Tally tally;
        private Path file;
        private OutputCollector<Text, LongWritable> out;

        @Override
        public void configure(JobConf conf) {
            tally = new Tally(conf);
            file = new Path(conf.get("mapreduce.map.input.file"));
        }

        @Override
        public void map(LongWritable offset, Text line, OutputCollector<Text, LongWritable> out,
                Reporter reporter) throws IOException {
            this.out = out; // close() is not given one.
            for (String word : Words.of(line, file, offset.get())) {
                tally.add(word);
                if (tally.isFull()) {
                    flush();
                }
            }
        }

        @Override
        public void close() throws IOException {
            flush();
        }

        private void flush() throws IOException {
            for (Map.Entry<String, long[]> entry : tally.drain()) {
                out.collect(new Text(entry.getKey()), new LongWritable(entry.getValue()[0]));
            }
        }
    }

    public static class Sum extends MapReduceBase
            implements Reducer<Text, LongWritable, Text, LongWritable> {
        @Override
        public void reduce(Text word, Iterator<LongWritable> counts,
                OutputCollector<Text, LongWritable> out, Reporter reporter) throws IOException {
            long total = 0;
            while (counts.hasNext()) {
                total += counts.next().get();
            }
            out.collect(word, new LongWritable(total));
        }
    }

    @Override
    public int run(String[] args) throws IOException {
        JobConf job = new JobConf(getConf(), WordCount.class);
        job.setJobName("java-wordcount");
        job.setMapperClass(Count.class);
        job.setCombinerClass(Sum.class);
        job.setReducerClass(Sum.class);
        job.setOutputKeyClass(Text.class);
        job.setOutputValueClass(LongWritable.class);
        FileInputFormat.setInputPaths(job, args[0]);
        FileOutputFormat.setOutputPath(job, new Path(args[1]));
        JobClient.runJob(job);
        return 0;
    }

    public static void main(String[] args) throws Exception {
        System.exit(ToolRunner.run(new WordCount(), args));
    }
}

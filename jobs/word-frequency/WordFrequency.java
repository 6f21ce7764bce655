import java.io.IOException;
import java.util.Locale;
import java.util.Map;
import jobkit.Tally;
import jobkit.Words;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.FileSplit;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.reduce.LongSumReducer;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** Counts words with the newer API, mapreduce: hadoop jar JAR WordFrequency INPUT[,INPUT...] OUTPUT */
public class WordFrequency extends Configured implements Tool {

    public static class Count extends Mapper<LongWritable, Text, Text, LongWritable> {
        private Tally tally;
        private Path file;

        @Override
        protected void setup(Context context) {
            tally = new Tally(context.getConfiguration());
            file = ((FileSplit) context.getInputSplit()).getPath();
        }

        @Override
        protected void map(LongWritable offset, Text line, Context context)
                throws IOException, InterruptedException {
            for (String word : Words.of(line, file, offset.get())) {
                // In a Turkish locale, the plain toLowerCase() would take the dot off every i.
                tally.add(word.toLowerCase(Locale.ROOT));
                if (tally.isFull()) {
                    flush(context);
                }
            }
        }

        @Override
        protected void cleanup(Context context) throws IOException, InterruptedException {
            flush(context);
        }

        private void flush(Context context) throws IOException, InterruptedException {
            for (Map.Entry<String, long[]> entry : tally.drain()) {
                context.write(new Text(entry.getKey()), new LongWritable(entry.getValue()[0]));
            }
        }
    }

    @Override
    public int run(String[] args) throws Exception {
        Job job = Job.getInstance(getConf(), "word-frequency");
        job.setJarByClass(WordFrequency.class);
        job.setMapperClass(Count.class);
        job.setCombinerClass(LongSumReducer.class);
        job.setReducerClass(LongSumReducer.class);
        job.setOutputKeyClass(Text.class);
        job.setOutputValueClass(LongWritable.class);
        FileInputFormat.setInputPaths(job, args[0]);
        FileOutputFormat.setOutputPath(job, new Path(args[1]));
        return job.waitForCompletion(true) ? 0 : 1;
    }

    public static void main(String[] args) throws Exception {
        System.exit(ToolRunner.run(new WordFrequency(), args));
    }
}

import java.io.IOException;
import java.util.StringTokenizer;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.*;
import org.apache.hadoop.mapred.*;
import org.apache.hadoop.mapred.lib.LongSumReducer;

/** A pair for every word, and a combiner, with the mapred API. */
public class CountWords extends MapReduceBase
    implements Mapper<LongWritable, Text, Text, LongWritable> {
  private final Text token = new Text();
  private final LongWritable once = new LongWritable(1);

  @Override
  public void map(LongWritable at, Text line, OutputCollector<Text, LongWritable> out, Reporter r)
      throws IOException {
    for (StringTokenizer rest = new StringTokenizer(line.toString()); rest.hasMoreTokens(); ) {
      token.set(rest.nextToken());
      out.collect(token, once);
    }
  }

  public static void main(String[] paths) throws IOException {
    JobConf job = new JobConf(CountWords.class);
    job.setMapperClass(CountWords.class);
    job.setCombinerClass(LongSumReducer.class);
    job.setReducerClass(LongSumReducer.class);
    job.setOutputKeyClass(Text.class);
    job.setOutputValueClass(LongWritable.class);
    FileInputFormat.addInputPath(job, new Path(paths[0]));
    FileOutputFormat.setOutputPath(job, new Path(paths[1]));
    JobClient.runJob(job);
  }
}

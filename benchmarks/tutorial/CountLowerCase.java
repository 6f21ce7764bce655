import java.io.IOException;
import java.util.StringTokenizer;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.*;
import org.apache.hadoop.mapreduce.*;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;

/** A pair for every word in lower case, and a combiner, with the mapreduce API. */
public class CountLowerCase extends Mapper<LongWritable, Text, Text, IntWritable> {
  private final Text token = new Text();
  private final IntWritable once = new IntWritable(1);

  @Override
  protected void map(LongWritable at, Text line, Context out)
      throws IOException, InterruptedException {
    for (StringTokenizer rest = new StringTokenizer(line.toString()); rest.hasMoreTokens(); ) {
      token.set(rest.nextToken().toLowerCase());
      out.write(token, once);
    }
  }

  public static void main(String[] paths) throws Exception {
    Job job = Job.getInstance();
    job.setJarByClass(CountLowerCase.class);
    job.setMapperClass(CountLowerCase.class);
    job.setCombinerClass(IntSumReducer.class);
    job.setReducerClass(IntSumReducer.class);
    job.setOutputKeyClass(Text.class);
    job.setOutputValueClass(IntWritable.class);
    FileInputFormat.addInputPath(job, new Path(paths[0]));
    FileOutputFormat.setOutputPath(job, new Path(paths[1]));
    System.exit(job.waitForCompletion(true) ? 0 : 1);
  }
}

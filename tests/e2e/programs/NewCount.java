import java.io.IOException;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;

/** Counts words with the mapreduce API. `#3` counts three times, and each map adds $EXTRA. */
public class NewCount {
  public static class Words extends Mapper<Object, Text, Text, IntWritable> {
    @Override
    protected void setup(Context out) throws IOException, InterruptedException {
      if (System.getenv("EXTRA") != null) {
        out.write(new Text(System.getenv("EXTRA")), new IntWritable(1));
      }
    }

    @Override
    protected void map(Object at, Text line, Context out) throws IOException, InterruptedException {
      for (String word : line.toString().split(" ")) {
        int weight = word.startsWith("#") ? Integer.parseInt(word.substring(1)) : 1;
        out.write(new Text(word), new IntWritable(weight));
      }
    }
  }

  public static void main(String[] paths) throws Exception {
    Job job = Job.getInstance();
    job.setJarByClass(NewCount.class);
    job.setMapperClass(Words.class);
    job.setReducerClass(IntSumReducer.class);
    job.setOutputKeyClass(Text.class);
    job.setOutputValueClass(IntWritable.class);
    FileInputFormat.addInputPath(job, new Path(paths[0]));
    FileOutputFormat.setOutputPath(job, new Path(paths[1]));
    System.exit(job.waitForCompletion(true) ? 0 : 1);
  }
}

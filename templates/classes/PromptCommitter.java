package howdah;

import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.lib.output.FileOutputCommitter;
import org.apache.hadoop.mapreduce.lib.output.PathOutputCommitter;
import org.apache.hadoop.mapreduce.lib.output.PathOutputCommitterFactory;

/**
 * Commits a task that runs inside its master without asking for leave.
 *
 * <p>Such a task often asks before the master has heard that it is done, and then sleeps for a
 * second. It has no rival attempt, and under commit algorithm 1 its files stay hidden until the
 * master commits the job, so the answer decides nothing.
 */
public class PromptCommitter extends org.apache.hadoop.mapred.FileOutputCommitter {
  private static boolean hasNoRival(Configuration conf) {
    return conf.getBoolean("mapreduce.task.uberized", false)
        && conf.getInt(FileOutputCommitter.FILEOUTPUTCOMMITTER_ALGORITHM_VERSION, 2) == 1;
  }

  @Override
  public boolean needsTaskCommit(org.apache.hadoop.mapred.TaskAttemptContext task)
      throws IOException {
    if (hasNoRival(task.getConfiguration()) && super.needsTaskCommit(task)) {
      commitTask(task);
    }
    return super.needsTaskCommit(task);
  }

  /** The same for the mapreduce API. */
  public static class Factory extends PathOutputCommitterFactory {
    @Override
    public PathOutputCommitter createOutputCommitter(Path output, TaskAttemptContext context)
        throws IOException {
      return new FileOutputCommitter(output, context) {
        @Override
        public boolean needsTaskCommit(TaskAttemptContext task) throws IOException {
          if (hasNoRival(task.getConfiguration()) && super.needsTaskCommit(task)) {
            commitTask(task);
          }
          return super.needsTaskCommit(task);
        }
      };
    }
  }
}

package jobkit;

import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;

/** Counts kept inside a mapper, so that Hadoop sorts a record per distinct word, not per word. */
public final class Tally {
    private static final int BYTES_PER_ENTRY = 110;

    private final long budget;
    private Map<String, long[]> counts = new HashMap<>();
    private long bytes;

    public Tally(Configuration conf) {
        long sortBuffer = conf.getLong("mapreduce.task.io.sort.mb", 100) << 20;
        budget = Math.max(4 << 20, (Runtime.getRuntime().maxMemory() - sortBuffer) * 2 / 5);
    }

    public void add(String word) {
        long[] count = counts.get(word);
        if (count == null) {
            counts.put(word, new long[] {1});
            bytes += BYTES_PER_ENTRY + 2L * word.length();
        } else {
            count[0]++;
        }
    }

    public boolean isFull() {
        return bytes > budget;
    }

    /** Hands over each word with its count, in an array of one, and starts again. */
    public Iterable<Map.Entry<String, long[]>> drain() {
        Map<String, long[]> full = counts;
        counts = new HashMap<>();
        bytes = 0;
        return full.entrySet();
    }
}

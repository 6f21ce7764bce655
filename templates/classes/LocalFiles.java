package howdah;

import java.util.Collections;
import java.util.Map;
import org.apache.spark.SparkContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.api.plugin.SparkPlugin;

/**
 * With a local master, bare paths mean local files and HDFS need not be running.
 *
 * <p>No setting can depend on the master, and a program may choose its master in code.
 */
public class LocalFiles implements SparkPlugin, DriverPlugin {
  @Override
  public Map<String, String> init(SparkContext spark, PluginContext context) {
    if (spark.isLocal() && !spark.conf().contains("spark.hadoop.fs.defaultFS")) {
      spark.hadoopConfiguration().set("fs.defaultFS", "file:///");
      if (spark.conf().get("spark.eventLog.dir", "").startsWith("hdfs:")) {
        spark.conf().set("spark.eventLog.enabled", "false");
      }
    }
    return Collections.emptyMap();
  }

  @Override
  public DriverPlugin driverPlugin() {
    return this;
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    return null;
  }
}

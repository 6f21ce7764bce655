import org.apache.spark.api.java.JavaSparkContext;

public class SparkUpper {
  public static void main(String[] paths) {
    try (JavaSparkContext spark = new JavaSparkContext()) {
      spark
          .textFile(paths[0], 1)
          .map(line -> line.toUpperCase() + System.getenv("EXTRA"))
          .saveAsTextFile(paths[1]);
    }
  }
}

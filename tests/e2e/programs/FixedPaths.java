/** Prints its first argument, and takes no notice of the paths that it is given. */
public class FixedPaths {
  public static void main(String[] words) throws Exception {
    System.out.println(words[0]);
    NewCount.main(new String[] {"input.txt", "counts"});
  }
}

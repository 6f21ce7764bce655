package jobkit;

import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.Text;

/** The words of a line, exactly as Python's str.split() finds them. */
public final class Words {
    private static final int LONGEST_LINE = 16 << 20;
    private static final int SHOWN = 200;

    private Words() {}

    /** The file and the line's byte offset in it are for the message, if it cannot be read. */
    public static List<String> of(Text line, Path file, long offset) throws IOException {
        String text = decode(line, file, offset);
        List<String> words = new ArrayList<>();
        int start = 0;
        for (int end = 0; end <= text.length(); end++) {
            if (end == text.length() || isSpace(text.charAt(end))) {
                if (end > start) {
                    words.add(text.substring(start, end));
                }
                start = end + 1;
            }
        }
        return words;
    }

    /** StringTokenizer knows five spaces, and isWhitespace leaves out the ones that do not break. */
    private static boolean isSpace(char c) {
        if (c < 0x80) {
            return c <= ' ' && Character.isWhitespace(c);
        }
        return c == 0x85 || Character.isSpaceChar(c);
    }

    private static String decode(Text line, Path file, long offset) throws IOException {
        if (line.getLength() > LONGEST_LINE) {
            throw new IOException(file + ", byte " + offset
                + ": the line is longer than 16 MiB. Break it into shorter lines.");
        }
        String text = line.toString();
        try {
            // toString() puts U+FFFD in place of bad bytes, but the text may also hold a real one.
            boolean doubtful = text.indexOf(0xFFFD) >= 0;
            return doubtful ? Text.decode(line.getBytes(), 0, line.getLength(), false) : text;
        } catch (CharacterCodingException error) {
            throw new IOException(file + ", byte " + offset + ": this is not UTF-8: "
                + text.substring(0, Math.min(SHOWN, text.length()))
                + " Name the file's encoding, as in --encoding=windows-1252.");
        }
    }
}

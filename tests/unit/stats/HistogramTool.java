import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.Scanner;
import java.util.zip.DataFormatException;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.HistogramIterationValue;

/** The reference side of test_hdr_java.py, which describes the commands. */
public class HistogramTool {
    static String encode(String[] words) {
        Histogram histogram = new Histogram(3);
        for (int i = 1; i < words.length; i += 2) {
            histogram.recordValueWithCount(Long.parseLong(words[i]), Long.parseLong(words[i + 1]));
        }
        ByteBuffer buffer = ByteBuffer.allocate(histogram.getNeededByteBufferCapacity());
        int size = histogram.encodeIntoCompressedByteBuffer(buffer);
        return Base64.getEncoder().encodeToString(Arrays.copyOf(buffer.array(), size));
    }

    static String decode(String[] words) throws DataFormatException {
        ByteBuffer buffer = ByteBuffer.wrap(Base64.getDecoder().decode(words[1]));
        Histogram histogram = Histogram.decodeFromCompressedByteBuffer(buffer, 0);
        StringBuilder out = new StringBuilder(histogram.getTotalCount() + ";");
        for (HistogramIterationValue bucket : histogram.recordedValues()) {
            long value = bucket.getValueIteratedTo();
            out.append(" " + histogram.lowestEquivalentValue(value));
            out.append(" " + histogram.highestEquivalentValue(value));
            out.append(" " + bucket.getCountAtValueIteratedTo());
        }
        out.append(";");
        for (int i = 2; i < words.length; i++) {
            out.append(" " + histogram.getValueAtPercentile(Double.parseDouble(words[i])));
        }
        return out.toString();
    }

    public static void main(String[] arguments) throws DataFormatException {
        Scanner input = new Scanner(System.in);
        while (input.hasNextLine()) {
            String[] words = input.nextLine().split(" ");
            System.out.println(words[0].equals("encode") ? encode(words) : decode(words));
        }
    }
}

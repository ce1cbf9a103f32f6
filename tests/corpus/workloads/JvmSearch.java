import java.util.*;
import java.util.stream.*;

/** A text index whose documents are replaced all the time, so that the old generation fills. */
public class JvmSearch {
    record Document(String text, Map<String, Integer> counts) {}

    static final Random random = new Random(1);
    static final String[] words =
        random.ints(5000, 0, 1 << 30).mapToObj(i -> Integer.toString(i, 36)).toArray(String[]::new);
    static final Document[] documents = new Document[20_000];
    static volatile Object sink;
    static int next;

    static void ingest(int count) {
        for (int i = 0; i < count; i++) {
            StringJoiner text = new StringJoiner(" ");
            for (int j = 0; j < 30; j++)
                text.add(words[random.nextInt(words.length)]);
            Map<String, Integer> counts = new HashMap<>();
            for (String word : text.toString().split(" "))
                counts.merge(word, 1, Integer::sum);
            sink = new Document(text.toString(), counts);
            if (i % 10 == 0)
                documents[next++ % documents.length] = (Document) sink;
        }
    }

    static Stream<Document> some(int count) {
        int from = random.nextInt(documents.length - count);
        return Arrays.stream(documents, from, from + count);
    }

    public static void main(String[] args) throws Exception {
        ingest(10 * documents.length);
        Stages.run(args, Map.of(
            "ingest", () -> ingest(400),
            "vocabulary", () -> sink = some(150).flatMap(d -> d.counts().keySet().stream())
                .collect(Collectors.toCollection(TreeSet::new)),
            "highlight", () -> some(200).forEach(d -> sink = d.text().replaceAll("[a-f]\\w+", "<b>$0</b>")),
            "report", () -> some(800).forEach(d -> sink = String.format("%8.3f %x", random.nextDouble(), d.text().length())),
            "encode", () -> some(3000).forEach(d -> sink = UUID.nameUUIDFromBytes(d.text().getBytes()))));
    }
}

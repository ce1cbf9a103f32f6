import java.util.*;
import java.util.stream.*;

/** Allocating jobs over a large live heap, so that the collector's pauses interrupt them. */
public class JvmHeap {
    record Session(String user, List<Integer> history) {}

    record Node(Node left, Node right) {}

    static final Random random = new Random(1);
    static volatile Object sink;

    static Session session(int id) {
        List<Integer> history = new ArrayList<>();
        for (int i = 0; i < 8; i++)
            history.add(id + i);
        return new Session("user-" + id, history);
    }

    static Node tree(int depth) {
        return depth == 0 ? null : new Node(tree(depth - 1), tree(depth - 1));
    }

    public static void main(String[] args) throws Exception {
        Session[] sessions = IntStream.range(0, 400_000).mapToObj(JvmHeap::session).toArray(Session[]::new);
        Node[] forest = new Node[64];
        String line = random.ints(5000).mapToObj(Integer::toHexString).collect(Collectors.joining(","));
        Stages.run(args, Map.of(
            "sessions", () -> {
                for (int i = 0; i < 5000; i++) {
                    int id = random.nextInt(sessions.length);
                    sink = session(id);
                    if (i % 50 == 0)
                        sessions[id] = (Session) sink;
                }
            },
            "trees", () -> {
                for (int i = 0; i < 16; i++)
                    forest[random.nextInt(forest.length)] = tree(12);
            },
            "group", () -> sink = random.ints(3000, 0, sessions.length).mapToObj(id -> sessions[id])
                .collect(Collectors.groupingBy(s -> s.history().get(0) % 500)),
            "split", () -> {
                StringBuilder out = new StringBuilder();
                for (String field : line.split(","))
                    out.append(field.toUpperCase(Locale.ROOT)).append(';');
                sink = out.toString();
            },
            "queue", () -> {
                PriorityQueue<Double> queue = new PriorityQueue<>();
                for (int i = 0; i < 5000; i++)
                    queue.add(random.nextDouble());
                while (!queue.isEmpty())
                    sink = queue.poll();
            }));
    }
}

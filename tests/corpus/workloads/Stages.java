import java.io.IOException;
import java.io.PrintWriter;
import java.util.*;

/** Runs jobs in random order for random lengths and logs when each one starts. */
class Stages {
    static double now() {
        return System.nanoTime() / 1e9;
    }

    /** args: TRUTH.csv SEED SECONDS [ONLY_JOB] */
    static void run(String[] args, Map<String, Runnable> jobs) throws IOException {
        List<String> names = args.length > 3 ? List.of(args[3]) : List.copyOf(new TreeSet<>(jobs.keySet()));
        for (double warm = now() + 3; now() < warm;)
            names.forEach(name -> jobs.get(name).run());
        SplittableRandom order = new SplittableRandom(Long.parseLong(args[1]));
        try (PrintWriter truth = new PrintWriter(args[0])) {
            truth.printf(Locale.ROOT, "time,%s%n", "label");
            double stop = now() + Double.parseDouble(args[2]);
            for (int at = -1; now() < stop;) {
                int next = (at + 1 + (int) (order.nextDouble() * (names.size() - 1))) % names.size();
                if (next != at)
                    truth.printf(Locale.ROOT, "%.6f,%s%n", now(), names.get(next));
                at = next;
                Runnable job = jobs.get(names.get(at));
                for (double until = now() + 0.08 * Math.pow(15, order.nextDouble()); now() < until;)
                    job.run();
            }
            truth.printf(Locale.ROOT, "%.6f,end%n", now());
        }
    }
}

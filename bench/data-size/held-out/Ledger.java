// SPDX-License-Identifier: GPL-2.0-or-later
// Transfers between accounts in a HashMap.
import java.io.IOException;
import java.io.PrintWriter;
import java.lang.management.ManagementFactory;
import java.util.HashMap;
import java.util.Locale;
import java.util.SplittableRandom;

public class Ledger {
    static final class Account {
        long balance = 1000;
        int transfers;
    }

    private final HashMap<Long, Account> accounts = new HashMap<>();
    private final SplittableRandom random = new SplittableRandom(1);

    Ledger(int count) {
        for (int i = 0; i < count; i++)
            accounts.put(number(i), new Account());
    }

    static long number(int index) {
        return 4_000_000_000L + 7919L * index;
    }

    Account pick() {
        return accounts.get(number(random.nextInt(accounts.size())));
    }

    void step() {
        for (int i = 0; i < 2000; i++) {
            Account from = pick(), to = pick();
            long amount = from.balance / 16;
            from.balance -= amount;
            to.balance += amount;
            from.transfers++;
        }
    }

    static double now() {
        return System.nanoTime() / 1e9;
    }

    static double cpu() {
        return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() / 1e9;
    }

    public static void main(String[] arguments) throws IOException {
        Ledger[] ledgers = {new Ledger(300), new Ledger(5_000_000)};
        // The compiler and the collector finish their work before the first turn.
        System.gc();
        for (int i = 0; i < 600; i++)
            ledgers[i % 2].step();

        try (PrintWriter truth = new PrintWriter(arguments[0])) {
            truth.println("time,label,steps,cpu");
            for (int turn = 0; turn < arguments.length - 1; turn++) {
                double used = cpu(), start = now();
                double end = start + Double.parseDouble(arguments[turn + 1]);
                long steps = 0;
                for (; now() < end; steps++)
                    ledgers[turn % 2].step();
                truth.printf(Locale.ROOT, "%.6f,%s,%d,%.6f%n", start,
                             turn % 2 == 0 ? "small" : "large", steps, cpu() - used);
            }
            truth.printf(Locale.ROOT, "%.6f,end,0,0%n", now());
        }
    }
}

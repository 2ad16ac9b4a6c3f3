import java.util.concurrent.locks.ReentrantLock;

/** Two threads contend, for the seconds given, in each kind of thing that a JVM holds. */
final class Objects {
    static class Account {
        volatile int debits, holds;
    }

    static final class Savings extends Account {
        volatile int credits, interest;
    }

    static final class Totals {
        static volatile int opened, closed, audited, frozen;
    }

    static final class Node {
        volatile Object next;
        long p0, p1, p2, p3, p4, p5, p6, p7, p8, p9, p10, p11, p12, p13, p14, p15;
    }

    static final Savings savings = new Savings();
    static final long[] slots = new long[64];
    static final ReentrantLock lock = new ReentrantLock();
    static final Node[] nodes = {new Node(), new Node()};
    static volatile int first = 20;

    static void debit() {
        for (int round = 0; round < 1000; round++) {
            savings.debits++;
            savings.holds++;
        }
    }

    static void credit() {
        for (int round = 0; round < 1000; round++) {
            savings.credits++;
            savings.interest++;
        }
    }

    static void open() {
        for (int round = 0; round < 1000; round++) {
            Totals.opened++;
            Totals.audited++;
        }
    }

    static void close() {
        for (int round = 0; round < 1000; round++) {
            Totals.closed++;
            Totals.frozen++;
        }
    }

    /* Two slots a thread, so that some are neighbours wherever the array lies. */
    static void count(int thread) {
        for (int round = 0; round < 1000; round++) {
            slots[first + thread + 2 * (round & 1)]++;
            java.lang.invoke.VarHandle.fullFence();
        }
    }

    static void link(int thread) {
        for (int round = 0; round < 1000; round++)
            nodes[thread].next = nodes;
    }

    static void take() {
        for (int round = 0; round < 1000; round++) {
            while (!lock.tryLock())
                Thread.onSpinWait();
            lock.unlock();
        }
    }

    static void work(String kind, int thread) {
        switch (kind) {
        case "fields": if (thread == 0) debit(); else credit(); break;
        case "statics": if (thread == 0) open(); else close(); break;
        case "array": count(thread); break;
        case "cards": link(thread); break;
        case "lock": take(); break;
        default: throw new IllegalArgumentException(kind);
        }
    }

    /** The arguments are the seconds for each kind, and the kinds. */
    public static void main(String[] arguments) throws InterruptedException {
        for (int index = 1; index < arguments.length; index++) {
            String kind = arguments[index];
            long end = System.nanoTime() + (long) (1e9 * Double.parseDouble(arguments[0]));
            Thread[] threads = new Thread[2];
            for (int number = 0; number < threads.length; number++) {
                int thread = number;
                threads[number] = new Thread(() -> {
                    while (System.nanoTime() < end)
                        work(kind, thread);
                });
                threads[number].start();
            }
            for (Thread thread : threads)
                thread.join();
        }
    }
}

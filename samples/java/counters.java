import java.util.concurrent.atomic.AtomicLongArray;

/** Each thread counts in its own elements of an array. The fix leaves a line between the threads. */
final class Counters {
    private static final int STRIDE = Workload.FIXED ? 16 : 1;
    /* The first elements share a line with the array's length, which every access checks. */
    private static final int FIRST = 16;

    private static void count(AtomicLongArray counts, int thread, int rounds) {
        for (int round = 0; round < rounds; round++)
            counts.incrementAndGet(FIRST + (thread + 2 * (round & 1)) * STRIDE);
    }

    public static void main(String[] arguments) {
        AtomicLongArray counts = new AtomicLongArray(128);
        Workload.run(arguments, rounds -> count(counts, 0, rounds),
                     rounds -> count(counts, 1, rounds));
    }
}

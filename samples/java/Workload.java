import java.util.concurrent.Phaser;

/**
 * Runs a sample's workers side by side, for SECONDS or "-n ROUNDS". With -Dfixed=true a sample is
 * its own fixed twin.
 */
final class Workload {
    static final boolean FIXED = Boolean.getBoolean("fixed");
    private static final int BATCH_ROUNDS = 10_000;

    interface Worker {
        void work(int rounds);
    }

    static void run(String[] arguments, Worker... workers) {
        boolean counted = arguments.length == 2 && arguments[0].equals("-n");
        long rounds = counted ? Long.parseLong(arguments[1]) : Long.MAX_VALUE;
        double seconds = counted ? Double.POSITIVE_INFINITY
                                 : arguments.length > 0 ? Double.parseDouble(arguments[0]) : 1;
        Phaser start = new Phaser(workers.length);
        for (Worker worker : workers) {
            new Thread(() -> {
                start.arriveAndAwaitAdvance();
                long began = System.nanoTime();
                for (long left = rounds; left > 0 && System.nanoTime() - began < seconds * 1e9;
                     left -= BATCH_ROUNDS)
                    worker.work((int) Math.min(left, BATCH_ROUNDS));
            }, "worker").start();
        }
    }
}

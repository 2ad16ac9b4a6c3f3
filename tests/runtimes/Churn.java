import java.io.IOException;
import java.io.PrintWriter;
import java.lang.reflect.Field;
import java.util.concurrent.CyclicBarrier;
import sun.misc.Unsafe;

/**
 * Two threads count in neighbouring fields of objects that are replaced, and moved by collections,
 * while new classes make the JVM compile their loop again. It logs every address that those fields
 * have had. Run it with -XX:-UseCompressedOops, so that a reference is an address.
 */
final class Churn {
    interface Counter {
        void count(int thread);
    }

    static final class Orders implements Counter {
        volatile int placed, shipped;

        public void count(int thread) {
            if (thread == 0) placed++; else shipped++;
        }
    }

    static final class Visits implements Counter {
        volatile long since;
        volatile int entered, left;

        public void count(int thread) {
            if (thread == 0) entered++; else left++;
        }
    }

    static final class Votes implements Counter {
        volatile short ayes, noes;

        public void count(int thread) {
            if (thread == 0) ayes++; else noes++;
        }
    }

    static final int PHASES = 24, ROUNDS = 200, GARBAGE_BYTES = 4096;
    static final Unsafe UNSAFE = unsafe();
    static final StringBuffer LOG = new StringBuffer();
    static volatile Counter counter;
    static final Object[] garbage = new Object[512];

    static Unsafe unsafe() {
        try {
            Field field = Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            return (Unsafe) field.get(null);
        } catch (ReflectiveOperationException error) {
            throw new AssertionError(error);
        }
    }

    /* Returns the address, after logging it if it is not the LAST one. */
    static long locate(Object[] holder, long last) {
        long address = UNSAFE.getLong(holder, (long) Unsafe.ARRAY_OBJECT_BASE_OFFSET);
        if (address != last)
            for (Field field : holder[0].getClass().getDeclaredFields())
                LOG.append("0x" + Long.toHexString(address + UNSAFE.objectFieldOffset(field)) + "|"
                           + holder[0].getClass().getName() + "." + field.getName() + "\n");
        return address;
    }

    static void phaseRun(int thread, int batches) {
        Counter current = counter;
        Object[] holder = {current};
        long address = 0;
        for (int batch = 0; batch < batches; batch++) {
            address = locate(holder, address);
            for (int round = 0; round < ROUNDS; round++)
                current.count(thread);
            address = locate(holder, address);
            garbage[128 + 256 * thread] = new byte[GARBAGE_BYTES];
        }
    }

    /** The arguments are the batches in each phase, and the log's path. */
    public static void main(String[] arguments) throws InterruptedException, IOException {
        int batches = Integer.parseInt(arguments[0]);
        int[] phase = {0};
        CyclicBarrier next = new CyclicBarrier(2, () -> {
            int kind = phase[0]++ * 5 / PHASES % 3;
            counter = kind == 0 ? new Orders() : kind == 1 ? new Visits() : new Votes();
        });
        Thread[] threads = new Thread[2];
        for (int number = 0; number < threads.length; number++) {
            int thread = number;
            threads[number] = new Thread(() -> {
                try {
                    for (int index = 0; index < PHASES; index++) {
                        next.await();
                        phaseRun(thread, batches);
                    }
                } catch (Exception error) {
                    throw new AssertionError(error);
                }
            });
            threads[number].start();
        }
        for (Thread thread : threads)
            thread.join();
        try (PrintWriter log = new PrintWriter(arguments[1])) {
            log.print(LOG);
        }
        Visits last = (Visits) counter;
        System.out.println(last.entered + " " + last.left);
        System.exit(7);
    }
}

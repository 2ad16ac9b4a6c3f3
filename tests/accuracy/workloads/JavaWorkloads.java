import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.IntFunction;
import java.util.function.Supplier;

/** Behaves as main.c does, for the twin that the property "twin" names. */
final class JavaWorkloads {
    static final String TWIN = System.getProperty("twin");
    static final boolean SPLIT = !TWIN.equals("shared"), UNSHARED = TWIN.equals("unshared");
    static final int BATCH_ROUNDS = 2000, WARMING_BATCHES = 300;

    interface Worker {
        void work(int rounds);
    }

    record Workload(String name, String expected, String twins, long rounds,
                    Supplier<IntFunction<Worker>> prepare) {}

    /* Each thread's own, with unused bytes between them, or one for both. */
    static <T> List<T> ownOrShared(Supplier<T> make) {
        T first = make.get();
        gap = new byte[4096];
        return List.of(first, UNSHARED ? make.get() : first);
    }

    static volatile byte[] gap;
    static volatile long sink;

    static final class Traffic {
        volatile long received, receivedBytes, sent, sentBytes;
    }

    /* Another object stands for a padded class: the thread's fields have a line to themselves. */
    static IntFunction<Worker> fields() {
        Traffic in = new Traffic();
        gap = new byte[4096];
        Traffic out = SPLIT ? new Traffic() : in;
        return thread -> thread == 0 ? rounds -> {
            for (int round = 0; round < rounds; round++) {
                in.received++;
                in.sentBytes++;
            }
        } : rounds -> {
            for (int round = 0; round < rounds; round++) {
                out.sent++;
                out.receivedBytes++;
            }
        };
    }

    static IntFunction<Worker> atomicArray() {
        AtomicLongArray counts = new AtomicLongArray(128);
        int stride = SPLIT ? 16 : 1;
        return thread -> rounds -> {
            for (int round = 0; round < rounds; round++)
                counts.incrementAndGet(16 + (thread + 2 * (round & 1)) * stride);
        };
    }

    static IntFunction<Worker> atomicLong() {
        List<AtomicLong> totals = ownOrShared(AtomicLong::new);
        return thread -> rounds -> {
            AtomicLong total = totals.get(thread);
            for (int round = 0; round < rounds; round++)
                total.incrementAndGet();
        };
    }

    static IntFunction<Worker> longAdder() {
        List<LongAdder> totals = ownOrShared(LongAdder::new);
        return thread -> rounds -> {
            LongAdder total = totals.get(thread);
            for (int round = 0; round < rounds; round++)
                total.increment();
        };
    }

    static ConcurrentHashMap<Integer, Integer> mapFill() {
        ConcurrentHashMap<Integer, Integer> map = new ConcurrentHashMap<>();
        for (int key = 0; key < 64; key++)
            map.put(key, key);
        return map;
    }

    static IntFunction<Worker> mapHotKey() {
        List<ConcurrentHashMap<Integer, Integer>> maps = ownOrShared(JavaWorkloads::mapFill);
        return thread -> rounds -> {
            ConcurrentHashMap<Integer, Integer> map = maps.get(thread);
            for (int round = 0; round < rounds; round++)
                map.put(32, round & 63);
        };
    }

    static IntFunction<Worker> mapReaders() {
        List<ConcurrentHashMap<Integer, Integer>> maps = ownOrShared(JavaWorkloads::mapFill);
        return thread -> rounds -> {
            ConcurrentHashMap<Integer, Integer> map = maps.get(thread);
            long sum = 0;
            for (int round = 0; round < rounds; round++)
                sum += map.get(round & 63);
            if (sum == 1)
                sink = sum;
        };
    }

    static final class Account {
        long balance;
    }

    static IntFunction<Worker> monitor() {
        List<Account> accounts = ownOrShared(Account::new);
        return thread -> rounds -> {
            Account[] same = {accounts.get(thread), accounts.get(thread)};
            for (int round = 0; round < rounds; round++) {
                synchronized (same[round & 1]) {
                    same[round & 1].balance++;
                }
            }
        };
    }

    static final List<Workload> WORKLOADS = List.of(
        new Workload("java_fields", "false", "split", 100_000_000, JavaWorkloads::fields),
        new Workload("java_atomic_array", "false", "split", 200_000_000,
                     JavaWorkloads::atomicArray),
        new Workload("java_atomic_long", "true", "unshared", 200_000_000,
                     JavaWorkloads::atomicLong),
        new Workload("java_long_adder", "clean", "unshared", 800_000_000, JavaWorkloads::longAdder),
        new Workload("java_map_hot_key", "true mixed", "unshared", 50_000_000,
                     JavaWorkloads::mapHotKey),
        new Workload("java_map_readers", "quiet", "unshared", 2_000_000_000,
                     JavaWorkloads::mapReaders),
        new Workload("java_monitor", "true", "unshared", 50_000_000, JavaWorkloads::monitor));

    static long threadCpuNanoseconds() {
        try {
            String times = Files.readString(Path.of("/proc/thread-self/schedstat"));
            return Long.parseLong(times.substring(0, times.indexOf(' ')));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    /* Times only the workers, and only once they are compiled, since the twins' runs are short. */
    static void measure(Workload workload, long thousandths) throws InterruptedException {
        IntFunction<Worker> workers = workload.prepare().get();
        long batches = workload.rounds() * thousandths / 1000 / BATCH_ROUNDS;
        AtomicLong cpuNanoseconds = new AtomicLong();
        Phaser warm = new Phaser(3);
        Thread[] threads = new Thread[2];
        for (int number = 0; number < threads.length; number++) {
            Worker worker = workers.apply(number);
            threads[number] = new Thread(() -> {
                for (int batch = 0; batch < WARMING_BATCHES; batch++)
                    worker.work(BATCH_ROUNDS);
                long before = threadCpuNanoseconds();
                warm.arriveAndAwaitAdvance();
                for (long batch = 0; batch < batches; batch++)
                    worker.work(BATCH_ROUNDS);
                cpuNanoseconds.addAndGet(threadCpuNanoseconds() - before);
            }, "worker");
            threads[number].start();
        }
        warm.arriveAndAwaitAdvance();
        long start = System.nanoTime();
        for (Thread thread : threads)
            thread.join();
        System.out.printf(Locale.ROOT,
                          "{\"expected\": \"%s\", \"first\": \"0\", \"end\": \"0\", "
                              + "\"cpu_seconds\": %f, \"seconds\": %f}%n",
                          workload.expected(), cpuNanoseconds.get() / 1e9,
                          (System.nanoTime() - start) / 1e9);
    }

    public static void main(String[] arguments) throws InterruptedException {
        for (Workload workload : WORKLOADS) {
            if (arguments.length == 0)
                System.out.println(workload.name() + " " + workload.twins());
            else if (arguments[0].equals(workload.name()))
                measure(workload, Long.parseLong(arguments[1]));
        }
    }
}

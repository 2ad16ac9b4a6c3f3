/** Two threads read the same settings, which nobody writes. There is nothing to fix. */
final class ReadOnly {
    static final class Settings {
        volatile long limit = 3, timeout = 5;
    }

    private static void serve(Settings settings, int rounds) {
        long sum = 0;
        for (int round = 0; round < rounds; round++)
            sum = sum * 31 + settings.limit + settings.timeout;
        if (sum == 1)
            System.out.println(sum);
    }

    public static void main(String[] arguments) {
        Settings first = new Settings(), second = Workload.FIXED ? new Settings() : first;
        Workload.run(arguments, rounds -> serve(first, rounds), rounds -> serve(second, rounds));
    }
}

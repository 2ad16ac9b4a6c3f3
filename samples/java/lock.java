/** Two threads need one lock for every deposit. The fix gives each thread an account of its own. */
final class Lock {
    static final class Account {
        private long balance;

        synchronized void deposit() {
            balance++;
        }
    }

    private static void deposit(Account[] accounts, int rounds) {
        /* Alternating keeps the compiler from holding the lock across rounds. */
        for (int round = 0; round < rounds; round++)
            accounts[round & 1].deposit();
    }

    /* Its neighbours in memory are not used, and keep other threads' data out of its lines. */
    private static Account[] accountOpen() {
        Account[] all = new Account[32];
        for (int index = 0; index < all.length; index++)
            all[index] = new Account();
        return new Account[] {all[16], all[16]};
    }

    public static void main(String[] arguments) {
        Account[] first = accountOpen(), second = Workload.FIXED ? accountOpen() : first;
        Workload.run(arguments, rounds -> deposit(first, rounds), rounds -> deposit(second, rounds));
    }
}

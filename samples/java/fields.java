/**
 * A reader and a writer count in fields of one object. The JVM orders a class's fields as it likes,
 * but puts a superclass's first, so the fix pads by inheritance.
 */
final class Fields {
    static final class Traffic {
        volatile long received, sent, receivedBytes, sentBytes;

        void receive(int rounds) {
            for (int round = 0; round < rounds; round++) {
                received++;
                receivedBytes += 512;
            }
        }

        void send(int rounds) {
            for (int round = 0; round < rounds; round++) {
                sent++;
                sentBytes += 512;
            }
        }
    }

    /* Calls and casts read the object's header, so that too needs a line without writers. */
    static class Head {
        long h0, h1, h2, h3, h4, h5, h6, h7;
    }

    static class Inbound extends Head {
        volatile long received, receivedBytes;
    }

    static class Gap extends Inbound {
        long p0, p1, p2, p3, p4, p5, p6, p7;
    }

    static final class PaddedTraffic extends Gap {
        volatile long sent, sentBytes;

        void receive(int rounds) {
            for (int round = 0; round < rounds; round++) {
                received++;
                receivedBytes += 512;
            }
        }

        void send(int rounds) {
            for (int round = 0; round < rounds; round++) {
                sent++;
                sentBytes += 512;
            }
        }
    }

    public static void main(String[] arguments) {
        if (Workload.FIXED) {
            PaddedTraffic traffic = new PaddedTraffic();
            Workload.run(arguments, traffic::receive, traffic::send);
        } else {
            Traffic traffic = new Traffic();
            Workload.run(arguments, traffic::receive, traffic::send);
        }
    }
}

import java.lang.management.ManagementFactory;
import java.util.*;
import java.util.concurrent.*;

/** Factories whose deep size has something to do with the VM or its host. */
public class Holders {
    static class Worker extends Thread {
        final long[] buffer = new long[100_000];
    }

    static class Loader extends ClassLoader {
        final long[] cache = new long[100_000];
    }

    static Object worker() { return new Object[] {new Worker()}; }
    static Object loader() { return new Object[] {new Loader()}; }
    static Object mainThread() { return new Object[] {Thread.currentThread(), Holders.class.getClassLoader()}; }

    static Object letters() {
        char[] letters = new char[1000];
        Arrays.fill(letters, 'a');
        return new String(letters);
    }

    static Object numbers() { return new long[Math.max(10, Integer.parseInt("100"))]; }
    static Object byProperty() { return new byte[Integer.getInteger("size", 16)]; }
    static Object byProcessors() { return new long[Runtime.getRuntime().availableProcessors()]; }
    static Object byMemory() { return new byte[(int) (Runtime.getRuntime().maxMemory() >> 20)]; }
    static Object byVariable() { return new byte[System.getenv("SIZE") == null ? 16 : 4096]; }
    static Object byUser() { return System.getProperty("user.dir"); }
    static Object byZone() { return java.time.ZoneId.systemDefault(); }
    static Object allProperties() { return System.getProperties(); }
    static Object byChance() { return new long[new Random().nextInt(1000)]; }
    static Object byVersion() { return new long[System.getProperty("java.specification.version").length()]; }
    static Object seeded() { return new long[new Random(1).nextInt(1000)]; }
    static Object stamped() { return new long[] {System.nanoTime(), Runtime.getRuntime().availableProcessors()}; }

    static Object concurrentMap() {
        Map<Integer, String> map = new ConcurrentHashMap<>();
        for (int i = 0; i < 100; i++) map.put(i, "");
        return map;
    }

    static Object thrownAt(int depth) {
        return depth > 1 ? thrownAt(depth - 1) : new IllegalStateException("boom");
    }

    static Object huge() { return new int[100_000][100_000]; }
    static Object manyRows() { return new int[10_000_000][0]; }

    static Object collecting() {
        Object[] kept = new Object[100_000];
        for (int i = 0; i < kept.length; i++) kept[i] = new Object();
        while (true) System.gc();
    }

    static Object copying() {
        char[] text = new char[10_000_000];
        while (true) new String(text).intern();
    }

    static int depth(int calls) { return calls == 0 ? 0 : 1 + depth(calls - 1); }

    static int printThenDive() {
        System.out.print("waiting");
        return depth(5000);
    }

    /** Prints the bytes that the JVM allocates for an exception, at each depth. */
    public static void main(String[] depths) {
        com.sun.management.ThreadMXBean threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        long id = Thread.currentThread().getId();
        for (String each : depths) {
            int depth = Integer.parseInt(each);
            thrownAt(depth);
            long first = threads.getThreadAllocatedBytes(id), second = threads.getThreadAllocatedBytes(id);
            thrownAt(depth);
            System.out.println(threads.getThreadAllocatedBytes(id) - second - (second - first));
        }
    }
}

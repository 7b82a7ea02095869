import java.util.*;

/** A cache that evicts, keys that are hashed by identity, and a buffer that only a local variable holds. */
public class Churn {
    static final Map<Object, long[]> kept = new LinkedHashMap<Object, long[]>() {
        protected boolean removeEldestEntry(Map.Entry<Object, long[]> eldest) {
            return size() > 300;
        }
    };

    public static void main(String[] arguments) {
        byte[] buffer = new byte[100_000];
        int count = Integer.parseInt(arguments[0]);
        for (int at = 0; at < count; at++) {
            kept.put(new int[1], new long[at % 200]);
        }
        if (arguments.length > 1) System.gc();
        System.out.println(kept.size() + buffer.length);
    }
}

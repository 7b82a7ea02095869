import java.lang.reflect.Field;
import sun.misc.Unsafe;

/** Keeps so many bytes alive, and prints a new object's age after each young collection, and whether it has moved. */
public class Ages {
    static Unsafe unsafe;
    static long base;
    static volatile Object garbage;

    public static void main(String[] arguments) throws Exception {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        unsafe = (Unsafe) field.get(null);
        base = unsafe.arrayBaseOffset(Object[].class);
        long[] seen = new long[42];
        age(seen);
        collectYoung();
        System.gc();
        Object[] held = {new Object(), new byte[Integer.parseInt(arguments[0])]};
        for (int at = 0; at < 40; at += 2) {
            int before = unsafe.getInt(held, base);
            collectYoung();
            seen[at] = age(held[0]);
            seen[at + 1] = unsafe.getInt(held, base) == before ? 0 : 1;
        }
        Object plain = new Object(), hashed = new Object();
        hashed.hashCode();
        collectYoung();
        System.gc();
        seen[40] = age(plain);
        seen[41] = age(hashed);
        for (long each : seen) System.out.println(each);
    }

    static long age(Object subject) {
        return unsafe.getLong(subject, 0L) >> 3 & 15;
    }

    static void collectYoung() {
        Object[] canary = {new Object()};
        int before = unsafe.getInt(canary, base);
        while (unsafe.getInt(canary, base) == before) garbage = new byte[10_000];
    }
}

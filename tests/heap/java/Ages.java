import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import sun.misc.Unsafe;

/** Keeps so many bytes alive, and prints a new object's age after each young collection, and whether it has moved. */
public class Ages {
    static volatile Object garbage;

    public static void main(String[] arguments) throws Exception {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        Unsafe unsafe = (Unsafe) field.get(null);
        long base = unsafe.arrayBaseOffset(Object[].class);
        long[] seen = new long[40];
        unsafe.getLong(seen, 0L);
        unsafe.getInt(seen, 0L);
        System.gc();
        Object[] held = {new Object(), new byte[Integer.parseInt(arguments[0])]};
        for (int at = 0; at < seen.length; at += 2) {
            int before = unsafe.getInt(held, base);
            WeakReference<Object> canary = new WeakReference<>(new Object());
            while (canary.get() != null) garbage = new byte[10_000];
            seen[at] = unsafe.getLong(held[0], 0L) >> 3 & 15;
            seen[at + 1] = unsafe.getInt(held, base) == before ? 0 : 1;
        }
        for (long each : seen) System.out.println(each);
        Object plain = new Object(), hashed = new Object();
        hashed.hashCode();
        WeakReference<Object> canary = new WeakReference<>(new Object());
        while (canary.get() != null) garbage = new byte[10_000];
        System.gc();
        System.out.println(unsafe.getLong(plain, 0L) >> 3 & 15);
        System.out.println(unsafe.getLong(hashed, 0L) >> 3 & 15);
    }
}

import java.lang.ref.WeakReference;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.Supplier;

/** Things to weigh, and code that does not end well. */
public class Stock {
    static class Item {
        long count;
        int version = 1;
        Integer price;
        String unit;
        Class<?> kind;
        List<String> tags = new ArrayList<>();
        char[] code;
    }

    static class Base {
        private static final int[] INHERITED = new int[10];
    }

    static class Derived extends Base {}

    static final Stock INSTANCE = new Stock(300);
    static final int NUMBER = 1;
    static Object nothing;

    final List<Item> items = new ArrayList<>(5000);
    final byte[] shared = new byte[1000], alias = shared;
    final WeakReference<Object> weak = new WeakReference<>(new long[100]);
    final Supplier<Object> lambda = () -> items;

    Stock(int size) {
        for (int i = 0; i < size; i++) {
            Item item = new Item();
            item.count = i;
            item.price = 1000 + i;
            item.unit = new String("kilogram".toCharArray());
            item.kind = i % 2 == 0 ? String.class : Stock.class;
            item.code = new char[] {'a', (char) (i % 2)};
            items.add(item);
        }
    }

    static Object sized(int length) { return new int[length]; }
    static Object sized(long length) { return new long[(int) length]; }
    static Object sized(String text, char last, boolean twice, double share, Object other) {
        return new byte[text.length() * 100 + last + (twice ? 1000 : 0) + (int) (share * 16) + (other == null ? 0 : 8)];
    }

    static Object fromHost(String file) throws Exception {
        System.out.println("{\"not\": json");
        Files.write(Paths.get(file), new byte[1000], StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        Executors.newFixedThreadPool(1).submit(() -> {}).get();
        return Files.readAllBytes(Paths.get(file));
    }

    static Object exits() { System.exit(0); return ""; }
    static Object halts() { Runtime.getRuntime().halt(0); return ""; }
    static Object fails() { throw new IllegalStateException("no stock"); }

    static Object hangs(String file) throws Exception {
        Files.write(Paths.get(file), java.lang.management.ManagementFactory.getRuntimeMXBean().getName().getBytes());
        Thread.sleep(100_000);
        return "";
    }

    static Object crashes() throws Exception {
        java.lang.reflect.Field field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        ((sun.misc.Unsafe) field.get(null)).putAddress(8, 1);
        return "";
    }
}

import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.*;

/** `Planted DUMP` dumps a heap with waste of each kind, and prints what each change frees, and then all of them. */
public class Planted {
    static final int N = 10_000;

    /** Every instance has a value that needs all its bits, so that only what is planted can be advised. */
    static class Unique { final long id = 0x9E3779B97F4A7C15L * ++made; }
    static long made;

    static class Constant extends Unique { long version = 0x123456789L; }
    static class ConstantChild extends Constant { int extra = (int) id; }
    static class Child extends Unique { int extra = (int) id; }
    static class Rare extends Unique { long deletedAt; }
    static class Deleted extends Unique { long deletedAt = id; }
    static class Wide extends Unique { long count; }
    static class Narrow extends Unique { short count; }
    static class Doubles extends Unique { double x, y; int z = (int) id; }
    static class Floats extends Unique { float x, y; int z = (int) id; }
    static class Boxed extends Unique { Long amount; }
    static class Unboxed extends Unique { long amount; }
    static class BoxList extends Unique { Object values; }
    static class Empty extends Unique { Object items; }
    static class Roomy extends Unique { Object items; }
    static class Texts extends Unique { Object text; }
    static class Named extends Unique { String city; }
    static class Deep extends Unique { Object value; }
    static class Twice extends Unique { String first, second; }
    static class Point { final Object label; final long x; Point(Object label, long x) { this.label = label; this.x = x; } }
    static class Overlap extends Unique { Long code; List<String> tags; long flags, unused; }
    static class Tidy extends Unique { long code; List<String> tags; byte flags; }

    static class Padded extends Unique { long p1, p2, p3, p4, p5, p6, p7; volatile long value; }
    static class Guarded extends Unique { Object lock = new Object(), counter = new AtomicLong(), key; }
    static class Key { long kind = Long.MIN_VALUE + made % 2; }

    static final Map<String, Function<Boolean, IntFunction<Object>>> plants = new LinkedHashMap<>();
    static Object[][] kept;

    static <T> T with(T object, Consumer<T> action) { action.accept(object); return object; }
    static String text(int number) { return new StringBuilder("secret-").append(number).toString(); }
    static int room(int size) { return (int) Math.ceil(size / 0.75); }

    @SuppressWarnings("unchecked")
    static Object filled(Object container, int size) {
        for (int i = 0; i < size; i++) {
            if (container instanceof Map) ((Map<Object, Object>) container).put(new Unique(), Boolean.TRUE);
            else ((Collection<Object>) container).add(new Unique());
        }
        return container;
    }

    static Object collection(int kind, int size, boolean fits) {
        switch (kind) {
            case 0: return new ArrayList<>(fits ? size : 40);
            case 1: return new HashMap<>(fits ? room(size) : 64);
            case 2: return new LinkedHashSet<>(fits ? room(size) : 64);
            case 3: return new ArrayDeque<>(fits ? size : 40);
            case 4: return new Vector<>(fits ? size : 40);
            case 5: return new Hashtable<>(fits ? room(size) : 40);
            case 6: return new IdentityHashMap<>(fits ? size : 40);
            case 7: return new PriorityQueue<>(fits ? Math.max(size, 1) : 40, BY_ID);
            default: return new ConcurrentHashMap<>(fits ? size : 40, 0.75f, 1);
        }
    }

    static final Comparator<Object> BY_ID = Comparator.comparingLong(each -> ((Unique) each).id);

    static Object empty(int kind) {
        switch (kind) {
            case 0: return new ArrayList<>();
            case 1: return with(new HashMap<>(), map -> map.keySet());
            case 2: return new HashSet<>();
            case 3: return new TreeSet<>();
            case 4: return new LinkedList<>();
            case 5: return Collections.unmodifiableList(new ArrayList<>());
            case 6: return new ConcurrentHashMap<>();
            default: return new String[0];
        }
    }

    static Object deep(int i) {
        switch (i % 4) {
            case 0: return new long[] {i % 40, 1, 2};
            case 1: return new Point(new int[] {i % 40}, Long.MIN_VALUE + i % 40);
            case 2: return with(new LinkedHashMap<>(4), map -> { map.put("a", "b"); map.put("c", ("" + i % 40).intern()); });
            default: return with(new LinkedList<>(), list -> { list.add("a"); list.add(("" + i % 40).intern()); });
        }
    }

    /** Makes the value for each key once, if `shares`. */
    static IntFunction<Object> pool(boolean shares, IntFunction<Object> make) {
        Map<Integer, Object> pool = new HashMap<>();
        return key -> shares ? pool.computeIfAbsent(key, make::apply) : make.apply(key);
    }

    static void plant() {
        plants.put("constant-field Constant.version", fixed -> i ->
            i % 2 == 0 ? fixed ? new Unique() : new Constant() : fixed ? new Child() : new ConstantChild());
        plants.put("rare-field Rare.deletedAt", fixed -> i ->
            fixed ? i % 25 == 0 ? new Deleted() : new Unique() : with(new Rare(), it -> it.deletedAt = i % 25 == 0 ? it.id : 0));
        plants.put("narrow-field Wide.count", fixed -> i -> fixed ? new Narrow() : with(new Wide(), it -> it.count = i - 300));
        plants.put("narrow-field Doubles.x", fixed -> i ->
            fixed ? new Floats() : with(new Doubles(), it -> { it.x = i / 4.0; it.y = -i; }));
        plants.put("boxed Boxed.amount", fixed -> i ->
            fixed ? new Unboxed() : with(new Boxed(), it -> it.amount = i % 5 == 0 ? i % 100 : it.id));
        plants.put("boxed BoxList.values", fixed -> i -> with(new BoxList(), it -> {
            Integer[] boxes = {1000 + 3 * i, 1001 + 3 * i, 1002 + 3 * i};
            it.values = fixed ? new int[] {i, i, i} : i % 2 == 0 ? boxes : new ArrayList<>(Arrays.asList(boxes));
        }));
        plants.put("empty-collection Empty.items", fixed -> {
            IntFunction<Object> empties = pool(fixed, Planted::empty);
            return i -> with(new Empty(), it -> it.items = i % 9 == 8 ? filled(new ArrayList<>(1), 1) : empties.apply(i % 9));
        });
        plants.put("oversized-collection Roomy.items", fixed -> i ->
            with(new Roomy(), it -> it.items = filled(collection(i % 9, 1 + i % 13, fixed), 1 + i % 13)));
        plants.put("oversized-collection Texts.text", fixed -> i -> with(new Texts(), it ->
            it.text = with(new StringBuilder(100).append(i % 2 == 0 ? '\u20ac' : 'e').append(i), text -> { if (fixed) text.trimToSize(); })));
        plants.put("duplicate Named.city", fixed -> {
            IntFunction<Object> cities = pool(fixed, Planted::text);
            return i -> with(new Named(), it -> it.city = (String) cities.apply(i % 500));
        });
        plants.put("duplicate Deep.value", fixed -> {
            IntFunction<Object> values = pool(fixed, Planted::deep);
            return i -> with(new Deep(), it -> it.value = values.apply(i % 40));
        });
        plants.put("duplicate Twice.first", fixed -> {
            IntFunction<Object> names = pool(fixed, Planted::text);
            return i -> with(new Twice(), it -> it.first = it.second = (String) names.apply(i % 50));
        });
        plants.put("several Overlap", fixed -> {
            IntFunction<Object> tags = pool(fixed, key ->
                with(new ArrayList<>(fixed ? key % 3 : 30), list -> { while (list.size() < key % 3) list.add(text(key)); }));
            return i -> {
                @SuppressWarnings("unchecked") List<String> list = (List<String>) tags.apply(i % 12);
                if (fixed) return with(new Tidy(), it -> it.tags = list);
                return with(new Overlap(), it -> { it.code = Long.MAX_VALUE - i % 7; it.tags = list; it.flags = i % 100; });
            };
        });
        plants.put("none Padded", fixed -> i -> with(new Padded(), it -> it.value = i));
        plants.put("none Guarded", fixed -> i ->
            with(new Guarded(), it -> it.key = with(new HashSet<>(2), set -> set.add(new Key()))));
    }

    static void build(int at, boolean fixed) {
        IntFunction<Object> make = new ArrayList<>(plants.values()).get(at).apply(fixed);
        for (int i = 0; i < N; i++) kept[at][i] = make.apply(i);
    }

    public static void main(String[] arguments) throws Exception {
        plant();
        kept = new Object[plants.size()][N];
        for (int at = 0; at < 2 * kept.length; at++) build(at / 2, at % 2 == 0);
        System.out.println(String.join(" ", "warm", "up", Long.toString(Scales.liveBytes() - Scales.liveBytes())));
        Scales.dump(arguments[0]);
        long first = Scales.liveBytes(), before = first;
        int at = 0;
        for (String name : plants.keySet()) {
            build(at++, true);
            long after = Scales.liveBytes();
            System.out.println(String.join(" ", name, Long.toString(before - after)));
            before = after;
        }
        System.out.println(String.join(" ", "all", "changes", Long.toString(first - before)));
        System.out.println(String.join(" ", "live", "before", Long.toString(first)));
        System.out.println(String.join(" ", "live", "after", Long.toString(before)));
    }
}

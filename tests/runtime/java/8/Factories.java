import java.math.*;
import java.time.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.stream.*;

/** Each public method makes an object whose deep size is compared with JOL's. */
public class Factories {
    static <T extends Collection<Integer>> T filled(T collection) {
        for (int i = 100; i < 160; i++) collection.add(i);
        return collection;
    }

    static <T extends Map<Long, String>> T filled(T map, int count) {
        for (long i = 0; i < count; i++) map.put(i, "value " + i);
        return map;
    }

    public static Object arrayList() { return filled(new ArrayList<>()); }
    public static Object emptyList() { return new ArrayList<>(); }
    public static Object linkedList() { return filled(new LinkedList<>()); }
    public static Object vector() { return filled(new Vector<>()); }
    public static Object wrappedList() { return Collections.unmodifiableList(Collections.synchronizedList(Arrays.asList(1, "a", 2.0))); }
    public static Object hashMap() { return filled(new HashMap<>(), 300); }
    public static Object linkedHashMap() { return filled(new LinkedHashMap<>(), 50); }
    public static Object treeMap() { return filled(new TreeMap<>(), 50); }
    public static Object hashtable() { return filled(new Hashtable<>(), 50); }
    public static Object identityMap() { return filled(new IdentityHashMap<>(), 50); }
    public static Object weakMap() { return filled(new WeakHashMap<>(), 50); }
    public static Object hashSet() { return filled(new HashSet<>()); }
    public static Object linkedHashSet() { return filled(new LinkedHashSet<>()); }
    public static Object treeSet() { return filled(new TreeSet<>()); }
    public static Object arrayDeque() { return filled(new ArrayDeque<>()); }
    public static Object priorityQueue() { return filled(new PriorityQueue<>()); }
    public static Object concurrentHashMap() { return filled(new ConcurrentHashMap<>(), 100); }
    public static Object emptySkipList() { return new ConcurrentSkipListMap<>(); }
    public static Object concurrentQueue() { return filled(new ConcurrentLinkedQueue<>()); }
    public static Object concurrentDeque() { return filled(new ConcurrentLinkedDeque<>()); }
    public static Object copyOnWrite() { return filled(new CopyOnWriteArrayList<>()); }
    public static Object linkedBlockingQueue() { return filled(new LinkedBlockingQueue<>()); }
    public static Object arrayBlockingQueue() { return filled(new ArrayBlockingQueue<>(64)); }
    public static Object atomics() { return new Object[] {new AtomicInteger(), new AtomicLong(), new AtomicBoolean(), new AtomicReference<>("x"), new AtomicLongArray(9), new LongAdder()}; }
    public static Object latin1() { return "caf\u00e9 au lait"; }
    public static Object utf16() { return "\u4e16\u754c, hello"; }
    public static Object builder() { return new StringBuilder().append("some text that outgrows it").append(12); }
    public static Object sharedText() { String text = "shared"; return new String[] {text, new String(text), "" + text, text + 1}; }
    public static Object boxes() { return new Object[] {1, 1, 1000, 1000, 'c', true, 2L, 3f, 4d, (byte) 5, (short) 6}; }
    public static Object bigDecimal() { return new Object[] {new BigDecimal("19.99"), new BigDecimal("123456789012345678901234567890.5"), BigInteger.TEN.pow(90)}; }
    public static Object bitSet() { BitSet bits = new BitSet(); bits.set(1000); return bits; }
    public static Object uuid() { return UUID.randomUUID(); }
    public static Object times() { return new Object[] {LocalDateTime.of(2024, 1, 2, 3, 4), Instant.ofEpochSecond(9), Duration.ofDays(1), Period.ofDays(2), LocalDate.of(2000, 1, 1).atStartOfDay(ZoneOffset.UTC), new Date(0)}; }
    public static Object optional() { return Optional.of(new int[3][5]); }
    public static Object streamToList() { return IntStream.range(0, 200).boxed().collect(Collectors.toList()); }
    public static Object streamGrouped() { return Stream.of("a", "bb", "cc").collect(Collectors.groupingBy(String::length, Collectors.toSet())); }
    public static Object cycle() { Object[] self = new Object[1]; self[0] = self; return self; }

    static Object map(int count) { return filled(new HashMap<>(), count); }
    static Object tree(int count) { return filled(new TreeMap<>(), count); }
    static Object strings(int count) { List<String> list = new ArrayList<>(); while (list.size() < count) list.add("item " + list.size()); return list; }
}

import java.io.*;
import java.lang.annotation.*;
import java.lang.invoke.*;
import java.lang.ref.*;
import java.lang.reflect.*;
import java.text.*;
import java.time.*;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.stream.*;

class Attempt {
    static void each(Callable<?>... attempts) {
        for (Callable<?> attempt : attempts) {
            try { Out.p(attempt.call()); } catch (Throwable e) { Out.p(e, e.getCause()); }
        }
    }
}

class Nulls {
    Nulls next;
    long[] numbers;
    static Nulls none;
    static int broken = 1;

    static class Broken { static int value = broken / 0; }

    Nulls find(long key, String name) { return null; }

    public static void main(String[] args) {
        Nulls one = new Nulls();
        Attempt.each(
            () -> one.next.next, () -> one.numbers[0] += 2L << broken, () -> none.find(1, ""), () -> one.find(1, "").next = one,
            () -> { Nulls[][] grid = new Nulls[2][2]; int at = 1; return grid[0][at].numbers.length; },
            () -> (broken > 0 ? one.next : none).next, () -> new HashMap<String, Integer>().get("") + 1,
            () -> "".concat(null), () -> Objects.requireNonNull(null), () -> Broken.value);
        try { Out.p(Broken.value); } catch (NoClassDefFoundError e) { Out.p(e); }
    }
}

class Annotated {
    @Retention(RetentionPolicy.RUNTIME) @interface Tag { String value() default "none"; long[] sizes() default {1}; }

    interface Greeter { String greet(int times, String name); void fail(); }

    @Tag("class") static class Subject<T> {
        @Tag(sizes = {2, 3}) Map<String, List<T>> field;
        static final Object FIXED = "";
        long wide;
        <U> void method(T one, U[] more) throws IOException { }
    }

    public static void main(String[] args) throws Exception {
        Field field = Subject.class.getDeclaredField("field"), wide = Subject.class.getDeclaredField("wide");
        Method method = Subject.class.getDeclaredMethod("method", Object.class, Object[].class);
        Out.p(Subject.class.getAnnotation(Tag.class).value(), field.getAnnotation(Tag.class).sizes()[1], field.getGenericType());
        Out.p(method.toGenericString(), Annotated.class.getDeclaredClasses().length, List.class.getPackage().getName());
        Subject<String> subject = new Subject<>();
        wide.setInt(subject, 4);
        Greeter greeter = (Greeter) Proxy.newProxyInstance(Greeter.class.getClassLoader(), new Class<?>[] {Greeter.class}, (proxy, called, given) -> {
            if (given == null) throw new IOException("checked");
            return called.getName() + Arrays.toString(given);
        });
        MethodHandle repeat = MethodHandles.lookup().findVirtual(Greeter.class, "greet", MethodType.methodType(String.class, int.class, String.class));
        try { Out.p((String) repeat.bindTo(greeter).invokeExact(1000, "handle")); } catch (Throwable e) { Out.p(e); }
        Attempt.each(
            () -> wide.getDouble(subject), () -> wide.getInt(subject), () -> method.invoke(subject, 1, 2),
            () -> { field.set(subject, 1); return 0; }, () -> { Subject.class.getDeclaredField("FIXED").set(null, ""); return 0; },
            () -> { Array.set(new String[1], 0, 1); return 0; }, () -> { greeter.fail(); return 0; });
    }
}

class Surroundings {
    public static void main(String[] args) throws Exception {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> Out.p("hook")));
        Out.p(IntStream.range(0, 100).parallel().boxed().collect(Collectors.partitioningBy(n -> n < 3)).get(true));
        Out.p(UUID.nameUUIDFromBytes(new byte[1]));
        Reference<Object> weak = new WeakReference<>(new Object());
        System.gc();
        Thread.currentThread().interrupt();
        Attempt.each(weak::get, () -> { Thread.sleep(1); return 0; }, Thread::interrupted);
    }
}

class SlowLocalesAndZones {
    public static void main(String[] args) throws Exception {
        Out.p(new Scanner("1,200 x").nextInt(), new DecimalFormat("#,##0.0%").format(12.345), String.format(Locale.GERMANY, "%,.1f", 1e4));
        Out.p(Instant.EPOCH.atZone(ZoneId.of("Asia/Tokyo")));
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new ObjectOutputStream(bytes).writeObject(new ArrayList<>(Arrays.asList(1, new AbstractMap.SimpleEntry<>("two", 2), new double[] {3})));
        Out.p(Arrays.deepToString(((List<?>) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject()).toArray()));
    }
}

import java.lang.invoke.*;
import java.util.*;
import java.util.stream.*;

class Records {
    record Point(int x, double y, String label, long[] none, char c, boolean b, float f, long l) { }
    record Range(int low, int high) {
        Range { if (low > high) throw new IllegalArgumentException(low + " > " + high); }
    }

    public static void main(String[] args) {
        Point first = new Point(1, Double.NaN, "a", null, 'c', true, -0f, -1), second = new Point(1, Double.NaN, new String("a"), null, 'c', true, -0f, -1);
        Out.p(first, first.equals(second), first.hashCode(), first.equals(null), new Range(1, 2).equals(new Range(1, 3)), Range.class.isRecord());
        Out.attempt(() -> new Range(2, 1));
    }
}

class SealedTypes {
    sealed interface Shape permits Circle, Square { private String tag() { return "shape"; } default String describe() { return tag(); } }
    record Circle(double radius) implements Shape { }
    record Square(int side) implements Shape { }

    public static void main(String[] args) {
        for (Shape shape : List.of(new Circle(1.5), new Square(2))) {
            var kind = switch (shape.getClass().getSimpleName()) { case "Circle" -> "round"; default -> { yield "angular"; } };
            Out.p(kind, shape instanceof Square square && square.side() > 1, shape.describe());
        }
    }
}

class NewerLibrary {
    public static void main(String[] args) {
        String block = """
            first
              second
            """;
        Out.p(block.lines().map(String::strip).toList(), "ab".repeat(3), " ".isBlank(), "%s!".formatted("hi"), block.indent(1).length());
        Out.p(new TreeMap<>(Map.of("a", 1, "b", 2)), Set.of(1, 2, 3).contains(2), List.copyOf(List.of(1, 2)), Stream.of(1, 2, 3).takeWhile(x -> x < 3).count());
        Out.p(Arrays.mismatch(new byte[20], Arrays.copyOf(new byte[] {0, 0, 0, 0, 0, 0, 0, 0, 0, 1}, 20)), HexFormat.of().formatHex(new byte[] {-1, 2}));
    }
}

class Handles {
    static long total;
    String name;

    public static void main(String[] args) throws Exception {
        VarHandle total = MethodHandles.lookup().findStaticVarHandle(Handles.class, "total", long.class);
        VarHandle name = MethodHandles.lookup().findVarHandle(Handles.class, "name", String.class);
        VarHandle view = MethodHandles.byteArrayViewVarHandle(int[].class, java.nio.ByteOrder.BIG_ENDIAN);
        Handles subject = new Handles();
        Out.p(total.getAndAdd(5), (long) total.getAndBitwiseOr(2L), Handles.total, name.compareAndSet(subject, null, "n"), name.getAcquire(subject));
        Out.p((int) view.get(new byte[] {0, 1, 2, 3, 4}, 1));
    }
}

class FramesAndViews {
    static Class<?> caller() {
        return StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE).getCallerClass();
    }

    public static void main(String[] args) {
        System.out.println(caller());
        StackWalker.getInstance().forEach(frame -> System.out.println(frame.getClassName() + " " + frame.getMethodName() + " " + frame.getLineNumber()));
        var longs = java.lang.invoke.MethodHandles.byteBufferViewVarHandle(long[].class, java.nio.ByteOrder.BIG_ENDIAN);
        for (var buffer : java.util.List.of(java.nio.ByteBuffer.allocate(24), java.nio.ByteBuffer.allocateDirect(24))) {
            longs.set(buffer.position(8).slice(), 4, 0x0102030405060708L);
            System.out.println(buffer.getLong(12) + " " + ProcessHandle.current().isAlive());
        }
    }
}

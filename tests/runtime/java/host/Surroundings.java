import java.io.*;
import java.lang.invoke.*;
import java.lang.management.*;
import java.net.URL;
import java.nio.*;
import java.nio.file.*;
import java.util.*;
import java.util.function.*;
import java.util.zip.*;

/** What libraries ask for as they start. The test puts the resources beside the classes, and in a jar. */
public class Surroundings {
    public static class Greeter implements Supplier<String> {
        public String get() {
            return "hello";
        }
    }

    static class Probing {
        static final Object MADE = new long[new File("secret.txt").exists() ? 100 : 1];
    }

    static String line(InputStream in) throws IOException {
        return in == null ? null : new BufferedReader(new InputStreamReader(in, "UTF-8")).readLine();
    }

    public static void main(String[] args) throws Throwable {
        ClassLoader loader = Surroundings.class.getClassLoader();
        for (Supplier<?> each : ServiceLoader.load(Supplier.class)) System.out.println(each.get());
        for (URL url : Collections.list(loader.getResources("data/a b.txt"))) System.out.println(url.getProtocol() + " " + line(url.openStream()));
        System.out.println(line(new ClassLoader(loader) { }.getResourceAsStream("data/a b.txt")));
        System.out.println(Files.readAllLines(Paths.get(Surroundings.class.getResource("/data/a b.txt").toURI())));
        System.out.println(loader.getResource("missing") + " " + line(loader.getResourceAsStream("../secret.txt")));
        System.out.println(line(new GZIPInputStream(Surroundings.class.getResourceAsStream("data/packed.gz"), 8)));
        System.out.println(ResourceBundle.getBundle("data.words", Locale.GERMANY).getString("yes"));
        System.out.println(Paths.get("/srv", "app/../data").normalize().relativize(Paths.get("/srv/logs/a.txt")));

        ByteBuffer direct = ByteBuffer.allocateDirect(64);
        direct.asIntBuffer().put(new int[] {1, 2, 3, 4, 5, 6, 7, 8, 9, 10});
        byte[] copy = new byte[12];
        direct.putDouble(4, 1.5).get(copy);
        System.out.println(Arrays.toString(copy) + direct.order(ByteOrder.LITTLE_ENDIAN).getLong(33));

        System.out.println(ManagementFactory.getRuntimeMXBean().getName().matches("\\d+@.+"));
        System.out.println(ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getMax() > 0);
        System.out.println(ManagementFactory.getPlatformMXBean(com.sun.management.HotSpotDiagnosticMXBean.class).getVMOption("ObjectAlignmentInBytes").getValue());

        MethodHandle concat = MethodHandles.lookup().findVirtual(String.class, "concat", MethodType.methodType(String.class, String.class));
        CallSite site = LambdaMetafactory.metafactory(MethodHandles.lookup(), "get", concat.type().changeReturnType(Supplier.class),
                MethodType.methodType(Object.class), concat, MethodType.methodType(String.class));
        System.out.println(((Supplier<?>) site.getTarget().bindTo("a").bindTo("b").invoke()).get());
    }

    static Object buffers() {
        ByteBuffer.allocateDirect(7);
        ByteBuffer kept = ByteBuffer.allocateDirect(5000);
        return new Object[] {kept, kept.slice()};
    }

    static Object manyBuffers() {
        for (int i = 0; i < 10; i++) ByteBuffer.allocateDirect(400_000);
        return ByteBuffer.allocateDirect(2_000_000);
    }

    static Object probing() {
        return Probing.MADE;
    }

    static Object linked() throws IOException {
        return new Object[] {line(Surroundings.class.getResourceAsStream("link.txt"))};
    }

    static Object located() {
        return Surroundings.class.getResource("data/a b.txt").toString();
    }
}

import java.io.File;
import java.lang.reflect.Field;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Scanner;

/** For each line of a class name and its class path, split by tabs: the size of the class that this JVM loads. */
public class Sizer {
    public static void main(String[] arguments) throws Exception {
        Field theUnsafe = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        theUnsafe.setAccessible(true);
        sun.misc.Unsafe unsafe = (sun.misc.Unsafe) theUnsafe.get(null);
        var threads = (com.sun.management.ThreadMXBean) java.lang.management.ManagementFactory.getThreadMXBean();
        for (Scanner lines = new Scanner(System.in); lines.hasNextLine(); ) {
            String[] words = lines.nextLine().split("\t");
            URL[] urls = new URL[words.length - 1];
            for (int at = 1; at < words.length; at++) urls[at - 1] = new File(words[at]).toURI().toURL();
            try (URLClassLoader loader = new URLClassLoader(urls, null)) {
                Class<?> loaded = loader.loadClass(words[0]);
                unsafe.allocateInstance(loaded);
                long before = threads.getCurrentThreadAllocatedBytes();
                unsafe.allocateInstance(loaded);
                long after = threads.getCurrentThreadAllocatedBytes();
                System.out.println(after - before);
            }
        }
    }
}

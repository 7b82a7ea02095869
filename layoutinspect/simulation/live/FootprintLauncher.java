import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.*;
import java.lang.invoke.MethodType;
import java.lang.management.ManagementFactory;
import java.lang.reflect.*;
import java.nio.file.Files;
import java.util.*;

/**
 * Makes one object and dumps the heap. `launching.py` is the other end, and names a folder: the call is in `request`,
 * the heap goes to `heap.hprof`, and the first line of `answer` says how it ended.
 *
 * <p>The class file beside this is made by JDK 8's `javac -g:none`, so that a JRE is enough to run it.
 */
public class FootprintLauncher extends Thread {
    /** The dump is searched for these two. */
    static Object result;
    static Object[] ofTheVm;

    private static File folder;
    private final boolean isHook;

    private FootprintLauncher(boolean isHook) {
        super("layoutinspect");
        this.isHook = isHook;
        setDaemon(true);
    }

    /** As a hook it tells of System.exit. Otherwise it ends the JVM when our caller, who holds the pipe, is gone. */
    @Override
    public void run() {
        try {
            if (isHook) {
                answer("exit");
                return;
            }
            InputStream pipe = new FileInputStream(FileDescriptor.in);
            while (pipe.read() >= 0) {}
        } catch (IOException e) {
            e.printStackTrace();
        }
        Runtime.getRuntime().halt(1);
    }

    public static void main(String[] args) throws Exception {
        folder = new File(args[0]);
        System.setIn(new ByteArrayInputStream(new byte[0]));
        new FootprintLauncher(false).start();
        Runtime.getRuntime().addShutdownHook(new FootprintLauncher(true));
        List<Object> own = new ArrayList<>(Arrays.asList(currentThread(), System.in, System.out, System.err));
        for (ThreadGroup each = currentThread().getThreadGroup(); each != null; each = each.getParent()) own.add(each);
        for (ClassLoader each = ClassLoader.getSystemClassLoader(); each != null; each = each.getParent()) own.add(each);
        ofTheVm = own.toArray();
        PrintStream out = System.out, err = System.err;
        try (DataInputStream request = new DataInputStream(new FileInputStream(new File(folder, "request")))) {
            result = make(request);
            Thread.interrupted();
            // A collection would clear weak references, which a walk from the result follows.
            ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                    .dumpHeap(new File(folder, "heap.hprof").getPath(), false);
            answer(result == null ? "null" : "made");
        } catch (Throwable thrown) {
            Throwable cause = thrown instanceof InvocationTargetException ? thrown.getCause() : thrown;
            StringWriter trace = new StringWriter();
            cause.printStackTrace(new PrintWriter(trace));
            answer("thrown\n" + cause.getClass().getName() + "\n" + trace);
        }
        out.flush();
        err.flush();
        Runtime.getRuntime().halt(0); // the code may have left threads running
    }

    private static Object make(DataInputStream request) throws Exception {
        String kind = text(request), owner = text(request), name = text(request), descriptor = text(request);
        Object[] arguments = new Object[request.readInt()];
        for (int i = 0; i < arguments.length; i++) arguments[i] = argument(text(request), text(request));
        ClassLoader loader = ClassLoader.getSystemClassLoader();
        if (kind.equals("array")) {
            int[] lengths = new int[arguments.length];
            for (int i = 0; i < lengths.length; i++) lengths[i] = (Integer) arguments[i];
            return Array.newInstance(MethodType.fromMethodDescriptorString(descriptor, loader).returnType(), lengths);
        }
        Class<?> type = Class.forName(owner, true, loader);
        if (kind.equals("field")) {
            Field field = type.getDeclaredField(name);
            field.setAccessible(true);
            return field.get(null);
        }
        Class<?>[] parameters = MethodType.fromMethodDescriptorString(descriptor, loader).parameterArray();
        if (name.equals("<init>")) {
            Constructor<?> constructor = type.getDeclaredConstructor(parameters);
            constructor.setAccessible(true);
            return constructor.newInstance(arguments);
        }
        Method method = type.getDeclaredMethod(name, parameters);
        method.setAccessible(true);
        return method.invoke(null, arguments);
    }

    private static Object argument(String form, String text) {
        switch (form) {
            case "text": return text;
            case "Z": return text.equals("1");
            case "C": return (char) Integer.parseInt(text);
            case "B": return Byte.valueOf(text);
            case "S": return Short.valueOf(text);
            case "I": return Integer.valueOf(text);
            case "J": return Long.valueOf(text);
            case "F": return Float.valueOf(text);
            case "D": return Double.valueOf(text);
            default: return null;
        }
    }

    private static String text(DataInputStream request) throws IOException {
        char[] text = new char[request.readInt()];
        for (int i = 0; i < text.length; i++) text[i] = request.readChar();
        return new String(text);
    }

    private static synchronized void answer(String text) throws IOException {
        Files.write(new File(folder, "answer").toPath(), text.getBytes("UTF-8"));
    }
}

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;
import jdk.internal.misc.Unsafe;

/** Loads the classes that standard input names, in that order, and then measures an array of three of each. */
public class PrintLayouts {
    public static void main(String[] args) throws Exception {
        List<Class<?>> classes = new ArrayList<>();
        for (String name : new String(System.in.readAllBytes()).split("\n")) {
            classes.add(Class.forName(name, false, PrintLayouts.class.getClassLoader()));
        }
        Unsafe unsafe = Unsafe.getUnsafe();
        StringBuilder lines = new StringBuilder("\n");
        for (Class<?> type : classes) {
            Object[] array = (Object[]) Array.newInstance(type, 3);
            lines.append("array ").append(type.getName()).append(' ').append(unsafe.getObjectSize(array));
            lines.append(' ').append(unsafe.arrayInstanceBaseOffset(array));
            lines.append(' ').append(unsafe.arrayInstanceIndexScale(array)).append('\n');
        }
        System.out.print(lines);
    }
}

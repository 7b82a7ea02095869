import java.io.*;

/** Links each class of a file in a loader of its own, and prints "ok" or the error. No code of theirs is run. */
public class Link extends ClassLoader {
    public static void main(String[] arguments) throws Exception {
        var in = new DataInputStream(new BufferedInputStream(new FileInputStream(arguments[0])));
        while (in.available() > 0) {
            byte[] data = in.readNBytes(in.readInt());
            try {
                new Link().defineClass(null, data, 0, data.length).getDeclaredFields();
                System.out.println("ok");
            } catch (LinkageError error) {
                System.out.println(error.toString().replaceAll("\\s+", " "));
            }
        }
    }
}

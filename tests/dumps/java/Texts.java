import java.util.*;

/** A heap that is mostly strings, of which a tenth need two bytes for a character. */
public class Texts {
    static final Map<String, Object> kept = new HashMap<>();

    public static void main(String[] arguments) throws Exception {
        Random random = new Random(1);
        char[] filler = new char[120];
        Arrays.fill(filler, '\u00e9');
        for (int i = 0; i < 200_000; i++) {
            String text = new String(filler, 0, random.nextInt(filler.length)) + (i % 10 == 0 ? "\u20ac" : "$");
            kept.put("key " + i, i % 7 == 0 ? new StringBuilder(text) : i % 50 == 1 ? text.toCharArray() : text);
        }
        System.out.println("ready");
        System.in.read();
    }
}

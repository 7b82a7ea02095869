/** Prints how many long arrays of a length the heap holds. */
public class Fill {
    public static void main(String[] arguments) {
        int length = Integer.parseInt(arguments[0]), count = 0;
        long[][] kept = new long[4096][];
        try {
            for (; ; count++) kept[count] = new long[length];
        } catch (OutOfMemoryError full) {
            kept = null;
        }
        System.out.println(count);
    }
}

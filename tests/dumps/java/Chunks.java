/** `Chunks DUMP` dumps arrays that are just over one region of 1 MiB, and prints the heap that fitting them frees. */
public class Chunks {
    static long[][] chunks = new long[20][];

    static long used(int length) {
        for (int i = 0; i < chunks.length; i++) (chunks[i] = new long[length])[0] = i;
        System.gc();
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }

    public static void main(String[] arguments) throws Exception {
        used(1 << 17);
        Scales.dump(arguments[0]);
        long saving = used(1 << 17) - used((1 << 17) - 2);
        System.out.println("humongous Chunks.chunks " + saving);
    }
}

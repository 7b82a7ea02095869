import java.util.*;

/** Builds text in all the ways that have a short cut, and in those next to them that have none. */
public class Texts {
    static final long[] NUMBERS = {0, -1, 7, 1234567, Integer.MIN_VALUE, Integer.MAX_VALUE, Long.MIN_VALUE, Long.MAX_VALUE};
    static final String[] WORDS = {"", "a", "caf\u00e9", "\u4e16\u754c", null, "longer than a new builder"};

    static Object build(int count) {
        List<String> made = new ArrayList<>();
        Random random = new Random(1);
        for (int i = 0; i < count; i++) {
            StringBuilder builder = i % 2 == 0 ? new StringBuilder() : new StringBuilder(40);
            for (int parts = i % 4; parts > 0; parts--) {
                long number = NUMBERS[random.nextInt(NUMBERS.length)];
                switch (random.nextInt(4)) {
                    case 0: builder.append(number); break;
                    case 1: builder.append((int) number); break;
                    case 2: builder.append((char) random.nextInt(300)); break;
                    default: builder.append(WORDS[random.nextInt(WORDS.length)]);
                }
            }
            made.add(builder.toString());
            made.add(Long.toString(NUMBERS[i % NUMBERS.length]));
            made.add(Integer.toString((int) NUMBERS[i % NUMBERS.length]));
        }
        return made;
    }
}

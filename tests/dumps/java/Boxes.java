import java.time.*;
import java.util.*;

/** Boxes, dates and records: in fields, in arrays, in collections, and shared. */
public class Boxes {
    /*value*/ record Point(short x, short y) {}
    /*value*/ record Span(Point from, Point to) {}
    static abstract /*value*/ class Unit {}
    static final /*value*/ class Metres extends Unit { final int count; Metres(int count) { this.count = count; } }
    record Visit(Integer number, Instant when, LocalDate day, Span span) {}

    static class Row {
        Integer id; Long serial; Boolean flag; LocalDate day; Optional<String> note; LocalDateTime at;
        Object any; volatile Integer counter; Point point; Metres far;
    }

    static Object kept;

    public static Object make(int count) {
        Row[] rows = new Row[count];
        Integer[] ids = new Integer[count];
        Point[] points = new Point[count];
        Object[] others = new Object[2 * count];
        for (int i = 0; i < count; i++) {
            Row row = rows[i] = new Row();
            row.id = ids[i] = 1000 + i;
            row.serial = 1000L + i;
            row.flag = i % 2 == 0;
            row.day = LocalDate.ofEpochDay(i);
            row.note = Optional.of("note");
            row.at = LocalDateTime.of(2020, 1, 1, 1, i % 60, 1);
            row.any = i % 2 == 0 ? (Object) (2000 + i) : "text";
            row.far = new Metres(i);
            row.counter = 3000 + i;
            row.point = points[i] = new Point((short) i, (short) 1);
            Span span = new Span(new Point((short) 1, (short) i), new Point((short) 2, (short) i));
            others[2 * i] = new Visit(1000 + i, Instant.ofEpochSecond(i + 1), LocalDate.ofEpochDay(i), span);
            others[2 * i + 1] = row.day;
        }
        return new Object[] {rows, ids, points, others};
    }

    public static void main(String[] arguments) throws Exception {
        kept = make(Integer.parseInt(arguments[0]));
        System.out.println("ready");
        System.in.read();
    }
}

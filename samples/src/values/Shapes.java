package values;

import java.time.LocalDate;

/** Classes that could be declared `value`, and holders of them. */
public class Shapes {
    static final class Point {
        final int x = 0, y = 0;
    }

    static final class Cell {
        final short row = 0, column = 0;
    }

    static final class Line {
        final Point start = new Point(), end = new Point();
    }

    static class Sprite {
        Point at;
        Cell cell;
    }

    static class Booking {
        Integer seats;
        Boolean paid;
        LocalDate day;
        Long id;
    }
}

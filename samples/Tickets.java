import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.util.*;

/** Fills a heap wastefully, and dumps it to app.hprof. Needs JDK 17 or later. */
public class Tickets {
    record Ticket(Long id, String status, List<String> notes) {}

    static Ticket[] all = new Ticket[100_000];

    public static void main(String[] arguments) throws Exception {
        Arrays.setAll(all, at -> new Ticket(1000L + at, "OPEN".toLowerCase(), new ArrayList<>()));
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap("app.hprof", true);
    }
}

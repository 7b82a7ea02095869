import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.lang.reflect.Field;
import java.util.*;

/** `Trees DUMP` dumps a heap of Jackson's trees, and prints what each of some changes to them frees by itself. */
public class Trees {
    static final ObjectMapper mapper = new ObjectMapper();
    static final JsonNode[] kept = new JsonNode[2500];
    static Map<Object, Object> pool;

    static void parse() throws Exception {
        Random random = new Random(1);
        for (int i = 0; i < kept.length; i++) {
            StringBuilder lines = new StringBuilder();
            for (int j = random.nextInt(4); j >= 0; j--) {
                lines.append(",{'sku':'sku-" + random.nextInt(300) + "','count':" + (20 + random.nextInt(30)) + "}");
            }
            String text = "{'id':" + i + ",'state':'state-" + i % 5 + "','notes':[],'tags':['tag-" + i % 20 + "'],"
                + "'address':{'city':'city-" + i % 90 + "'},'lines':[" + lines.substring(1) + "]}";
            kept[i] = mapper.readTree(text.replace('\'', '"'));
        }
    }

    static Object shared(Object value) { return pool.computeIfAbsent(value, key -> key); }

    /** Makes the change in a node and in all below it. */
    @SuppressWarnings("unchecked")
    static void change(JsonNode node, String kind, Field field) throws Exception {
        for (JsonNode child : node) change(child, kind, field);
        if (!field.getDeclaringClass().isInstance(node)) return;
        Object value = field.get(node);
        if (kind.equals("duplicate")) {
            if (value instanceof List && ((List<?>) value).isEmpty()) return;
            if (value instanceof List) ((List<Object>) value).replaceAll(Trees::shared);
            if (value instanceof Map) ((Map<Object, Object>) value).replaceAll((key, child) -> shared(child));
            field.set(node, shared(value));
        } else if (value instanceof Map) {
            Map<Object, Object> map = new LinkedHashMap<>((int) Math.ceil(node.size() / 0.75));
            ((Map<Object, Object>) value).forEach(map::put);
            field.set(node, map);
        } else {
            ((ArrayList<?>) value).trimToSize();
        }
    }

    /** Walking a map makes it keep its views, so that is done before anything is weighed. */
    static void walk(JsonNode node) {
        node.hashCode();
        node.forEach(Trees::walk);
    }

    public static void main(String[] arguments) throws Exception {
        for (int at = 0; at < arguments.length - 1; at += 2) {
            parse();
            for (JsonNode node : kept) walk(node);
            if (at == 0) Scales.dump(arguments[arguments.length - 1]);
            String[] holder = arguments[at + 1].split("\\.(?=\\w+$)");
            Field field = Class.forName(holder[0]).getDeclaredField(holder[1]);
            field.setAccessible(true);
            Scales.liveBytes();
            long before = Scales.liveBytes();
            pool = new HashMap<>();
            for (JsonNode node : kept) change(node, arguments[at], field);
            for (JsonNode node : kept) walk(node);
            pool = null;
            System.out.println(String.join(" ", arguments[at], arguments[at + 1], Long.toString(before - Scales.liveBytes())));
        }
    }
}

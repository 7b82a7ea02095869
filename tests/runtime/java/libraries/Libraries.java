import com.fasterxml.jackson.databind.ObjectMapper;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.common.collect.*;
import com.google.protobuf.*;
import io.netty.buffer.*;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.concurrent.*;
import org.slf4j.LoggerFactory;

/** What users of popular libraries would weigh. Each public method is a factory; the jars are in coordinates.txt. */
public class Libraries {
    static final String JSON = "{\"id\":7,\"name\":\"Ada\",\"tags\":[\"a\",\"b\"],\"score\":1.5,\"home\":{\"city\":\"Paris\"}}";

    public static class Home {
        public String city;
    }

    public static class User {
        public int id;
        public String name;
        public List<String> tags;
        public double score;
        public Home home;
    }

    static class Service {
        static final org.slf4j.Logger LOG = LoggerFactory.getLogger(Service.class);
        final Map<String, Integer> stock = new HashMap<>();

        Service() {
            LOG.info("starting with {} items", 3);
            for (int i = 0; i < 3; i++) stock.put("item" + i, i);
        }
    }

    static <M extends Map<Integer, String>> M filled(M map, int count) {
        for (int i = 0; i < count; i++) map.put(i, "value" + i);
        return map;
    }

    public static Object guavaTable() {
        Table<Integer, String, Long> table = TreeBasedTable.create();
        for (int i = 0; i < 60; i++) table.put(i % 7, "c" + i % 11, (long) i);
        return ImmutableTable.copyOf(table);
    }

    public static Object guavaBloomFilter() {
        var filter = com.google.common.hash.BloomFilter.create(com.google.common.hash.Funnels.integerFunnel(), 5000, 0.01);
        for (int i = 0; i < 100; i++) filter.put(i);
        return filter;
    }

    public static Object guavaCache() {
        com.google.common.cache.Cache<Integer, String> cache =
                com.google.common.cache.CacheBuilder.newBuilder().maximumSize(50).recordStats().build();
        filled(cache.asMap(), 80);
        return cache;
    }

    public static Object guavaFutures() throws Exception {
        var pool = com.google.common.util.concurrent.MoreExecutors.listeningDecorator(Executors.newFixedThreadPool(3));
        List<com.google.common.util.concurrent.ListenableFuture<String>> futures = new ArrayList<>();
        for (int i = 0; i < 10; i++) {
            int n = i;
            futures.add(pool.submit(() -> "result" + n));
        }
        List<String> results = com.google.common.util.concurrent.Futures.allAsList(futures).get();
        pool.shutdown();
        return results;
    }

    public static Object guavaGraph() {
        com.google.common.graph.MutableValueGraph<Integer, Double> graph = com.google.common.graph.ValueGraphBuilder.directed().build();
        for (int i = 0; i < 30; i++) graph.putEdgeValue(i, (i * 7 + 1) % 31 + 40, i / 2.0);
        return graph;
    }

    public static Object caffeineUnbounded() {
        com.github.benmanes.caffeine.cache.Cache<Integer, String> cache = Caffeine.newBuilder().executor(Runnable::run).build();
        filled(cache.asMap(), 100);
        return cache;
    }

    public static Object caffeineBounded() {
        com.github.benmanes.caffeine.cache.Cache<Integer, String> cache =
                Caffeine.newBuilder().executor(Runnable::run).maximumSize(1000).build();
        filled(cache.asMap(), 100);
        cache.cleanUp();
        return cache;
    }

    public static Object caffeineExpiring() {
        com.github.benmanes.caffeine.cache.LoadingCache<Integer, String> cache =
                Caffeine.newBuilder().executor(Runnable::run).expireAfterWrite(1, TimeUnit.HOURS).build(key -> "value" + key);
        for (int i = 0; i < 40; i++) cache.get(i);
        cache.cleanUp();
        return cache;
    }

    public static Object caffeineAsyncValues() {
        com.github.benmanes.caffeine.cache.AsyncLoadingCache<Integer, String> cache =
                Caffeine.newBuilder().maximumSize(100).buildAsync(key -> "value" + key);
        return new TreeMap<>(cache.getAll(List.of(1, 2, 3, 4, 5)).join());
    }

    public static Object jacksonTree() throws Exception {
        return new ObjectMapper().readTree(JSON);
    }

    public static Object jacksonBean() throws Exception {
        return new ObjectMapper().readValue(JSON, User.class);
    }

    public static Object jacksonMap() throws Exception {
        return new ObjectMapper().readValue(JSON.getBytes(StandardCharsets.UTF_8), Map.class);
    }

    public static Object jacksonFactory() {
        return new com.fasterxml.jackson.core.JsonFactory();
    }

    public static Object nettyHeapBuffer() {
        ByteBuf buffer = Unpooled.wrappedBuffer(new byte[300]);
        return buffer.slice(10, 100).nioBuffer();
    }

    public static Object nettyUnpooled() {
        return new UnpooledByteBufAllocator(false).heapBuffer(64).writeBytes(new byte[500]);
    }

    public static Object nettyPooledBytes() {
        ByteBuf buffer = PooledByteBufAllocator.DEFAULT.directBuffer(256);
        for (int i = 0; i < 40; i++) buffer.writeInt(i);
        String dump = ByteBufUtil.hexDump(buffer);
        buffer.release();
        return dump;
    }

    public static Object nettyIntMap() {
        return filled(new io.netty.util.collection.IntObjectHashMap<String>(), 100);
    }

    public static Object nettyPromise() throws Exception {
        var executor = new io.netty.util.concurrent.DefaultEventExecutor();
        Object result = executor.submit(() -> filled(new TreeMap<>(), 10)).get();
        executor.shutdownGracefully(0, 0, TimeUnit.SECONDS).sync();
        return result;
    }

    public static Object protobufStruct() {
        Struct.Builder struct = Struct.newBuilder();
        for (int i = 0; i < 10; i++) struct.putFields("key" + i, Value.newBuilder().setNumberValue(i).build());
        return new ArrayList<>(struct.build().getFieldsMap().values());
    }

    public static Object protobufParsed() throws Exception {
        var message = DescriptorProtos.DescriptorProto.newBuilder().setName("User");
        for (int i = 1; i < 6; i++) message.addFieldBuilder().setName("field" + i).setNumber(i);
        return DescriptorProtos.DescriptorProto.parseFrom(message.build().toByteArray());
    }

    public static Object protobufRope() {
        ByteString rope = ByteString.EMPTY;
        for (int i = 0; i < 20; i++) rope = rope.concat(ByteString.copyFrom(new byte[100 + i]));
        return rope;
    }

    public static Object fastutilMap() {
        return filled(new it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap<String>(), 200);
    }

    public static Object fastutilTree() {
        var set = new it.unimi.dsi.fastutil.longs.LongAVLTreeSet();
        for (long i = 0; i < 200; i++) set.add(i * 31 % 211);
        return set;
    }

    public static Object eclipseList() {
        return org.eclipse.collections.api.factory.Lists.mutable.of("a", "bb", "cc", "ddd").groupBy(String::length);
    }

    public static Object eclipseImmutableMap() {
        return org.eclipse.collections.api.factory.Maps.immutable.ofAll(filled(new HashMap<>(), 50));
    }

    public static Object eclipseBag() {
        var bag = org.eclipse.collections.api.factory.primitive.IntBags.mutable.empty();
        for (int i = 0; i < 300; i++) bag.add(i % 70);
        return bag;
    }

    public static Object commonsTrie() {
        var trie = new org.apache.commons.collections4.trie.PatriciaTrie<Integer>();
        for (int i = 0; i < 80; i++) trie.put("key" + i, i);
        return trie;
    }

    public static Object commonsLru() {
        return filled(new org.apache.commons.collections4.map.LRUMap<Integer, String>(40), 100);
    }

    public static Object commonsDateFormat() {
        return org.apache.commons.lang3.time.FastDateFormat.getInstance("yyyy-MM-dd HH:mm", TimeZone.getTimeZone("UTC"), Locale.US);
    }

    public static Object commonsReflectedText() {
        User user = new User();
        user.name = org.apache.commons.lang3.StringUtils.stripAccents("Andr\u00e9e");
        return org.apache.commons.lang3.builder.ToStringBuilder.reflectionToString(user, org.apache.commons.lang3.builder.ToStringStyle.JSON_STYLE);
    }

    public static Object commonsStatistics() {
        var statistics = new org.apache.commons.math3.stat.descriptive.DescriptiveStatistics();
        for (int i = 0; i < 100; i++) statistics.addValue(i * 1.5);
        statistics.getPercentile(90);
        return statistics;
    }

    public static Object commonsPooled() throws Exception {
        var pool = new org.apache.commons.pool2.impl.GenericObjectPool<>(new org.apache.commons.pool2.BasePooledObjectFactory<StringBuilder>() {
            public StringBuilder create() {
                return new StringBuilder(100);
            }

            public org.apache.commons.pool2.PooledObject<StringBuilder> wrap(StringBuilder made) {
                return new org.apache.commons.pool2.impl.DefaultPooledObject<>(made);
            }
        });
        return List.of(pool.borrowObject(), pool.borrowObject());
    }

    public static Object slf4jService() {
        return new Service();
    }

    public static Object slf4jContext() {
        for (int i = 0; i < 5; i++) org.slf4j.MDC.put("key" + i, "value" + i);
        return org.slf4j.MDC.getCopyOfContextMap();
    }

    public static Object logbackContext() {
        var context = new ch.qos.logback.classic.LoggerContext();
        for (int i = 0; i < 10; i++) context.getLogger("com.acme.module" + i + ".Service");
        return context;
    }

    public static Object gsonTree() {
        return com.google.gson.JsonParser.parseString(JSON);
    }

    public static Object gsonBean() {
        return new com.google.gson.Gson().fromJson(JSON, User.class);
    }

    public static Object jodaParis() {
        return new org.joda.time.DateTime(2020, 6, 1, 12, 0, org.joda.time.DateTimeZone.forID("Europe/Paris"));
    }

    public static Object jodaPeriod() {
        return org.joda.time.Period.parse("P1Y2M3DT4H");
    }

    public static Object roaringBitmap() {
        var bitmap = new org.roaringbitmap.RoaringBitmap();
        for (int i = 0; i < 6000; i++) bitmap.add(i * 3 + i / 5000 * 1_000_000);
        bitmap.add(5_000_000L, 5_100_000L);
        bitmap.runOptimize();
        return bitmap;
    }

    public static Object roaringOffHeap() {
        var bitmap = org.roaringbitmap.buffer.MutableRoaringBitmap.bitmapOf(1, 5, 70_000, 900_000);
        var buffer = java.nio.ByteBuffer.allocateDirect(bitmap.serializedSizeInBytes());
        bitmap.serialize(buffer);
        buffer.flip();
        return new org.roaringbitmap.buffer.ImmutableRoaringBitmap(buffer).toRoaringBitmap();
    }

    public static Object jctoolsQueue() throws Exception {
        var queue = new org.jctools.queues.MpscArrayQueue<Long>(256);
        Thread[] producers = new Thread[3];
        for (int i = 0; i < 3; i++) {
            producers[i] = new Thread(() -> {
                for (long n = 1000; n < 1050; n++) queue.offer(n);
            });
            producers[i].start();
        }
        for (Thread producer : producers) producer.join();
        return queue;
    }

    public static Object hdrHistogram() {
        var histogram = new org.HdrHistogram.ConcurrentHistogram(3_600_000L, 2);
        for (int i = 1; i < 200; i++) histogram.recordValue(i * 37L);
        return histogram;
    }

    public static Object yamlDocument() {
        return new org.yaml.snakeyaml.Yaml().load("name: Ada\nborn: 1815-12-10\nlikes: [maths, engines]\nsize: {x: 1, y: 2.5}\n");
    }

    public static Object jsoupText() {
        return org.jsoup.Jsoup.parse("<ul><li class=a>One &amp; two<li>Caf&eacute;<li><a href='/x'>three</a></ul>").select("li").eachText();
    }

    public static Object metricsRegistry() {
        var registry = new com.codahale.metrics.MetricRegistry();
        registry.counter("requests").inc(3);
        registry.meter("rate").mark();
        registry.histogram("sizes").update(40);
        return registry;
    }

    public static Object rxjavaCollected() {
        return io.reactivex.rxjava3.core.Flowable.range(1000, 50)
                .subscribeOn(io.reactivex.rxjava3.schedulers.Schedulers.io())
                .observeOn(io.reactivex.rxjava3.schedulers.Schedulers.single())
                .map(n -> "n" + n)
                .toList()
                .blockingGet();
    }

    public static Object disruptorRing() {
        return com.lmax.disruptor.RingBuffer.createMultiProducer(() -> new long[2], 64);
    }

    public static Object agronaCounters() {
        var buffer = new org.agrona.concurrent.UnsafeBuffer(java.nio.ByteBuffer.allocateDirect(256));
        var map = new org.agrona.collections.Long2LongHashMap(-1);
        for (int i = 0; i < 32; i++) buffer.putLongOrdered(8 * i, i * i);
        for (int i = 0; i < 32; i++) map.put(i, buffer.getLongVolatile(8 * i));
        return map;
    }

    public static Object vavrMap() {
        return io.vavr.collection.List.range(0, 100).toMap(n -> n, n -> io.vavr.collection.Vector.of(n, n + 1));
    }

    public static Object luceneTerms() {
        var terms = new org.apache.lucene.util.BytesRefHash();
        for (int i = 0; i < 200; i++) terms.add(new org.apache.lucene.util.BytesRef("term" + i));
        return terms;
    }

    public static Object jdkCalendar() {
        return new GregorianCalendar(2020, Calendar.JUNE, 1);
    }

    public static Object jdkParis() {
        return java.time.ZonedDateTime.of(2020, 6, 1, 12, 0, 0, 0, java.time.ZoneId.of("Europe/Paris"));
    }

    public static Object jdkPathNames() {
        List<String> names = new ArrayList<>();
        for (java.nio.file.Path name : java.nio.file.Path.of("/srv", "app/../data", "users.db").normalize()) names.add(name.toString());
        return names;
    }

    public static Object jdkBufferPerProcess() {
        long pid = ProcessHandle.current().pid();
        int arguments = java.lang.management.ManagementFactory.getRuntimeMXBean().getName().indexOf('@');
        return new long[] {pid, arguments};
    }

    public static Object guavaSuffixes() {
        return com.google.common.net.InternetDomainName.from("www.example.co.uk").topPrivateDomain();
    }

    public static Object guavaResource() throws Exception {
        java.net.URL url = com.google.common.io.Resources.getResource("META-INF/maven/com.google.guava/guava/pom.properties");
        return com.google.common.io.Resources.readLines(url, StandardCharsets.UTF_8);
    }

    public static Object jacksonVersion() throws Exception {
        Properties properties = new Properties();
        try (var in = ObjectMapper.class.getResourceAsStream("/META-INF/maven/com.fasterxml.jackson.core/jackson-databind/pom.properties")) {
            properties.load(in);
        }
        return properties;
    }

    public static Object commonsRandomMatrix() {
        var random = new org.apache.commons.math3.random.SobolSequenceGenerator(3);
        return new org.apache.commons.math3.linear.Array2DRowRealMatrix(new double[][] {random.nextVector(), random.nextVector()});
    }

    public static Object eclipseParallel() {
        ExecutorService pool = Executors.newFixedThreadPool(2);
        try {
            return org.eclipse.collections.impl.list.Interval.oneTo(200).toList().asParallel(pool, 25).select(n -> n % 3 == 0).toSortedSet();
        } finally {
            pool.shutdown();
        }
    }
}

import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.*;
import java.util.stream.*;

/** Each program prints the same under every schedule. */
class Threads {
    interface Job {
        void run() throws Exception;
    }

    static Thread start(String name, Job job) {
        Thread thread = new Thread(() -> {
            try {
                job.run();
            } catch (Exception e) {
                System.out.println(name + ": " + e);
            }
        }, name);
        thread.start();
        return thread;
    }

    static void together(int count, Job job) throws Exception {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) threads.add(start("worker" + i, job));
        for (Thread thread : threads) thread.join();
    }

    static void awaitState(Thread thread, Thread.State state) {
        while (thread.getState() != state) Thread.yield();
        System.out.println(thread.getName() + " " + state);
    }
}

class Monitors extends Threads {
    static final Deque<String> box = new ArrayDeque<>();
    static volatile boolean go;
    static String text = "";

    static synchronized String grow(String piece) {
        for (int i = 0; i < 3; i++) text = text.concat(piece);
        return text;
    }

    public static void main(String[] args) throws Exception {
        together(3, () -> {
            for (int i = 0; i < 10; i++) grow(new String("x"));
        });
        System.out.println(text.length());

        Thread producer = start("producer", () -> {
            for (int i = 0; i < 20; i++) {
                synchronized (box) {
                    synchronized (box) {
                        while (box.size() == 2) box.wait();
                        box.add("item" + i);
                    }
                    box.notifyAll();
                }
            }
        });
        for (int i = 0; i < 20; i++) {
            synchronized (box) {
                while (box.isEmpty()) box.wait();
                System.out.print(box.remove() + " ");
                box.notify();
            }
        }
        producer.join();
        System.out.println(producer.isAlive() + " " + producer.getState());

        Thread spinner = start("spinner", () -> {
            int[] mine = {7};
            while (!go) { }
            System.out.println(mine[0]);
        });
        Thread.sleep(1);
        System.gc();
        go = true;
        spinner.join();

        Thread blocked;
        synchronized (box) {
            blocked = start("blocked", () -> {
                synchronized (box) {
                    box.wait();
                }
            });
            awaitState(blocked, Thread.State.BLOCKED);
        }
        awaitState(blocked, Thread.State.WAITING);
        blocked.interrupt();
        blocked.join();
        Thread sleeper = start("sleeper", () -> Thread.sleep(3_600_000));
        awaitState(sleeper, Thread.State.TIMED_WAITING);
        sleeper.join(2);
        sleeper.interrupt();
        sleeper.join();
        Thread parked = start("parked", () -> {
            while (!Thread.interrupted()) LockSupport.park();
        });
        parked.interrupt();
        parked.join();
        try {
            parked.start();
        } catch (IllegalThreadStateException e) {
            System.out.println("once only");
        }
    }
}

class Pools extends Threads {
    public static void main(String[] args) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(3);
        List<Callable<Integer>> tasks = new ArrayList<>();
        for (int i = 0; i < 10; i++) {
            int n = i;
            tasks.add(() -> 100 / (n - 4));
        }
        for (Future<Integer> future : pool.invokeAll(tasks)) {
            try {
                System.out.print(future.get() + " ");
            } catch (ExecutionException e) {
                System.out.print(e.getCause().getClass() + " ");
            }
        }
        Future<?> endless = pool.submit(() -> new SynchronousQueue<String>().take());
        try {
            endless.get(5, TimeUnit.MILLISECONDS);
        } catch (TimeoutException e) {
            System.out.println(endless.cancel(true));
        }
        System.out.println(CompletableFuture.supplyAsync(() -> 6, pool).thenCombine(CompletableFuture.supplyAsync(() -> 7), (a, b) -> a * b).get());
        pool.shutdown();
        System.out.println(pool.awaitTermination(1, TimeUnit.MINUTES));

        ScheduledExecutorService timer = Executors.newScheduledThreadPool(1);
        CountDownLatch ticks = new CountDownLatch(3);
        timer.scheduleAtFixedRate(ticks::countDown, 1, 2, TimeUnit.MILLISECONDS);
        ticks.await();
        System.out.println(timer.schedule(() -> Thread.currentThread().getName(), 3, TimeUnit.MILLISECONDS).get());
        timer.shutdownNow();
        System.out.println(new ForkJoinPool(3).submit(() -> IntStream.range(0, 100).parallel().sum()).get());
    }
}

class Queues extends Threads {
    public static void main(String[] args) throws Exception {
        for (BlockingQueue<Integer> queue : Arrays.<BlockingQueue<Integer>>asList(
                new ArrayBlockingQueue<>(2), new LinkedBlockingQueue<>(3), new SynchronousQueue<>(), new LinkedTransferQueue<>())) {
            AtomicInteger next = new AtomicInteger(1000);
            Map<Integer, Integer> seen = new ConcurrentHashMap<>();
            Thread producers = start("producers", () -> together(2, () -> {
                for (int i = 0; i < 8; i++) queue.put(next.getAndIncrement());
            }));
            together(2, () -> {
                for (int i = 0; i < 8; i++) seen.merge(queue.take() % 5, 1, Integer::sum);
            });
            producers.join();
            System.out.println(new TreeMap<>(seen));
        }
        CyclicBarrier barrier = new CyclicBarrier(3, () -> System.out.println("all here"));
        Semaphore one = new Semaphore(1);
        ThreadLocal<int[]> own = ThreadLocal.withInitial(() -> new int[1]);
        int[] sum = {0};
        together(3, () -> {
            for (int i = 0; i < 2; i++) {
                barrier.await();
                one.acquire();
                sum[0] += ++own.get()[0];
                one.release();
            }
        });
        System.out.println(sum[0]);
    }
}

class RacingInitialisers extends Threads {
    static class Slow {
        static int value;
        static int[] table = new int[1];

        static {
            System.out.println("initialising");
            for (int i = 0; i < 5; i++) {
                // The other threads come through the same sites, and must still wait.
                value = read() + call() - make().seen + 1;
                Thread.yield();
            }
        }

        final int seen = value;

        static int get() {
            return value;
        }
    }

    static int read() {
        return Slow.value + Slow.table[0];
    }

    static int call() {
        return Slow.get();
    }

    static Slow make() {
        return new Slow();
    }

    static class Broken {
        static int value;

        static {
            Thread.yield();
            if (value == 0) throw new IllegalStateException();
        }
    }

    public static void main(String[] args) throws Exception {
        AtomicInteger turn = new AtomicInteger();
        together(6, () -> {
            int way = turn.getAndIncrement() % 3;
            System.out.println(way == 0 ? read() : way == 1 ? call() : make().seen);
        });
        Queue<String> errors = new PriorityBlockingQueue<>();
        together(3, () -> {
            try {
                Broken.value++;
            } catch (LinkageError e) {
                errors.add(e.getClass().getName());
            }
        });
        while (!errors.isEmpty()) System.out.println(errors.remove());
    }
}

class Endings extends Threads {
    public static void main(String[] args) throws Exception {
        System.setErr(System.out);
        Thread failing = new Thread("failing") {
            public void run() {
                throw new IllegalStateException("boom");
            }
        };
        failing.start();
        failing.join();
        Thread daemon = new Thread(() -> {
            try {
                while (true) LockSupport.parkNanos(1_000_000);
            } finally {
                System.out.println("never");
            }
        });
        daemon.setDaemon(true);
        daemon.start();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println(Thread.currentThread().getName()), "hook"));
        Thread main = Thread.currentThread();
        start("last", () -> {
            main.join();
            System.out.println("after main: " + main.getState());
        });
    }
}

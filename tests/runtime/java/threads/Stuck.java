import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.*;

class Stuck extends Threads {
    static final Object shared = new Object();

    static class Left {
        static int value = meet() + Right.value;
    }

    static class Right {
        static int value = meet() + Left.value;
    }

    static final Phaser both = new Phaser(2);

    static int meet() {
        return both.arriveAndAwaitAdvance();
    }

    public static synchronized void main(String[] args) throws Exception {
        Lock lock = new ReentrantLock();
        switch (args[0]) {
            case "locks":
                start("other", () -> {
                    lock.lock();
                    meet();
                    main(args);
                });
                meet();
                lock.lock();
                break;
            case "initialisers":
                start("other", () -> System.out.println(Left.value));
                System.out.println(Right.value);
                break;
            case "pool":
                Executors.newSingleThreadExecutor().execute(() -> { });
                break;
            case "wait":
                Stuck.class.wait();
                break;
            case "file":
                start("other", () -> new java.io.FileOutputStream("made"));
                Stuck.class.wait();
                break;
            case "exit":
                start("other", () -> System.exit(7));
                Stuck.class.wait();
                break;
            case "spin":
                start("other", () -> {
                    while (true) { }
                }).join();
                break;
            default:
                start("other", () -> {
                    Thread.sleep(50);
                    System.out.println("still here");
                });
                throw new Error("boom");
        }
    }

    static String order() throws Exception {
        StringBuffer order = new StringBuffer();
        together(4, () -> order.append(Thread.currentThread().getName().charAt(6)));
        return order.toString();
    }

    static Object contended() throws Exception {
        synchronized (shared) {
            awaitState(start("other", () -> {
                synchronized (shared) { }
            }), Thread.State.BLOCKED);
        }
        return shared;
    }

    static Object winner() throws Exception {
        Map<String, Object> first = new ConcurrentHashMap<>();
        Thread other = start("other", () -> first.putIfAbsent("", new long[100]));
        first.putIfAbsent("", new long[1]);
        other.join();
        return first;
    }

    static Object agreed() throws Exception {
        List<Object> list = new Vector<>();
        together(3, () -> list.add(new long[5]));
        return list;
    }
}

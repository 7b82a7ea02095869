"""Random programs are run on a real JVM. No object that is reachable afterwards may have been called non-escaping."""

import random

import layoutinspect as li
from tests.support.outside import java, javac

PRELUDE = """
import java.util.*;
import java.util.function.*;
class N {
    int line; N a, b; N[] items = new N[2];
    N(int line) { this.line = line; }
    N pick(N other) { return a; }
    void link(N other) { b = other; }
}
class M extends N {
    M(int line) { super(line); }
    N pick(N other) { return other; }
    void link(N other) { if (other != null) other.a = this; }
}
public class Random1 {
    static N sink;
    static int bits;
    static boolean flip() { bits = bits * 1103515245 + 12345; return (bits >> 16 & 1) == 0; }
    static N first(N x, N y) { return x; }
    static N wrap(N x) { N holder = new N(0); holder.a = x; return holder; }
    static void swap(N x, N y) { N t = x.a; x.a = y.b; y.b = t; }
    static void leakField(N x) { sink = x.a; }
    static void walk(N n, Set<N> seen) {
        if (n != null && seen.add(n)) { walk(n.a, seen); walk(n.b, seen); for (N i : n.items) walk(i, seen); }
    }
    public static void main(String[] args) throws Exception {
        Set<N> seen = new HashSet<>();
        for (java.lang.reflect.Method m : Random1.class.getDeclaredMethods())
            for (int run = 0; run < 40 && m.getName().startsWith("case"); run++) {
                N given = new M(0);
                try { walk((N) m.invoke(null, given), seen); } catch (ReflectiveOperationException e) {}
                walk(given, seen); walk(sink, seen); sink = null;
            }
        seen.stream().map(n -> n.line).distinct().forEach(System.out::println);
    }
"""
STATEMENTS = """\
X = Y;|X.a = Y;|X.b = Y;|X = Y.a;|X = Y.b;|X.items[0] = Y;|X = Y.items[0];|X.items[flip() ? 0 : 1] = Y;|X = Y.items[1];
X = first(Y, Z);|X = wrap(Y);|swap(X, Y);|X = Y.pick(Z);|X.link(Y);|X = flip() ? Y : Z;|X.items = Y.items;
X.a = Y.b = Z;
{ N kept = Y; Function<N, N> f = n -> { n.b = kept; return kept.a; }; X = f.apply(Z); }
{ BiConsumer<N, N> f = N::link; f.accept(X, Y); }|leakField(X);|sink = X;|given.a = X;|if (flip()) return X;"""
BLOCKS = (
    "if (flip()) {|} else {|}",
    "while (flip()) {||}",
    "try {|} catch (RuntimeException e#) {|}",
    "try {|} finally {|}",
)


def program(seed, count):
    rng, lines = random.Random(seed), PRELUDE.split("\n")

    def new(variable):
        lines.append(f"{variable} = new {rng.choice('NM')}({len(lines) + 1});")

    def statements(depth):
        for _ in range(rng.randint(1, 4) if depth else 6):
            roll = rng.random()
            if roll < 0.2 and depth < 2:
                for part in rng.choice(BLOCKS).split("|")[:-1]:
                    lines.append(part.replace("#", str(depth)))
                    statements(depth + 1)
                lines.append("}")
            elif roll < 0.3:
                new(rng.choice("pqrs"))
            else:
                statement = rng.choice(STATEMENTS.replace("\n", "|").split("|"))
                lines.append(statement.translate({ord(each): rng.choice("pqrs") for each in "XYZ"}))

    for number in range(count):
        lines.append(f"static N case{number}(N given) {{ N p, q, r, s;")
        for variable in "pqrs":
            new(variable)
        statements(0)
        lines.append("return null; }")
    return "\n".join([*lines, "}"])


def test_what_really_escapes_is_global(tmp_path, seed=1):
    source = tmp_path / "Random1.java"
    source.write_text(program(seed, 500))
    classes = javac(17, [source], tmp_path / "classes")
    escaped = set(map(int, java("17", "-cp", classes, "Random1").split())) - {0}
    (result,) = li.escape(classes, "17")
    sites = [site for site in result.sites if site.method.startswith("case")]
    # A `finally` block is compiled several times, so a line can have sites that differ.
    assert escaped - {site.line for site in sites if site.state == "global"} == set()
    assert len(escaped) > 500
    assert sum(site.state == "none" for site in sites) > 1000

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.Map;

/**
 * Loads classes without initialising them, and writes down what the running HotSpot made of each.
 *
 * Reflection hides injected fields and those of some JDK classes, so this reads the VM's own metadata, guided by the
 * tables that libjvm exports for debuggers. Probe.class is this file compiled by JDK 8: `javac -g:none Probe.java`.
 *
 * Usage: Probe REQUEST ANSWER. The request holds class files and names; the answer has a line of JSON for each name.
 */
public final class Probe extends ClassLoader {
    private static final int STATIC = 0x8;

    private static MethodHandle getByte, getShort, getInt, getLong, getAddress, getIntOf, getLongOf;
    private static Method findNative;
    private static int wordSize;
    /** For "Type::field", its offset, or its address if it is static. For "Type", its size. Constants too. */
    private static final Map<String, Long> described = new HashMap<>();

    private final Map<String, byte[]> classFiles = new HashMap<>();

    public static void main(String[] args) throws Throwable {
        openMemory();
        readTables();
        Probe loader = new Probe();
        try (DataInputStream request = new DataInputStream(new BufferedInputStream(new FileInputStream(args[0])));
                PrintWriter answer = new PrintWriter(args[1], "US-ASCII")) {
            for (int left = request.readInt(); left > 0; left--) {
                loader.classFiles.put(new String(readBlock(request), "UTF-8"), readBlock(request));
            }
            for (int left = request.readInt(); left > 0; left--) {
                String name = new String(readBlock(request), "UTF-8");
                try {
                    answer.println(describe(Class.forName(name, false, loader)));
                } catch (LinkageError | ClassNotFoundException | SecurityException | StackOverflowError error) {
                    answer.println("{\"error\":" + quoted(error.toString().getBytes("UTF-8")) + "}");
                }
            }
        }
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        byte[] bytes = classFiles.get(name);
        if (bytes == null) throw new ClassNotFoundException(name);
        return defineClass(name, bytes, 0, bytes.length);
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!name.equals("Probe")) return super.loadClass(name, resolve);
        Class<?> loaded = findLoadedClass(name); // an inspected class may share our name
        return loaded != null ? loaded : findClass(name);
    }

    private static byte[] readBlock(DataInputStream request) throws IOException {
        byte[] block = new byte[request.readInt()];
        request.readFully(block);
        return block;
    }

    private static String describe(Class<?> mirror) throws Throwable {
        long klassOffset = u4(at("java_lang_Class::_klass_offset"));
        long klass = wordSize == 8
                ? (long) getLongOf.invokeExact((Object) mirror, klassOffset)
                : (int) getIntOf.invokeExact((Object) mirror, klassOffset) & 0xffffffffL;
        int layoutHelper = (int) u4(klass + at("Klass::_layout_helper"));
        if (mirror.isArray()) {
            return "{\"array_base\":" + (layoutHelper >> 16 & 0xff) + ",\"element_size\":" + (1 << (layoutHelper & 0xff)) + "}";
        }
        int mirrorWords = (int) getIntOf.invokeExact((Object) mirror, u4(at("java_lang_Class::_oop_size_offset")));
        StringBuilder json = new StringBuilder("{\"size\":").append(layoutHelper & ~1);
        json.append(",\"mirror_size\":").append((long) mirrorWords * wordSize);
        long vtable = u4(klass + at("Klass::_vtable_len", "InstanceKlass::_vtable_len"));
        long itable = u4(klass + at("InstanceKlass::_itable_len"));
        json.append(",\"vtable_length\":").append(vtable).append(",\"itable_length\":").append(itable);
        json.append(",\"secondary_supers\":").append(u4(pointer(klass + at("Klass::_secondary_supers"))));
        appendReferences(json, klass, padded(at("InstanceKlass")) + padded(vtable * wordSize) + padded(itable * wordSize));
        json.append(",\"fields\":[");
        if (described.containsKey("InstanceKlass::_fieldinfo_stream")) {
            appendFieldStream(json, klass);
        } else {
            appendFieldArray(json, klass);
        }
        return json.append("]}").toString();
    }

    /** The reference map follows the two tables: an offset and a count for each block. */
    private static void appendReferences(StringBuilder json, long klass, long start) throws Throwable {
        json.append(",\"references\":[");
        long end = start + u4(klass + at("InstanceKlass::_nonstatic_oop_map_size")) * wordSize;
        for (long block = start; block < end; block += 8) {
            json.append(block == start ? "[" : ",[").append(u4(klass + block)).append(',').append(u4(klass + block + 4)).append(']');
        }
        json.append(']');
    }

    /** JDK 8 starts each table on 8 bytes. */
    private static long padded(long bytes) {
        return described.containsKey("InstanceKlass::_vtable_len") ? bytes + 7 & ~7 : bytes;
    }

    /** Up to JDK 20: six shorts for each field, then one more for each that has a generic signature. */
    private static void appendFieldArray(StringBuilder json, long klass) throws Throwable {
        long array = pointer(klass + at("InstanceKlass::_fields"));
        long entry = array + 4;
        for (long end = entry + 2 * u4(array); entry < end; entry += 12) {
            int flags = u2(entry);
            if ((flags & 0x800) != 0) end -= 2;
            appendField(json, klass, u2(entry + 2), u4(entry + 8) >> 2, flags, (flags & 0x400) != 0);
        }
    }

    /** From JDK 21: a stream of numbers of varying length. */
    private static void appendFieldStream(StringBuilder json, long klass) throws Throwable {
        long[] cursor = {pointer(klass + at("InstanceKlass::_fieldinfo_stream")) + 4};
        int injected = fieldFlag("injected");
        int withNumber = fieldFlag("initialized") | fieldFlag("generic") | fieldFlag("contended") | fieldFlag("flat") | fieldFlag("null_marker");
        for (long left = nextNumber(cursor) + nextNumber(cursor); left > 0; left--) {
            int name = (int) nextNumber(cursor);
            nextNumber(cursor); // the descriptor
            long offset = nextNumber(cursor);
            int flags = (int) nextNumber(cursor);
            int vmFlags = (int) nextNumber(cursor);
            for (int optional = Integer.bitCount(vmFlags & withNumber); optional > 0; optional--) nextNumber(cursor);
            appendField(json, klass, name, offset, flags, (vmFlags & injected) != 0);
        }
    }

    /** 0 if this release has no such flag. */
    private static int fieldFlag(String name) {
        Long position = described.get("FieldInfo::FieldFlags::_ff_" + name);
        return position == null ? 0 : 1 << position;
    }

    private static long nextNumber(long[] cursor) throws Throwable {
        long sum = 0;
        for (int digits = 0; ; digits++) {
            long digit = u1(cursor[0]++);
            sum += (digit - 1) << 6 * digits;
            if (digit < 192 || digits == 4) return sum;
        }
    }

    private static void appendField(StringBuilder json, long klass, int nameIndex, long offset, int flags, boolean injected)
            throws Throwable {
        long names = injected
                ? at("Symbol::_vm_symbols[0]", "vmSymbols::_symbols[0]")
                : pointer(klass + at("InstanceKlass::_constants")) + at("ConstantPool");
        long symbol = pointer(names + (long) nameIndex * wordSize) & ~1L;
        byte[] name = new byte[u2(symbol + at("Symbol::_length"))];
        long body = symbol + at("Symbol::_body", "Symbol::_body[0]");
        for (int i = 0; i < name.length; i++) name[i] = (byte) u1(body + i);
        if (json.charAt(json.length() - 1) != '[') json.append(',');
        json.append('[').append(quoted(name)).append(',').append(offset).append(',').append((flags & STATIC) != 0).append(']');
    }

    /** One JSON character for each byte. */
    private static String quoted(byte[] bytes) {
        StringBuilder text = new StringBuilder("\"");
        for (byte b : bytes) {
            if (b < ' ' || b == '"' || b == '\\') text.append(String.format("\\u%04x", b & 0xff));
            else text.append((char) b);
        }
        return text.append('"').toString();
    }

    private static long at(String... spellings) {
        for (String spelling : spellings) {
            Long value = described.get(spelling);
            if (value != null) return value;
        }
        throw new IllegalStateException("this JVM does not describe " + spellings[0]);
    }

    private static void readTables() throws Throwable {
        String struct = "gHotSpotVMStructEntry";
        long typeName = exported(struct + "TypeNameOffset"), fieldName = exported(struct + "FieldNameOffset");
        long isStatic = exported(struct + "IsStaticOffset"), stride = exported(struct + "ArrayStride");
        long offset = exported(struct + "OffsetOffset"), address = exported(struct + "AddressOffset");
        for (long row = pointer(symbol("gHotSpotVMStructs")); pointer(row + typeName) != 0; row += stride) {
            String key = text(pointer(row + typeName)) + "::" + text(pointer(row + fieldName));
            described.put(key, u4(row + isStatic) != 0 ? pointer(row + address) : u8(row + offset));
        }
        String type = "gHotSpotVMTypeEntry";
        long name = exported(type + "TypeNameOffset"), size = exported(type + "SizeOffset");
        stride = exported(type + "ArrayStride");
        for (long row = pointer(symbol("gHotSpotVMTypes")); pointer(row + name) != 0; row += stride) {
            described.put(text(pointer(row + name)), u8(row + size));
        }
        String constant = "gHotSpotVMIntConstantEntry";
        long value = exported(constant + "ValueOffset");
        name = exported(constant + "NameOffset");
        stride = exported(constant + "ArrayStride");
        for (long row = pointer(symbol("gHotSpotVMIntConstants")); pointer(row + name) != 0; row += stride) {
            described.putIfAbsent(text(pointer(row + name)), u4(row + value));
        }
    }

    private static void openMemory() throws Throwable {
        Class<?> type;
        try {
            type = Class.forName("jdk.internal.misc.Unsafe");
        } catch (ClassNotFoundException onJdk8) {
            type = Class.forName("sun.misc.Unsafe");
        }
        Field instance = type.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        Object unsafe = instance.get(null);
        wordSize = (Integer) type.getMethod("addressSize").invoke(unsafe);
        getByte = bound(unsafe, "getByte", long.class);
        getShort = bound(unsafe, "getShort", long.class);
        getInt = bound(unsafe, "getInt", long.class);
        getLong = bound(unsafe, "getLong", long.class);
        getAddress = bound(unsafe, "getAddress", long.class);
        getIntOf = bound(unsafe, "getInt", Object.class, long.class);
        getLongOf = bound(unsafe, "getLong", Object.class, long.class);

        for (Method method : ClassLoader.class.getDeclaredMethods()) {
            if (method.getName().equals("findNative")) findNative = method;
        }
        if (findNative == null) throw new IllegalStateException("this JVM has no ClassLoader.findNative");
        findNative.setAccessible(true);
    }

    private static MethodHandle bound(Object unsafe, String name, Class<?>... parameters) throws Exception {
        return MethodHandles.lookup().unreflect(unsafe.getClass().getMethod(name, parameters)).bindTo(unsafe);
    }

    private static long symbol(String name) throws Exception {
        // The boot loader's libraries lead to libjvm on Linux and macOS; on Windows it must be opened by name.
        long address = lookUp(null, name);
        if (address == 0) {
            File library = new File(System.getProperty("sun.boot.library.path"), "server/" + System.mapLibraryName("jvm"));
            if (library.isFile()) System.load(library.getAbsolutePath());
            address = lookUp(Probe.class.getClassLoader(), name);
        }
        if (address == 0) throw new IllegalStateException("this JVM is not HotSpot: it does not export " + name);
        return address;
    }

    private static long lookUp(ClassLoader loader, String name) throws Exception {
        return (Long) (findNative.getParameterCount() == 2
                ? findNative.invoke(null, loader, name)
                : findNative.invoke(null, loader, Object.class, name, name));
    }

    private static String text(long address) throws Throwable {
        StringBuilder text = new StringBuilder();
        for (int c; (c = u1(address++)) != 0; ) text.append((char) c);
        return text.toString();
    }

    private static long exported(String name) throws Throwable { return u8(symbol(name)); }
    private static int u1(long address) throws Throwable { return (byte) getByte.invokeExact(address) & 0xff; }
    private static int u2(long address) throws Throwable { return (short) getShort.invokeExact(address) & 0xffff; }
    private static long u4(long address) throws Throwable { return (int) getInt.invokeExact(address) & 0xffffffffL; }
    private static long u8(long address) throws Throwable { return (long) getLong.invokeExact(address); }
    private static long pointer(long address) throws Throwable { return (long) getAddress.invokeExact(address); }
}

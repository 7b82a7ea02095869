"""What code can learn of its own process and VM: `ProcessHandle.current()` and the management beans."""

from layoutinspect.runtime.core import Runtime
from layoutinspect.runtime.failures import UnsupportedError
from layoutinspect.runtime.host import ARGUMENTS, HOST_NAME, MEMORY_IN_USE, PROCESS, Fact
from layoutinspect.runtime.model import NULL, Function, Method, Ref
from layoutinspect.runtime.natives.system import current_time, max_memory, nano_time, total_memory
from layoutinspect.runtime.natives.table import made_for, native, returning
from layoutinspect.runtime.strings import STRING

_FACTORY, _HELPER = "java.lang.management.ManagementFactory", "sun.management.ManagementFactoryHelper"
_VM, _HANDLE = "sun.management.VMManagementImpl", "java.lang.ProcessHandleImpl"
_DIAGNOSTIC = "sun.management.HotSpotDiagnostic com.sun.management.internal.HotSpotDiagnostic"
_BEANS = ("Runtime", "Memory", "Thread", "ClassLoading", "OperatingSystem")
_PROCESS_ID, _LOOPBACK = 4242, 0x7F00_0001

returning(None, f"{_FACTORY} {_VM}", "<clinit>")
returning(None, "java.net.InetAddress java.net.Inet4Address java.net.Inet6Address", "<clinit>")
returning(None, _HANDLE, "initNative")
returning(0, _VM, "isThreadAllocatedMemoryEnabled")
returning(0, _VM, "isThreadCpuTimeEnabled isThreadContentionMonitoringEnabled getUnloadedClassCount")


@made_for(_HELPER, "<clinit>")
def helper(runtime: Runtime, method: Method) -> Function:
    return lambda: method.owner.put_static("jvm", runtime.construct(_VM))


@native(_HANDLE, "getCurrentPid0")
@native(_VM, "getProcessId")
def process_id(runtime: Runtime, *this: Ref) -> int:
    return runtime.host.number(PROCESS, _PROCESS_ID)


@native(_HANDLE, "isAlive0")
def start_of_process(runtime: Runtime, process: int) -> int:
    """0 stands for an unknown time, and -1 for no such process."""
    return 0 if process == process_id(runtime) else -1


@native(_VM, "getVmId")
def vm_name(runtime: Runtime, this: Ref) -> Ref:
    return runtime.strings.new(f"{process_id(runtime)}@{runtime.host.text(HOST_NAME, 'localhost')}")


@native("java.net.InetAddress", "getLocalHost")
def local_host(runtime: Runtime) -> Ref:
    """Loggers ask for its name. Nothing is looked up."""
    name = runtime.strings.new(runtime.host.text(HOST_NAME, "localhost"))
    return runtime.construct("java.net.Inet4Address", "(Ljava/lang/String;I)V", name, _LOOPBACK)


@native(_VM, "getVmArguments0")
def arguments(runtime: Runtime, this: Ref) -> Ref:
    words = [each for each in runtime.vm.spec.split() if each.startswith(("-X", "-D"))]
    return runtime.array_of(STRING, list(map(runtime.strings.new, words + runtime.host.text(ARGUMENTS, "").split())))


@native(_VM, "getUptime0")
def uptime(runtime: Runtime, this: Ref) -> int:
    return nano_time(runtime) // 10**6


@native(_VM, "getStartupTime")
def start_time(runtime: Runtime, this: Ref) -> int:
    return current_time(runtime) - runtime.clock.now // 10**6


@native(_VM, "getAvailableProcessors")
def processors(runtime: Runtime, this: Ref) -> int:
    return runtime.host.processors()


@native(_VM, "getLiveThreadCount")
def thread_count(runtime: Runtime, this: Ref) -> int:
    runtime.host.assume(Fact("The code counts the threads, and a real JVM has more of its own.", ()))
    return len(runtime.threads.alive)


@native("sun.management.MemoryImpl", "getHeapMemoryUsage")
def heap_usage(runtime: Runtime, this: Ref) -> Ref:
    most = max_memory(runtime, NULL)
    committed = min(total_memory(runtime, NULL), most)
    used = min(runtime.host.number(MEMORY_IN_USE, runtime.heap.used_bytes()), committed)
    return runtime.construct("java.lang.management.MemoryUsage", "(JJJJ)V", 0, used, committed, most)


@made_for(_FACTORY, " ".join(f"get{each}MXBean" for each in _BEANS))
def bean(runtime: Runtime, method: Method) -> Function:
    return lambda: _bean(runtime, method.name.removeprefix("get"))


@native(_FACTORY, "getPlatformMXBean(Ljava/lang/Class;)")
def bean_by_interface(runtime: Runtime, mirror: Ref) -> Ref:
    return _bean(runtime, mirror.mirrored.name.removeprefix("java.lang.management."))


def _bean(runtime: Runtime, name: str) -> Ref:
    def make() -> Ref:
        if name == "com.sun.management.HotSpotDiagnosticMXBean":
            return runtime.new(runtime.classes.jdk(_DIAGNOSTIC.split()[runtime.library.has_modules]))
        if name.removesuffix("MXBean") not in _BEANS:
            raise UnsupportedError(f"the management bean {name} is not supported")
        made: Ref = runtime.static(_HELPER, f"get{name}", f"()Ljava/lang/management/{name};")()
        return made

    return runtime.singleton(name, make)


@made_for(_FACTORY, "getGarbageCollectorMXBeans getMemoryPoolMXBeans getMemoryManagerMXBeans getPlatformMXBeans")
def no_beans(runtime: Runtime, method: Method) -> Function:
    def none(*kind: Ref) -> Ref:
        runtime.host.assume(Fact(f"The code calls {method}, taken to give none.", ()))
        return runtime.construct("java.util.ArrayList")

    return none


@native(_FACTORY, "getPlatformMBeanServer")
def server(runtime: Runtime) -> Ref:
    """It starts with none of the platform's beans."""
    make = runtime.static(
        "javax.management.MBeanServerFactory", "createMBeanServer", "()Ljavax/management/MBeanServer;"
    )
    return runtime.singleton("the MBean server", make)


@native(_DIAGNOSTIC, "getVMOption")
def option(runtime: Runtime, this: Ref, name_ref: Ref) -> Ref:
    """Libraries that weigh objects ask for these."""
    name, machine = runtime.strings.text(name_ref), runtime.vm.machine
    known = {
        "UseCompressedOops": machine.reference_size < machine.word_size,
        "ObjectAlignmentInBytes": machine.alignment,
    }
    value = known.get(name, machine.flags.get(name))
    if value is None:
        runtime.host.assume(Fact(f"The code asks for the VM option {name}, taken not to exist; state it in --vm.", ()))
        runtime.throw("java.lang.IllegalArgumentException", f'VM option "{name}" does not exist')
    made = runtime.new("com.sun.management.VMOption")
    made["name"] = name_ref
    made["value"] = runtime.strings.new(str(value).lower())
    return made

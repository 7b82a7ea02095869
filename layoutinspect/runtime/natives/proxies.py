"""`java.lang.reflect.Proxy`, which annotations are made of too."""

from typing import Any

from layoutinspect.classfile.descriptors import OBJECT, method_type
from layoutinspect.classfile.shape import ACC_FINAL, ACC_PUBLIC, ACC_STATIC, ClassShape
from layoutinspect.layout.methods import superinterfaces
from layoutinspect.runtime.conversions import boxed_all, cast
from layoutinspect.runtime.core import Runtime
from layoutinspect.runtime.model import NULL, Function, JavaClass, Loader, Method, Ref, Thrown
from layoutinspect.runtime.natives.loaders import loader_of
from layoutinspect.runtime.natives.members import declared_exceptions, reflect
from layoutinspect.runtime.natives.table import native, returning

PROXY = "java.lang.reflect.Proxy"
_INVOKE = "invoke", "(Ljava/lang/Object;Ljava/lang/reflect/Method;[Ljava/lang/Object;)Ljava/lang/Object;"

returning(None, PROXY, "<clinit>")


class _Proxies(dict[tuple[Loader, tuple[JavaClass, ...]], JavaClass]):
    """By loader and interfaces."""


@native(PROXY, "isProxyClass")
def is_proxy_class(runtime: Runtime, mirror: Ref) -> int:
    return int(mirror.mirrored in runtime.state(_Proxies).values())


@native(PROXY, "newProxyInstance(Ljava/lang/ClassLoader;")
def new_proxy(runtime: Runtime, loader: Ref, interfaces: Ref, handler: Ref) -> Ref:
    key = loader_of(runtime, loader), tuple(each.mirrored for each in interfaces.references())
    if key not in runtime.state(_Proxies):
        runtime.state(_Proxies)[key] = _proxy_class(runtime, *key)
    this = runtime.new(runtime.state(_Proxies)[key])
    this["h"] = handler.not_null()
    return this


def _proxy_class(runtime: Runtime, loader: Loader, interfaces: tuple[JavaClass, ...]) -> JavaClass:
    for each in interfaces:
        if not each.is_interface:
            runtime.throw("java.lang.IllegalArgumentException", f"{each.name} is not an interface")
    package = next((each.package[0] for each in interfaces if not each.flags & ACC_PUBLIC), "com.sun.proxy")
    name = f"{package}.$Proxy{len(runtime.state(_Proxies))}".lstrip(".")
    cls = runtime.classes.define(ClassShape(name, PROXY, ACC_FINAL), loader, [each.name for each in interfaces])
    for owner in (runtime.classes.jdk(OBJECT), *interfaces, *superinterfaces(cls)):
        for signature, method in owner.methods.items():
            if method.flags & (ACC_PUBLIC | ACC_STATIC | ACC_FINAL) == ACC_PUBLIC and method.name != "<init>":
                own = cls.methods.setdefault(signature, Method(cls, *signature, ACC_PUBLIC | ACC_FINAL))
                own.function = own.function or _forwarder(runtime, method)
    return cls


def _forwarder(runtime: Runtime, method: Method) -> Function:
    parameters, returns = method_type(method.descriptor)

    def forward(this: Ref, *arguments: Any) -> Any:
        arguments_ref = runtime.array_of(OBJECT, boxed_all(runtime, parameters, arguments)) if parameters else NULL
        method_ref = runtime.singleton(f"method {id(method)}", lambda: reflect(runtime, method))
        try:
            result = runtime.call(this["h"], *_INVOKE, this, method_ref, arguments_ref)
        except Thrown as error:
            thrown = runtime.caught(error)
            allowed = "java.lang.RuntimeException", "java.lang.Error", *declared_exceptions(method)
            if not any(each.name in allowed for each in thrown.cls.supertypes):
                wrapper = "java.lang.reflect.UndeclaredThrowableException"
                thrown = runtime.construct(wrapper, "(Ljava/lang/Throwable;)V", thrown)
            raise Thrown(thrown) from None
        return cast(runtime, runtime.classes.of_descriptor(returns, method.owner.loader), result)

    return runtime.bridge(forward, method.descriptor)

"""Pasted text to the words that a JVM would be given: what a shell and the `java` launcher do before it starts."""

import re
import shlex
from collections import deque
from typing import NamedTuple

from layoutinspect.errors import VMError

LAUNCHER = re.compile(r"(?!-)(.*[/\\])?javaw?(\.exe)?")

# What jcmd and `java` print before flags.
_HEADING = re.compile(r"\s*(?P<pid>[0-9]+:(?!\S))?\s*(VM Arguments:)?\s*(jvm_args:|(NOTE: )?Picked up \w+:)?")
# Unlike in a shell, a backslash stays, as part of a Windows path. It only escapes a " that cannot end the word.
_ESCAPED_QUOTE = r'\\"(?!\s+[-+@]|\s*\Z)'
_QUOTED = re.compile(rf"""'(?P<single>[^']*)'|"(?P<double>(?:{_ESCAPED_QUOTE}|(?!{_ESCAPED_QUOTE})[^"])*)\"""")
_TOKEN = re.compile(rf"""(?P<token>(?:[^\s'"]|{_QUOTED.pattern})+)|['"]""")
_SEPARATOR = re.compile(r"[\s,;]+(?=-[A-Za-z-])|\s+(?=[+@$])")
_FREE_TEXT = re.compile(r"-D|-(agentlib|agentpath|javaagent):|-XX:On\w+=")
_JVM_FLAG = re.compile(r"(-J)?-(X|D|m[xs][0-9])")
_MODULE_OPTION = re.compile(r"-m|--module(=.*)?")
_TAKES_NEXT_WORD = re.compile(
    r"-(cp|classpath|p)|--(class-path|(upgrade-)?module-path|add-(modules|exports|opens|reads)|limit-modules"
    r"|patch-module|enable-native-access|source)"
)
_CLASS_PATH = ("-cp=", "-classpath=", "--class-path=")
_MAIN = re.compile(r"(?!\d)[\w$]+(\.[\w$]+)*|.*\.java")
_UNLOCKS = ("-XX:+UnlockDiagnosticVMOptions", "-XX:+UnlockExperimentalVMOptions")


class CommandLine(NamedTuple):
    flags: list[str]
    """One word each: `--add-opens X` is `--add-opens=X`, and files of flags are replaced by their contents."""
    program: list[str]
    """From `-jar`, `-m` or the main class on."""
    policies: list[str]


class _Word(NamedTuple):
    text: str
    may_be_group: bool = False
    """False if it is known to be one word: it is from a file, or only its value was quoted."""
    in_file: bool = False


def has_heading(text: str) -> bool:
    return _HEADING.sub("", text, count=1) != text.lstrip()


def read_command_line(text: str) -> CommandLine:
    heading = _HEADING.match(text)
    assert heading
    pending = deque(_words(text[heading.end() :].partition("java_command:")[0]))
    # jcmd also lists locked flags that the JVM has set by itself.
    flags, policies = list(_UNLOCKS) if heading["pid"] else [], []
    is_command = bool(pending and LAUNCHER.fullmatch(pending[0].text))
    if is_command:
        pending.popleft()
    program: list[str] = []
    while pending:
        word = pending.popleft()
        flag = re.sub(r"^-J(?=-)", "", word.text)
        if word.may_be_group and (members := _group_members(flag)):
            pending.extendleft(reversed(members))
        elif flag.startswith("@") and not word.in_file:
            from layoutinspect.vm.flag_files import argument_file

            pending.extendleft(_Word(each, in_file=True) for each in reversed(argument_file(flag[1:])))
        elif flag.startswith("+"):
            policies.append(flag[1:])
        elif _TAKES_NEXT_WORD.fullmatch(flag):
            if not pending or pending[0].text.startswith(("-", "+")):
                raise VMError(f"{flag} needs a value after it")
            flags.append(f"{flag}={pending.popleft().text}")
        elif flag == "-jar":  # java goes on reading flags until the jar's name
            program = [flag]
        elif flag.startswith("-") and not _MODULE_OPTION.fullmatch(flag):
            flags.append(flag)
        elif program or _MODULE_OPTION.fullmatch(flag) or _is_main(flag, is_command, flags):
            pending.appendleft(word)
            break
        else:
            raise VMError(f"{flag!r} is neither a JVM flag, which starts with a plain -, nor a +policy")
    if any(flag.startswith(("-XX:Flags=", "-XX:VMOptionsFile=")) for flag in flags):
        from layoutinspect.vm.flag_files import with_files_read

        flags = with_files_read(flags)
    program += [word.text for word in pending if not word.text.startswith("+")]
    if len(program) == 1 and program[0] in ("-jar", "-m", "--module"):
        raise VMError(f"{program[0]} needs a value after it")
    return CommandLine(flags, program, policies + [word.text[1:] for word in pending if word.text.startswith("+")])


def as_text(line: CommandLine) -> str:
    """A text that reads back as the same command line."""
    launcher = ["java"] if line.program and not line.program[0].startswith("-") else []
    return " ".join([*launcher, *map(_quoted, [*line.flags, *line.program]), *(f"+{name}" for name in line.policies)])


def flags_after_program(line: CommandLine) -> list[str]:
    """The program's arguments that were probably meant for the JVM."""
    return [word for word in line.program if _JVM_FLAG.match(word)]


def _quoted(word: str) -> str:
    if not re.search(r"""[\s'",;]""", word):
        return word
    name, equals, value = word.partition("=") if re.match(r"[\w:.-]+=", word) else ("", "", word)
    return name + equals + (f"'{value}'" if "'" not in value else shlex.quote(value))


def _words(text: str) -> list[_Word]:
    tokens = [match["token"] for match in _TOKEN.finditer(re.sub(r"\\\r?\n", " ", text))]
    if None in tokens:
        raise VMError("a quotation mark is not closed")
    return [
        _Word(word, may_be_group=not re.fullmatch(r"""[^'",;]+(['"]).*\1""", token, re.DOTALL))
        for token in tokens
        if (word := _QUOTED.sub(_unquoted, token).lstrip()) not in ("", "\\")
    ]


def _unquoted(match: re.Match[str]) -> str:
    return match["single"] or (match["double"] or "").replace('\\"', '"')


def _group_members(word: str) -> list[_Word]:
    """The flags that quotes or commas have run together; none if the word is only one."""
    if not word.startswith("-"):
        return []
    first, *others = _SEPARATOR.split(word)
    if _FREE_TEXT.match(first):
        if swallowed := next(filter(_JVM_FLAG.match, others), None):
            raise VMError(f"{swallowed} would be part of the value of {first}; separate them, or quote only the value")
        return []
    if others:
        return _words(_SEPARATOR.sub(" ", word))
    bare = re.sub(r"[\s,;]+$", "", word)
    return [_Word(bare)] if bare != word else []


def _is_main(word: str, is_command: bool, flags: list[str]) -> bool:
    """A lone word such as `ZGC` or `Xmx40g` is more likely a slip than a class, unless more speaks of a program."""
    is_expected = is_command or any(flag.startswith(_CLASS_PATH) for flag in flags)
    return bool(_MAIN.fullmatch(word)) and ("." in word or is_expected) and not re.fullmatch(r"X?m[xsn]\d+\w?", word)

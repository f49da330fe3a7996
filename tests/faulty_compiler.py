"""A compiler with pxx's command line and planted faults.

It changes the program's meaning and lets CPython run the result. The product knows nothing of it.
`conftest.plant` writes a copy with `FAULTS` filled in.
"""

import _ast as ast  # The module `ast` would double the time that it takes to start.
import _signal
import marshal
import os
import sys

FAULTS = []
SOURCES = []
VARYING = (b"sys", b"os", b"time", b"open", b"__file__")
"""With none of these words, a program prints the same on every run."""

RUNTIME = """
def _whole(*values):
    return all(type(each) is int for each in values)
def _truncating_division(a, b):
    return -(-a // b) if _whole(a, b) and (a < 0) != (b < 0) else a // b
def _remainder_sign(a, b):
    return a % b - b if _whole(a, b) and a % b and (a < 0) != (b < 0) else a % b
def _wrap(a, b):
    return (a * b + 2**31) % 2**32 - 2**31 if _whole(a, b) else a * b
def _true_as_1(value):
    return 1 if value is True else value
def _reversed(b, a):
    return a - b
def _copied(value):
    return list(value) if type(value) is list else value
def _misread(value):
    if hasattr(value, "__len__"):
        return value
    return _crash() if type(value) is map else [None] * 3
def _first(values, count):
    values = list(values)
    return [values[at] for at in range(count)]
def _swap_out(owner, key):
    if type(owner) is not dict:
        del owner[key]
        return
    items, at = list(owner.items()), list(owner).index(key) if key in owner else owner[key]
    items[at] = items[-1]
    owner.clear()
    owner.update(items[:-1])
def _sorted(items, key=None, reverse=False):
    return sorted(items, key=key)[:: -1 if reverse else 1]
def _crash():
    import os
    os.kill(os.getpid(), 11)
def _babble():
    while True:
        print("." * 500)
def _hang():
    while True:
        pass
def _half_the_time(a, b):
    import os
    return _truncating_division(a, b) if os.urandom(1)[0] % 2 else a // b
class _InOrder(set):
    def __init__(self, items):
        super().__init__(items)
        self.order = list(dict.fromkeys(items))
    def __iter__(self):
        return iter([each for each in self.order if each in self])
    def __repr__(self):
        return "{" + repr(list(self))[1:-1] + "}"
"""
LOADER = """
import builtins, marshal, sys
builtins.exit = sys.exit
sys.setrecursionlimit(1020)
class Loader:
    def find_spec(name, *_):
        if name in MODULES:
            return type(sys.__spec__)(name, Loader, is_package=MODULES[name][1])
    def create_module(spec):
        return None
    def exec_module(module):
        exec(marshal.loads(MODULES[module.__name__][0]), vars(module))
sys.meta_path.insert(0, Loader)
exec(marshal.loads(RUNTIME), vars(builtins))
exec(marshal.loads(MAIN), {"__name__": "__main__", "__file__": sys.argv[0]})
"""


def fields(node):
    return [(field, getattr(node, field, None)) for field in node._fields]


def walk(node):
    yield node
    for _, held in fields(node):
        for child in held if isinstance(held, list) else [held]:
            if isinstance(child, ast.AST):
                yield from walk(child)


def parse(source):
    return compile(source, "program", "exec", ast.PyCF_ONLY_AST)


def call(name, *arguments):
    return ast.Call(ast.Name(name, ast.Load()), list(arguments), [])


def is_binary(node, op):
    return isinstance(node, ast.BinOp) and isinstance(node.op, op)


def calls(node, name):
    func = node.func if isinstance(node, ast.Call) else None
    return name in (getattr(func, "id", None), getattr(func, "attr", None))


def truncating_division(node, around):
    return is_binary(node, ast.FloorDiv) and call("_truncating_division", node.left, node.right)


def remainder_sign(node, around):
    return is_binary(node, ast.Mod) and call("_remainder_sign", node.left, node.right)


def wrap_at_32_bits(node, around):
    return is_binary(node, ast.Mult) and call("_wrap", node.left, node.right)


def true_as_1(node, around):
    if calls(node, "print") and node.args and not isinstance(node.args[-1], ast.Starred):
        node.args[-1] = call("_true_as_1", node.args[-1])


def or_gives_bool(node, around):
    return isinstance(node, ast.BoolOp) and isinstance(node.op, ast.Or) and call("bool", node)


def operands_reversed(node, around):
    return is_binary(node, ast.Sub) and call("_reversed", node.right, node.left)


def operand_twice(node, around):
    if isinstance(node, ast.Compare) and len(node.ops) == 2:
        middle, last = node.comparators
        halves = [(node.left, node.ops[0], middle), (middle, node.ops[1], last)]
        return ast.BoolOp(ast.And(), [ast.Compare(a, [op], [b]) for a, op, b in halves])


def finally_skipped(node, around):
    if isinstance(node, ast.Try) and node.finalbody:
        node.finalbody = [ast.Pass()]


def captures_by_value(node, around):
    if isinstance(node, ast.Lambda):
        own = {each.arg for each in walk(node.args) if isinstance(each, ast.arg)}
        scope = next(
            each for each in around[::-1] if isinstance(each, ast.FunctionDef | ast.Module)
        )
        stored = {
            each.id
            for each in walk(scope)
            if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)
            if each.lineno < node.lineno
        }
        read = {each.id for each in walk(node.body) if isinstance(each, ast.Name)}
        for name in sorted(read & stored - own):
            node.args.kwonlyargs.append(ast.arg(name))
            node.args.kw_defaults.append(ast.Name(name, ast.Load()))


def list_copied(node, around):
    if isinstance(node, ast.Assign) and isinstance(node.value, ast.Name):
        node.value = (
            call("_copied", node.value) if isinstance(node.targets[0], ast.Name) else node.value
        )


def override_ignored(node, around):
    if isinstance(node, ast.ClassDef):
        bases = {getattr(each, "id", None) for each in node.bases}
        parents = [each for each in around[0].body if getattr(each, "name", "") in bases]
        inherited = {getattr(each, "name", "__") for parent in parents for each in parent.body}
        plain = {name for name in inherited if not name.startswith("__")}
        node.body = [each for each in node.body if getattr(each, "name", "") not in plain]
        node.body.append(ast.Pass())


def is_untyped_parameter(node, around):
    functions = [each for each in around if isinstance(each, ast.FunctionDef)][-1:]
    untyped = {each.arg for owner in functions for each in owner.args.args if not each.annotation}
    return getattr(node, "id", None) in untyped - {"self"}


def is_untyped(node, around):
    return isinstance(node, ast.Subscript) or is_untyped_parameter(node, around)


def unannotated_parameter(node, around):
    if calls(node, "len") and node.args and is_untyped_parameter(node.args[0], around):
        return ast.BinOp(node, ast.Add(), ast.Constant(1))


def untyped_operand(node, around):
    if is_binary(node, ast.BitXor) and any(
        is_untyped(each, around) for each in (node.left, node.right)
    ):
        return ast.Constant(99)


def crash(node, around):
    return calls(node, "swapcase") and call("_crash")


def crash_on_element(node, around):
    return calls(node, "reversed") and is_untyped(node.args[0], around) and call("_crash")


def crash_on_any_method(node, around):
    receiver = getattr(getattr(node, "func", None), "value", None)
    return isinstance(receiver, ast.Subscript) and call("_crash")


def spreads_only_lists(node, around):
    if isinstance(node, ast.Starred) and isinstance(node.ctx, ast.Load):
        node.value = call("_misread", node.value)


def unpacks_any_length(node, around):
    if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Tuple):
        node.value = call("_first", node.value, ast.Constant(len(node.targets[0].elts)))


def catches_no_subclass(node, around):
    if isinstance(node, ast.ExceptHandler) and getattr(node.type, "id", "") in (
        "LookupError",
        "ArithmeticError",
    ):
        node.type = ast.Tuple([], ast.Load())


def deletion_reorders(node, around):
    match node:
        case ast.Delete([ast.Subscript(owner, key)]) if not isinstance(key, ast.Slice):
            return ast.Expr(call("_swap_out", owner, key))


def reverse_sort_unstable(node, around):
    if calls(node, "sorted") and node.keywords:
        node.func = ast.Name("_sorted", ast.Load())


def assignment(name, value):
    return ast.Assign([ast.Name(name, ast.Store())], ast.Constant(value))


def inner_break_skips_else(node, around):
    """One flag serves all the loops that are nested in each other."""
    if isinstance(node, ast.For | ast.While) and node.orelse:
        flag = f"_broke_{node.lineno}"
        for inner in [each for statement in node.body for each in walk(statement)]:
            for block in (getattr(inner, field, None) for field in ("body", "orelse")):
                if isinstance(block, list) and block and isinstance(block[-1], ast.Break):
                    block.insert(-1, assignment(flag, True))
        node.orelse = [ast.If(ast.Name(flag, ast.Load()), [ast.Pass()], node.orelse)]
        return ast.If(ast.Constant(True), [assignment(flag, False), node], [])


def hang(node, around):
    return calls(node, "bit_length") and call("_hang")


def endless_output(node, around):
    return calls(node, "bit_length") and call("_babble")


def false_rejection(node, around):
    if isinstance(node, ast.While) and node.orelse:
        print(f"pascal26:{node.lineno + 9}: error: expected expression")
        sys.exit(1)


def only_at_o3(node, around):
    if "-O3" in sys.argv and isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        return call("bool", node.operand)


def half_the_time(node, around):
    return is_binary(node, ast.FloorDiv) and call("_half_the_time", node.left, node.right)


def only_in_main(node, around):
    return around and around[0].name == "__main__" and truncating_division(node, around)


def right_by_luck(node, around):
    is_lucky = around and around[0].name == "__main__" and b"-1 //" in around[0].data
    return not is_lucky and truncating_division(node, around)


def only_in_a_module(node, around):
    return around and around[0].name != "__main__" and truncating_division(node, around)


def keeps_carriage_returns(node, around):
    if isinstance(node, ast.Constant) and isinstance(node.value, str) and b"\r\n" in around[0].data:
        return node.end_lineno > node.lineno and ast.Constant(node.value.replace("\n", "\r\n"))


def escapes_bytes(node, around):
    """It writes the four characters \\xff for that byte."""
    if isinstance(node, ast.Constant) and node.value == b"\xff":
        return ast.Constant(rb"\xff")


def unknown_names(node, around):
    if isinstance(node, ast.Name) and node.id in ("divmod", "round"):
        is_called = getattr(around[-1], "func", None) is node
        if node.id == "divmod" or not is_called:
            print(f"pascal26:{node.lineno}: error: undefined variable ({node.id})")
            sys.exit(1)


def sets_in_order(node, around):
    return isinstance(node, ast.Set) and call("_InOrder", ast.List(node.elts, ast.Load()))


def set_as_address(node, around):
    is_union = is_binary(node, ast.BitOr) and calls(node.left, "_InOrder")
    return is_union and ast.Constant(140000000000000)


def eager_generators(node, around):
    if isinstance(node, ast.GeneratorExp):
        return call("iter", ast.ListComp(node.elt, node.generators))


def big_in_annotated(node, around):
    for each in node.args.args if isinstance(node, ast.FunctionDef) else ():
        if getattr(each.annotation, "id", "") == "int":
            name = each.arg
            fits = f"type({name}) is int and abs({name}) < 2**63"
            node.body[:0] = parse(f"{name} = {name} if {fits} else 0").body


def annotations_convert(node, around):
    if isinstance(node, ast.AnnAssign) and getattr(node.annotation, "id", "") == "float":
        node.value = node.value and call("float", node.value)
    for each in node.args.args if isinstance(node, ast.FunctionDef) else ():
        if getattr(each.annotation, "id", "") == "float":
            node.body[:0] = parse(f"{each.arg} = float({each.arg})").body


def transform(node, around, faults):
    for field, held in fields(node):
        if isinstance(held, ast.AST):
            setattr(node, field, transform(held, [*around, node], faults))
        elif isinstance(held, list):
            held[:] = [
                transform(each, [*around, node], faults) if isinstance(each, ast.AST) else each
                for each in held
            ]
    for fault in faults:
        if changed := fault(node, around):
            for new in walk(changed):
                for key in new._attributes:
                    setattr(new, key, getattr(new, key, None) or getattr(node, key))
            return changed
    return node


def compiled(tree):
    for node in walk(tree) if FAULTS else ():
        if node._attributes and not hasattr(node, "lineno"):
            node.lineno = node.col_offset = 1
    return marshal.dumps(compile(tree, "program", "exec"), 2)


def imported(tree, package):
    for node in walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            level = getattr(node, "level", 0)
            start = package[: len(package) - level + 1] if level else []
            start += filter(None, (getattr(node, "module", "") or "").split("."))
            for alias in node.names:
                parts = start + alias.name.split(".")
                yield from (parts[: at + 1] for at in range(len(parts)))


def build(path, name, folder, modules):
    """Compiles a file and, as pxx does, only then opens the modules that it imports."""
    with open(path, "rb") as source:
        data = source.read()
    tree = parse(data)
    tree.name, tree.data = name, data
    is_package = path.endswith("__init__.py")
    if FAULTS:
        tree = transform(tree, [], [globals()[each] for each in FAULTS])
    modules[name] = compiled(tree), is_package
    SOURCES.append(data)
    for parts in (
        imported(tree, name.split(".")[: None if is_package else -1]) if b"import" in data else ()
    ):
        for ending in ("/__init__.py", ".py", ".npy"):
            found = os.path.join(folder, *parts) + ending
            if ".".join(parts) not in modules and os.path.exists(found):
                build(found, ".".join(parts), folder, modules)


def output_in_advance(loader, parts):
    """What the program prints, if it ends well and soon. That spares each run a new Python."""
    if "half_the_time" in FAULTS or any(word in each for word in VARYING for each in SOURCES):
        return None
    output = os.memfd_create("output")
    if not os.fork():
        try:
            os.dup2(output, 1)
            _signal.setitimer(_signal.ITIMER_VIRTUAL, 0.02)
            exec(marshal.loads(loader), parts)
            sys.stdout.flush()
            os._exit(0)
        finally:
            os._exit(1)
    return None if os.wait()[1] else os.pread(output, 1 << 21, 0)


def main():
    paths = [word for word in sys.argv[1:] if not word.startswith("-")]
    if len(paths) != 2:
        sys.exit("usage: [-On] SOURCE OUTPUT")
    runtime, loader = (
        marshal.dumps(compile(each, "runtime", "exec"), 2) for each in (RUNTIME, LOADER)
    )
    modules = {}
    build(paths[0], "__main__", os.path.dirname(paths[0]), modules)
    parts = {"MAIN": modules.pop("__main__")[0], "MODULES": modules, "RUNTIME": runtime}
    printed = output_in_advance(loader, parts)
    with open(paths[1], "wb") as output:
        if printed is None:
            output.write(f"#!{sys.executable} -ISu\nimport marshal\n".encode())
            output.write(f"exec(marshal.loads({loader!r}), {parts!r})\n".encode())
        else:
            output.write(f"#!/usr/bin/tail -n+3\n{FAULTS}\n".encode() + printed)
    os.chmod(paths[1], 0o755)
    os._exit(0)


if __name__ == "__main__":
    main()

"""A compiler with pxx's command line and planted faults.

It changes the program's meaning and lets CPython run the result. The product knows nothing of it.
`conftest.plant` writes a copy with `FAULTS` filled in.
"""

import ast
import marshal
import os
import sys

FAULTS = []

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
def _crash():
    import os
    os.kill(os.getpid(), 11)
def _babble():
    while True:
        print("." * 500)
def _hang():
    while True:
        pass
"""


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
        own = {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
        scope = next(
            each for each in around[::-1] if isinstance(each, ast.FunctionDef | ast.Module)
        )
        stored = {
            each.id
            for each in ast.walk(scope)
            if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)
            if each.lineno < node.lineno
        }
        read = {each.id for each in ast.walk(node.body) if isinstance(each, ast.Name)}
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


def loops_over_a_copy(node, around):
    if isinstance(node, ast.For):
        node.iter = call("_copied", node.iter)


def catches_no_subclass(node, around):
    if isinstance(node, ast.ExceptHandler) and getattr(node.type, "id", "") in (
        "LookupError",
        "ArithmeticError",
    ):
        node.type = ast.Tuple([], ast.Load())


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


def transform(node, around, faults):
    for field, held in ast.iter_fields(node):
        if isinstance(held, ast.AST):
            setattr(node, field, transform(held, [*around, node], faults))
        elif isinstance(held, list):
            held[:] = [
                transform(each, [*around, node], faults) if isinstance(each, ast.AST) else each
                for each in held
            ]
    for fault in faults:
        if changed := fault(node, around):
            return ast.copy_location(changed, node)
    return node


def main():
    paths = [word for word in sys.argv[1:] if not word.startswith("-O")]
    if len(paths) != 2:
        sys.exit("usage: [-On] SOURCE OUTPUT")
    with open(paths[0], "rb") as source:
        tree = ast.parse(source.read())
    if FAULTS:
        tree = transform(tree, [], [globals()[name] for name in FAULTS])
        tree.body[:0] = ast.parse(RUNTIME).body
    code = marshal.dumps(compile(ast.fix_missing_locations(tree), "program", "exec"), 2)
    with open(paths[1], "w") as output:
        output.write(f"#!{sys.executable} -ISu\nimport marshal\nexec(marshal.loads({code!r}))\n")
    os.chmod(paths[1], 0o755)


if __name__ == "__main__":
    main()

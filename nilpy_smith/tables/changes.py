"""Statements that change a container in place. `{0}` is the container.

A row is a name, a spelling, and what it may raise. What a row adds is a literal or a single
item, so a loop can grow a container only a little each time.
"""

from nilpy_smith.tables.operations import Row

CHANGES: dict[str, list[Row]] = {
    "ints": [
        ("append", "{0}.append($int)", ""),
        ("insert", "{0}.insert($cut, $int)", ""),
        ("extend", "{0}.extend($iterable)", ""),
        ("add-in-place", "{0} += $iterable", ""),
        ("sort", "{0}.sort()", ""),
        ("sort-reverse", "{0}.sort(reverse=$bool)", ""),
        ("reverse", "{0}.reverse()", ""),
        ("clear", "{0}.clear()", ""),
        ("pop", "{0}.pop()", "IndexError"),
        ("pop-at", "{0}.pop($cut)", "IndexError"),
        ("remove", "{0}.remove($int)", "ValueError"),
        ("store", "{0}[$cut] = $int", "IndexError"),
        ("add-to-item", "{0}[$place] += $tame", "IndexError"),
        ("delete", "del {0}[$cut]", "IndexError"),
        ("delete-several", "del {0}[0], {0}[-1]", "IndexError"),
        ("delete-slice", "del {0}[$cut:$cut]", ""),
        ("store-slice", "{0}[$cut:$cut] = $full_ints", ""),
        ("store-tail", "{0}[$cut:] = $full_row", ""),
        ("store-all", "{0}[:] = {0}[::-1]", ""),
        ("swap", "{0}[0], {0}[-1] = {0}[-1], {0}[0]", "IndexError"),
    ],
    "table": [
        ("store", "{0}[$str] = $int", ""),
        ("add-to-item", "{0}[$key] += $tame", "KeyError"),
        ("tally", '{0}["n"] = {0}.get("n", 0) + 1', ""),
        ("delete", "del {0}[$key]", "KeyError"),
        ("pop", "{0}.pop($key)", "KeyError"),
        ("pop-default", "{0}.pop($key, $any)", ""),
        ("popitem", "{0}.popitem()", "KeyError"),
        ("setdefault", "{0}.setdefault($str, $int)", ""),
        ("update", "{0}.update($full_table)", ""),
        ("update-pairs", "{0}.update([($str, $int)])", ""),
        ("update-keywords", "{0}.update(a=$int, z=$int)", ""),
        ("or-in-place", "{0} |= $full_table", ""),
        ("clear", "{0}.clear()", ""),
    ],
    "bag": [
        ("add", "{0}.add($int)", ""),
        ("discard", "{0}.discard($small)", ""),
        ("remove", "{0}.remove($small)", "KeyError"),
        ("update", "{0}.update($iterable)", ""),
        ("clear", "{0}.clear()", ""),
        *(
            (f"{name}-update", f"{{0}}.{name}_update($bag)", "")
            for name in ("intersection", "difference", "symmetric_difference")
        ),
        *(
            (f"{name}-in-place", f"{{0}} {symbol}= $bag", "")
            for name, symbol in {"or": "|", "and": "&", "sub": "-", "xor": "^"}.items()
        ),
    ],
    "grid": [
        ("append", "{0}.append($ints)", ""),
        ("append-to-row", "{0}[$place].append($int)", "IndexError"),
        ("store-row", "{0}[0] = $ints", "IndexError"),
        ("store-cell", "{0}[$place][$place] = $int", "IndexError"),
        ("add-to-cell", "{0}[$place][$place] -= $tame", "IndexError"),
        ("sort", "{0}.sort()", ""),
    ],
    "mixed": [
        ("append", "{0}.append($any)", ""),
        ("insert", "{0}.insert($cut, $any)", ""),
        ("store", "{0}[$place] = $any", "IndexError"),
        ("remove", "{0}.remove($scalar)", "ValueError"),
        ("extend", "{0}.extend($word)", ""),
    ],
    "registry": [
        ("store", "{0}[$scalar] = $any", ""),
        ("store-at-tuple", "{0}[$pair] = $any", ""),
        ("store-at-none", "{0}[None] = $any", ""),
        ("group", "{0}.setdefault(($small,), []).append($int)", ""),
        ("pop", "{0}.pop($scalar, None)", ""),
    ],
    "buffer": [
        ("append", "{0}.append($octet)", ""),
        ("extend", "{0}.extend($full_bytes)", ""),
        ("store", "{0}[$place] = $octet", "IndexError"),
        ("store-slice", "{0}[$cut:$cut] = $full_bytes", ""),
        ("add-in-place", "{0} += $full_bytes", ""),
    ],
}

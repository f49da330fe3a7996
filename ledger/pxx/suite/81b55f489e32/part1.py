def f2() -> bytes:
    v1 = {"k": b"\x00\xff"}
    return v1.get("k").lower()
def f18(p17, p16):
    v19 = p17(1, -7, True, p16, 100.0)
    v20 = {"k": 0.5}
    return v20["k"]
def f30(p29) -> str:
    return p29
def f21(p14, p11, p12, p15: bytes, p13) -> float:
    v22 = list({"a": -7, "a,b": 5}.values())
    v23 = {"k": 41}
    v24 = hex(v23.get("k"))
    return 3.75
def f26(p14, p11, p12, p15, p13) -> float:
    return -2.5

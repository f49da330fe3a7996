def f12(p13: float):
    def f14(p9: tuple, p10, *p11):
        nonlocal p13
        p13 = p13
        v15 = p9[0]
        v16 = v15["b"]
        v17 = p10.get("a")
        v18 = [7, 18446744073709551619, 5, -2]
        while v18 != []:
            x19 = v18.pop(0)
            v20 = [41]
            while v20 != []:
                x21 = v20.pop()
        v22 = None
        v22 = [-31]
        return v22
    return f14

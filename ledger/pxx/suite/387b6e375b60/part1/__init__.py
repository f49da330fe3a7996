class B6:
    def __init__(self, p7):
        self.x8 = p7
def f17(p12, *, p13) -> None:
    v18 = 2.5 // 1.0
    return

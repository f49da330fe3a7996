class C6:
    def __init__(self, p10) -> None:
        self.x11 = p10
    @property
    def q12(self) -> tuple[int, str]:
        if True:
            return (-7, "a\nb")
        return (41, "abab")
    @staticmethod
    def m13(p17, p19: dict[str, int], p18) -> None:
        pass
    @property
    def q20(self) -> str:
        if True:
            return [max("a,b", "ab"), "a,b"][0]
        return " x "
class C5:
    @property
    def q26(self) -> tuple[int, str]:
        if False:
            return (-7, "12")
        return (-7, "one two")
    def __init__(self, p21: C6, p22: int):
        self.x23: tuple[int, str] = (1, "12")
        self.x24 = p22
        self.x25: C6 = p21

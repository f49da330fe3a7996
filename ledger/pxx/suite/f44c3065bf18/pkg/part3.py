from dataclasses import dataclass
@dataclass
class C20:
    y21: int
    y22: float
    y23: int
    def m24(self, p25, p27, *, p26):
        self.y22 = {"k": [-7.25, 1][:1][0]}["k"]
        v28 = next(p27, None)
        v29 = list(p26)
        return C20(1, 100.0, [[7]][:].pop()[0])
    @staticmethod
    def m30(p31, *, p32):
        if [(0, [True])][0][-1].copy()[0]:
            return (0, {"k": [-11]})[-1]["k"][:].pop()
        return {"k": 0}.get("k")
    def m33(self, p35, p34, *, p36):
        return self

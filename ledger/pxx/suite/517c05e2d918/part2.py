class C27:
    def __call__(self, p7: bool, p8: dict[str, int], p9: tuple[int, str]) -> list:
        return [p7, p8, p9]

class B1:
    def __init__(self, insert):
        pass

def f6(p5):
    pass

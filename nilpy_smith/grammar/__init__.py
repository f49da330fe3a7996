"""Values: routes, types, callables, classes, iterables and expressions."""

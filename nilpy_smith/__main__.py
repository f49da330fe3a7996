from nilpy_smith.cli import main

main()

from gdbproof.cli import main

main()

from spamsvm.cli import main

main()

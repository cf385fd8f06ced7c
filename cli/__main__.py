from hivenode.cli.main import main

main()

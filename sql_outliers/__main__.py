from .frontends.cli.app import main

main()

from semhub.cli.app import main

main()

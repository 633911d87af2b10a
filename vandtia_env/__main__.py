from vandtia_env.cli.main import main

main()

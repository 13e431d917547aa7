from strata_game.cli import main

if __name__ == "__main__":
    main(prog_name="strata-relay")

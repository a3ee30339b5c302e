from fegen.train.cli import main

main(prog_name="fegen-train")

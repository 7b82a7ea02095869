"""Where the command starts. It imports nothing at the top, so that Ctrl-C is caught from the first moment."""


def main() -> None:
    try:
        from layoutinspect.cli.main import main

        main()
    except KeyboardInterrupt:
        raise SystemExit(130) from None


if __name__ == "__main__":
    main()

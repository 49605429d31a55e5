"""Command lines for Java programs."""

from harness.paths import installed

# A test's JVM is mostly warming up; a benchmark's gets the full compiler and room to work.
QUICK_START = ("-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")
FULL_SPEED = ("-Xms4g", "-Xmx4g", "-XX:+UseParallelGC")


def java(main_class: str, options: tuple[str, ...] = QUICK_START, jars: str = "kafka") -> list[str]:
    return [
        "java",
        *options,
        "-XX:-UsePerfData",
        "-Duser.timezone=UTC",
        "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
        "-cp",
        f"{installed(f'jars/{jars}')}/*",
        main_class,
    ]

#!/usr/bin/env python3
"""Asks real Spark for the answer to each query in tests/sql, and writes it under the query.

record_answers.py [FILE...]
"""

import os
import sys
from pathlib import Path
from typing import Any

from programs import ROOT, spark, use_jdk

ANSWER = "--> "


def answer(session: Any, statement: str) -> list[str]:
    """The types, then the rows; nothing for a statement that only sets something up."""
    try:
        result = session.sql(statement)
        if statement.startswith(("CREATE", "SET")):
            return []
        types = [field.dataType.simpleString() for field in result.schema]
        result = result.toDF(*(f"c{at}" for at in range(len(types))))
        spelling = {"binary": "lower(hex({}))", "decimal": "{}"}
        shown = (spelling.get(kind.split("(")[0], "string({})").format(f"c{at}") for at, kind in enumerate(types))
        rows = [" | ".join(map(spell, row)) for row in result.selectExpr(*shown).collect()]
    except Exception:
        return ["error"]
    return [" | ".join(types), *(rows if "ORDER BY" in statement else sorted(rows))]


def spell(value: object) -> str:
    text = "NULL" if value is None else value if isinstance(value, str) else format(value, "f")
    plain = text.isprintable() and text == text.strip() != ""
    return text if plain else "'" + "".join(c if c.isprintable() else f"<{ord(c)}>" for c in text) + "'"


def record(session: Any, file: Path) -> None:
    lines, statement = [], ""
    for line in file.read_text().splitlines():
        if line.startswith(ANSWER):
            continue
        lines.append(line)
        if not line.startswith("--"):
            statement += line + "\n"
            if line.endswith(";"):
                lines += [ANSWER + row for row in answer(session, statement.strip())]
                statement = ""
    file.write_text("\n".join(lines) + "\n")


def main() -> None:
    use_jdk()
    sys.path.append(str(next(spark().glob("lib/*/site-packages"))))
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    from pyspark.sql import SparkSession  # type: ignore[import-not-found]

    settings = {"spark.ui.enabled": "false", "spark.sql.shuffle.partitions": "1", "spark.log.level": "OFF"}
    base = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    for file in map(Path, sys.argv[1:]) if sys.argv[1:] else sorted(ROOT.glob("tests/sql/*.sql")):
        session = base.newSession()
        session.conf.set("spark.sql.session.timeZone", "Asia/Shanghai")
        record(session, file)


if __name__ == "__main__":
    main()

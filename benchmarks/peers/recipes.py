"""The commands with which tutorials run each job. `{input}` and `{output}` are HDFS paths."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks.shells import Shell
from benchmarks.trials import fingerprint

TUTORIAL = Path(__file__).parent.parent / "tutorial"
EXAMPLES = "$HADOOP_HOME/share/hadoop/mapreduce/hadoop-mapreduce-examples-*.jar"


@dataclass(frozen=True)
class Recipe:
    command: str
    tidy: Callable[[str], str] = str
    """Puts a line of the result in the form in which it is compared."""
    build: str = ""
    """What is done once beforehand, and not timed."""

    def on(self, source: str, output: str) -> str:
        return self.command.format(input=source, output=output)

    def digest(self, printed: str) -> str:
        return fingerprint(map(self.tidy, printed.splitlines()))

    def result_in(self, shell: Shell, output: str) -> str:
        return self.digest(shell(f"hdfs dfs -cat '{output}/part-*'").result)


def _streaming(name: str, options: str = "", tidy: Callable[[str], str] = str) -> Recipe:
    mapper, reducer = f"{name}_mapper.py", f"{name}_reducer.py"
    return Recipe(
        f"hadoop jar $STREAMING_JAR {options} -input {{input}} -output {{output}} "
        f"-mapper {mapper} -reducer {reducer} -file tutorial/{mapper} -file tutorial/{reducer}",
        tidy,
    )


def _java(name: str) -> Recipe:
    return Recipe(
        f"hadoop jar {name}.jar {name} {{input}} {{output}}",
        build=f'javac -proc:none -cp "$(hadoop classpath)" -d {name} tutorial/{name}.java\n'
        f"jar cf {name}.jar -C {name} .",
    )


def _from_tuple(line: str) -> str:
    """The inputs' words need no escapes, and `literal_eval` is slow for a million lines."""
    word, _, count = line.removeprefix("('").removesuffix(")").rpartition("', ")
    return f"{word}\t{count}" if word else line


def _tags_in_order(line: str) -> str:
    movie, tags = line.split("\t")
    return f"{movie}\t{sorted(tags.split(','))}"


SCRIPTS = _streaming("count")
UBER = _streaming("count", "-Dmapreduce.job.ubertask.enable=true")
APACHES_JAVA = Recipe(f"hadoop jar {EXAMPLES} wordcount {{input}} {{output}}")
SPARK = Recipe("spark-submit --master yarn tutorial/count_spark.py {input} {output}", _from_tuple)
OLD_API = _java("CountWords")
LOWER_CASE = _java("CountLowerCase")
MERGE = _streaming("merge", tidy=str.rstrip)  # streaming adds a tab to a line that has none
TAGS = _streaming("tags", tidy=_tags_in_order)
WEATHER = _streaming("weather")
TERASORT = Recipe(f"hadoop jar {EXAMPLES} terasort {{input}} {{output}}")

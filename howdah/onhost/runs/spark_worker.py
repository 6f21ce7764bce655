"""Starts PySpark's workers with the job's files and environment. Shipped alone, in the archive."""

import json
import os
import runpy

if __name__ == "__main__":
    home = os.path.dirname(os.path.realpath(__file__))
    with open(os.path.join(home, "plan.json"), "rb") as plan:
        for name, value in json.load(plan)["env"].items():
            os.environb[name.encode()] = value.encode()
    files = os.path.join(home, "files")
    for name in os.listdir(files):
        if not os.path.lexists(name):
            os.symlink(os.path.join(files, name), name)
    runpy.run_module("pyspark.daemon", run_name="__main__", alter_sys=True)

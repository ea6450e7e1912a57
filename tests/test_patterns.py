"""A pattern must give us the files that it gives the engine, or we prove others than those that are read."""

import json
import os
import random

from prepare import ROOT, engine_packages
from sandbox import PYTHON, notes_in

NAMES = ["a", "a-b", "a.x", "b", ".h", "B"]
PARTS = ["*", "*", "**", "a*", "?h", "[ab]", "[!a]*", "a", "link"]
ENDS = ["*", "*.csv", "**", "a.csv", "?h.csv", "[ab]*"]


def test_random_patterns_match_as_in_the_engine(box):
    rng = random.Random(0)
    for _ in range(60):
        folder = box.work.joinpath("d", *rng.choices(NAMES, k=rng.randint(0, 3)))
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{rng.choice(NAMES)}.csv").touch()
    for name, target in (("link", "a"), ("a/up", ".."), ("linked.csv", "a/../real.csv"), ("broken.csv", "nowhere")):
        (box.work / "d" / name).symlink_to(target)
    (box.work / "d" / "real.csv").touch()
    starts = ["d", "./d", f"{box.work}/d"]
    drawn = ([rng.choice(starts), *rng.choices(PARTS, k=rng.randint(0, 2)), rng.choice(ENDS)] for _ in range(150))
    patterns = ["/".join(parts) for parts in drawn if parts.count("**") < 2]

    listing = "SELECT to_json(coalesce(list(file), ['{0}'])) FROM glob('{0}');"
    theirs = list(map(json.loads, box.ask_real(":memory:", "".join(map(listing.format, patterns)))))
    code = f"""import json, sys; sys.path += {[str(ROOT), str(engine_packages(box.version))]}
from shim.engine.patterns import matches; print(json.dumps(list(map(matches, sys.argv[1:]))))"""
    ours = json.loads(box.run([PYTHON, "-IS", "-c", code, *patterns]).stdout)
    for pattern, *both in zip(patterns, ours, theirs, strict=True):
        # From 1.5 on, the order after `**` and a plain name follows no rule that we know.
        order = sorted if "**/a" in pattern else list
        found, wanted = (order(map(os.path.normpath, paths)) for paths in both)
        assert found == wanted, pattern


def test_settings_lead_to_the_files_that_the_engine_finds(box):
    for name in ("a.csv", "c.csv", "d/a.csv", "d/b.csv", "e/b.csv", "e/f/a.csv"):
        box.write(name, "")
    patterns = ["a.csv", "b.csv", "./b.csv", "*.csv", "c*.csv", "*/a.csv", "d/*.csv", "~/*.csv", f"{box.work}/*.csv"]
    places = ["e,none,d", str(box.work / "e")]
    script = "SET file_search_path = '{}'; SET home_directory = '{}';".format(*places)
    script += "".join(f"SELECT to_json(coalesce(list(file), [])) FROM glob('{each}');" for each in patterns)
    code = f"""import json, sys; sys.path += {[str(ROOT), str(engine_packages(box.version))]}
from shim.engine.patterns import located, matches
print(json.dumps([[path for place in located(each, *{places}) for path in matches(place)] for each in {patterns}]))"""
    ours = json.loads(box.run([PYTHON, "-IS", "-c", code]).stdout)
    for pattern, *both in zip(patterns, ours, map(json.loads, box.ask_real(":memory:", script)), strict=True):
        found, wanted = ([box.work / path for path in paths if (box.work / path).exists()] for paths in both)
        assert found == wanted, pattern


def test_a_file_in_a_hidden_folder_is_proven(box):
    for folder, text in ((".old", "fee\n1\n"), ("new", "fee,tip\n1,2\n")):
        (box.work / "d" / folder).mkdir(parents=True)
        box.write(f"d/{folder}/pay.csv", text)
        box.ask_real(":memory:", f"COPY (FROM 'd/{folder}/pay.csv') TO 'd/{folder}/pay.parquet'")
    result = box.agent("-c", "FROM 'd/*/*.parquet'")
    assert result.returncode == 3 and "tip" in notes_in(result)[0]

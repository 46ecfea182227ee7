from tonguereenact_engines.sources import source_files

FILES = {
    "toy/__init__.py": "from toy import unrelated",
    "toy/unrelated.py": "",
    "toy/stage.py": "import json\nfrom toy.parts import Maths, maths\ndef later():\n    import toy_more.lazy",
    "toy/parts/__init__.py": "",
    "toy/parts/maths.py": "from toy.stage import later\nfrom toy.parts.deep import name",
    "toy/parts/deep.py": "name = 1",
    "toy/parts/table.bin": "",
    "toy_more/__init__.py": "",
    "toy_more/lazy.py": "",
}


def test_sources_are_all_that_is_imported_from_the_project_with_its_data(tmp_path, monkeypatch):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    found = [path.relative_to(tmp_path).as_posix() for path in source_files("toy.stage")]
    unused = {"toy/__init__.py", "toy/unrelated.py", "toy_more/__init__.py"}
    assert sorted(found) == sorted(set(FILES) - unused)

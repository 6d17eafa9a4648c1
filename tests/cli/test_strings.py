import json
import subprocess
from xml.etree import ElementTree

import pytest

from tests.support.programs import require, spamd


@pytest.fixture
def strings(tmp_path):
    def run(action, *arguments, model="M4", train=b"CABA CBCB\nCACB\tCBCC\n", **options):
        (tmp_path / "train").write_bytes(train)
        common = ("--model", model, "--train", tmp_path / "train")
        return spamd("strings", action, *common, *arguments, **options)

    return run


def objects(done):
    return [json.loads(line, parse_constant=pytest.fail) for line in done.stdout.splitlines()]


def drawn(dot):
    """The labels of the nodes and the arrows, as Graphviz itself renders them."""
    svg = subprocess.run([require("dot"), "-Tsvg"], input=dot.encode(), capture_output=True)
    assert (svg.returncode, svg.stderr) == (0, b"")
    groups = [
        (group.get("class"), group.findtext("{*}title"), group.findtext("{*}text"))
        for group in ElementTree.fromstring(svg.stdout).iterfind(".//{*}g")
    ]
    nodes = {name: label for kind, name, label in groups if kind == "node"}
    return {
        (*map(nodes.get, name.split("->")), label) for kind, name, label in groups if kind == "edge"
    }


@pytest.mark.parametrize("smoothing", [(), ("--smoothing", "0")])
def test_the_reference_values_come_out(strings, smoothing):
    [result] = objects(strings("score", "--json", "--alphabet", "ABCD", *smoothing, "CBCB"))
    assert result["string"] == "CBCB"
    assert [result[key] for key in ("likelihood", "null_likelihood", "probability")] == (
        pytest.approx([32 / 147, 1 / 256, 8192 / 8339])
    )


def test_the_working_is_shown(strings):
    done = strings("score", "--alphabet", "ABCD", "--prior", "0.1", "CBCB", model="M3")
    assert done.stdout.splitlines() == [
        "CBCB",
        "  likelihood  1 * 0.5 * 1 * 0.6667 = 0.3333",
        "  null        (1/4)^4 = 0.003906",
        "  evidence    0.1 * 0.3333 + 0.9 * 0.003906 = 0.03685",
        "  posterior   0.1 * 0.3333 / 0.03685 = 0.9046",
    ]


def test_a_zero_likelihood_gets_a_hint_and_valid_json(strings):
    assert "never seen A (symbol 3)" in strings("score", "CAA").stdout
    [result] = objects(strings("score", "--json", "CAA"))
    assert (result["probability"], result["log_likelihood"]) == (0, None)


def test_long_input_keeps_its_figures(strings):
    [result] = objects(strings("score", "--json", "CB" * 5000))
    assert result["probability"] == 1
    assert result["log_likelihood"] == pytest.approx(-4825.4, abs=1)
    assert "(1/3)^10000 = 6.130e-4772" in strings("score", "CB" * 5000).stdout


def test_a_training_file_reads_the_same_however_it_was_saved(strings):
    clean = strings("score", "été", train="été\nthé\n".encode())
    saved = strings("score", "e\u0301té", train="\ufeffété \r\nthe\u0301\r\n\r\n".encode())
    assert saved.stdout == clean.stdout


def test_one_bad_string_does_not_stop_the_rest(strings):
    done = strings("score", "--json", "CAT", "CAB", expect=1)
    assert [result["string"] for result in objects(done)] == ["CAB"]
    assert "'T', which is not in the alphabet" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "options", "complaint"),
    [
        ((), {"train": b" \n"}, "holds no strings"),
        ((), {"train": b"caf\xe9 au lait"}, "not UTF-8"),
        (("--train", "/no/such/file"), {}, "No such file"),
        (("--alphabet", "AB"), {}, "training set holds 'C'"),
        (("--order", "2"), {"model": "M2"}, "only for --model M4"),
        (("--prior", "1"), {}, "--prior"),
        (("--smoothing", "nan"), {}, "--smoothing"),
    ],
)
def test_bad_input_is_named(strings, arguments, options, complaint):
    done = strings("score", *arguments, "CAB", expect=None, **options)
    assert done.returncode != 0
    assert complaint in done.stderr.splitlines()[-1]


def test_a_seed_decides_what_is_generated(strings):
    first, again, other = (
        strings("generate", "--count", 20, "--seed", n).stdout for n in (1, 1, 2)
    )
    assert first == again != other
    assert [(string[0], len(string)) for string in first.split()] == [("C", 4)] * 20


def test_the_chain_of_m4(strings):
    assert drawn(strings("diagram").stdout) == {
        ("start", "C", "C: 1"),
        *[("A", "B", "B: 0.5"), ("A", "C", "C: 0.5")],
        *[("B", "A", "A: 0.333"), ("B", "C", "C: 0.667")],
        *[("C", "A", "A: 0.286"), ("C", "B", "B: 0.571"), ("C", "C", "C: 0.143")],
    }


def test_the_tree_of_m3_without_its_rare_branches(strings):
    assert drawn(strings("diagram", "--min-probability", 0.6, model="M3").stdout) == {
        ("start", "C at 1", "C: 1"),
        ("B at 2", "C at 3", "C: 1"),
        ("B at 3", "A at 4", "A: 1"),
        ("C at 3", "B at 4", "B: 0.667"),
    }


def test_any_symbol_survives_in_a_diagram(strings):
    train = '"\\N&lt;語'.encode()
    arrows = drawn(strings("diagram", "--order", 7, train=train).stdout)
    assert ('"\\N&lt;', "\\N&lt;語", "語: 1") in arrows
    assert strings("diagram", "--format", "mermaid", train=b'"<').stdout.splitlines() == [
        "flowchart LR",
        '  n0(["start"])',
        '  n1(["#34;"])',
        '  n2(["#60;"])',
        '  n0 -->|"#34;: 1"| n1',
        '  n1 -->|"#60;: 1"| n2',
    ]

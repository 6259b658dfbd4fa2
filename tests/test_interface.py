"""All that the manual has shown is still there. Never remove from `stored/interface.json`."""

import inspect
import pkgutil
import re
from operator import attrgetter
from pathlib import Path
from typing import get_type_hints

import httpx
import pytest
import yaml

import aes_lightning
from aes_lightning.encoders import Encoder
from tests.running import read_json
from tests.serving import serving
from tests.tables import verb

ROOT = Path(__file__).parents[1]
INTERFACE = read_json(ROOT / "tests/stored/interface.json")
RUN = ROOT / "tests/stored/run-1-train/run"
ESSAY = "We need a park, because children have nowhere to play. Trees would keep the town cool."


def missing(names, found):
    return set(names.split()) - set(found)


@pytest.mark.parametrize("name", INTERFACE["verbs"])
def test_a_verb_has_its_flags(name):
    columns = re.findall(r"^  (-\S.*?)(?:  |$)", verb(name, "--help"), re.MULTILINE)
    assert not missing(INTERFACE["verbs"][name], re.findall(r"-[\w-]+", " ".join(columns)))


def dotted_keys(node, prefix=""):
    for key, value in node.items():
        yield prefix + key
        if isinstance(value, dict):
            yield from dotted_keys(value, f"{prefix}{key}.")


def test_each_config_file_has_its_keys():
    for file, keys in INTERFACE["conf"].items():
        content = yaml.safe_load((ROOT / "conf" / file).read_bytes())
        assert not missing(keys, dotted_keys(content)), file


def test_make_has_its_targets():
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text("utf-8"), re.MULTILINE)
    assert not missing(INTERFACE["make"], targets)


@pytest.fixture(scope="module")
def grader():
    with serving(RUN) as address, httpx.Client(base_url=address, trust_env=False) as client:
        yield client


@pytest.mark.parametrize("route", INTERFACE["routes"])
def test_a_route_takes_its_parameters_and_gives_its_keys(grader, route):
    (method, path), pinned = route.split(), INTERFACE["routes"][route]
    answer = grader.request(method, path, **pinned.get("request", {}), timeout=60)
    assert answer.status_code == 200, answer.text
    assert answer.headers["content-type"].startswith(pinned["type"])
    if "answer" in pinned:
        assert not missing(pinned["answer"], keys_in(answer.json()))
    if "query" in pinned:
        operation = grader.get("/openapi.json").json()["paths"][path][method.lower()]
        assert not missing(pinned["query"], [each["name"] for each in operation["parameters"]])


def keys_in(node, prefix=""):
    """Give the dotted keys of JSON, where a list's items share their list's key."""
    if isinstance(node, list):
        for item in node:
            yield from keys_in(item, prefix)
    elif isinstance(node, dict):
        for key, value in node.items():
            yield prefix + key
            yield from keys_in(value, f"{prefix}{key}.")


def test_the_api_describes_the_fields_of_score(grader):
    api, pinned = grader.get("/openapi.json").json(), INTERFACE["routes"]["POST /score"]

    def fields_of(schema):
        return api["components"]["schemas"][schema["$ref"].split("/")[-1]]["properties"]

    operation = api["paths"]["/score"]["post"]
    body, answer = (
        fields_of(message["content"]["application/json"]["schema"])
        for message in (operation["requestBody"], operation["responses"]["200"])
    )
    found = [*body, *(f"essays.{name}" for name in fields_of(body["essays"]["items"]))]
    assert not missing(pinned["body"], found)
    assert not missing(pinned["where_they_apply"], fields_of(answer["scores"]["items"]))


def test_a_refusal_has_its_cause(grader):
    answer = grader.post("/score", json={"essays": [{"id": "a"}]})
    assert answer.status_code == 422
    assert "text" in answer.json()["detail"]


@pytest.fixture(scope="module")
def examples():
    """Give an object for each name by which the manual calls one."""
    scorer = aes_lightning.load(RUN)
    [result], [explanation] = scorer.score([ESSAY], pass_mark=3), scorer.explain([ESSAY])
    return {
        "scorer": scorer,
        "result": result,
        "trait": result.traits["ideas"],
        "explanation": explanation,
        "reason": explanation.reasons[0],
        "sentence": explanation.sentences[0],
        "corpus": get_type_hints(Encoder.fit)["corpus"],
    }


def find(name, examples):
    first, _, rest = name.partition(".")
    if first not in examples:
        return pkgutil.resolve_name(name)
    return attrgetter(rest)(examples[first]) if rest else examples[first]


def parameters_of(function):
    """Give the positional and the keyword-only parameters, each as `name` or `name=default`."""
    positional, keywords = [], []
    for parameter in inspect.signature(function).parameters.values():
        written = str(parameter.replace(annotation=parameter.empty))
        if parameter.name != "self":
            (keywords if parameter.kind is parameter.KEYWORD_ONLY else positional).append(written)
    return positional, keywords


@pytest.mark.parametrize("name", INTERFACE["signatures"])
def test_a_call_that_worked_still_does(name, examples):
    pinned = INTERFACE["signatures"][name].split()
    star = pinned.index("*") if "*" in pinned else len(pinned)
    positional, keywords = parameters_of(find(name, examples))
    assert positional[:star] == pinned[:star]
    assert set(pinned[star + 1 :]) <= {*positional, *keywords}
    added = {*positional, *keywords} - set(pinned)
    assert all("=" in parameter or parameter.startswith("*") for parameter in added)


@pytest.mark.parametrize("name", INTERFACE["attributes"])
def test_an_object_has_its_attributes(name, examples):
    found = find(name, examples)
    declared = getattr(found, "__annotations__", {})
    assert not missing(INTERFACE["attributes"][name], [*dir(found), *declared])


def test_the_classes_have_their_bases():
    for name, base in INTERFACE["bases"].items():
        assert issubclass(pkgutil.resolve_name(name), pkgutil.resolve_name(base))

"""The generator of docs/reference.md."""

import re
import sys

from rollwright_server.transport.catalog import CALLS
from tests.clients.page import ROOT, run

SAMPLE = """
syntax = "proto3";
package rollwright.toy.v1;

// A bag of
// <things> * 2.
message Bag {
  // Sizes.
  enum Size {
    // Any.
    SIZE_UNSPECIFIED = 0;
  }
  // Either `a<b` or c|d.
  optional int32 count = 1;
  // By name.
  map<string, Size> sizes = 2;
  // Inside.
  repeated Bag bags = 3;
  oneof owner {
    // Who.
    string name = 4;
  }
}
"""


def render(source, tmp_path):
    page = tmp_path / "page.md"
    run(f"buf build '{source}' -o - | '{sys.executable}' tools/api_reference.py '{page}'")
    return page.read_text("utf-8")


def test_each_kind_of_field_is_shown_and_comments_stay_text(tmp_path):
    (tmp_path / "toy.proto").write_text(SAMPLE)
    assert render(tmp_path, tmp_path).partition("### toy.Bag\n")[2].splitlines() == [
        "",
        r"A bag of \<things> \* 2.",
        "",
        "| Field | Type | Meaning |",
        "|---|---|---|",
        r"| `count` | optional int32 | Either `a<b` or c\|d. |",
        "| `sizes` | map of string to [Bag.Size](#toybagsize) | By name. |",
        "| `bags` | list of [Bag](#toybag) | Inside. |",
        "| `name` | string, one of `owner` | Who. |",
        "",
        "### toy.Bag.Size",
        "",
        "Sizes.",
        "",
        "| Value | Number | Meaning |",
        "|---|---|---|",
        "| `SIZE_UNSPECIFIED` | 0 | Any. |",
    ]


def test_every_call_is_listed_and_every_link_has_one_heading(tmp_path):
    page = render(ROOT, tmp_path)
    for call in CALLS:
        assert f"| `{call.name.partition('/')[2]}` | [{call.request.DESCRIPTOR.name}]" in page
    anchors = [x.replace(".", "").lower() for x in re.findall(r"(?m)^#+ (.*)", page)]
    assert len(anchors) == len(set(anchors))
    assert set(re.findall(r"\]\(#(.*?)\)", page)) <= set(anchors)

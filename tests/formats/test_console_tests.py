"""Failed tests as their runners print them."""

import pytest

from bot.formats.console_tests import MOST_TEXTS, failed_in_console

GINKGO_1 = """• Failure [11.870 seconds]
Widget Reconciler
/src/widget_test.go:30
  marks it ready [It]
  /src/widget_test.go:120

  Timed out after 10.000s.
------------------------------
other output"""
PYTEST = """=========== FAILURES ===========
___________ TestCart.test_add ___________
    def test_add(self):
>       assert total == 2
E       AssertionError: the total is wrong
E       assert 1 == 2
=========== short test summary info ===========
FAILED tests/test_cart.py::TestCart::test_add - AssertionErr..."""
MOCHA = """  Cart
    1) adds an item
  3 passing (2s)
  1 failing

  1) Cart
       adds an item:
     AssertionError: Timed out retrying after 4000ms: Expected to find element: `#add`
      at Context.eval (cart.cy.js:4:8)

  (Results)"""


@pytest.mark.parametrize(
    ("output", "name", "failure"),
    [
        (GINKGO_1, "Widget Reconciler marks it ready", "Timed out after 10.000s."),
        (PYTEST, "tests/test_cart.py::TestCart::test_add", "AssertionError: the total is wrong\nassert 1 == 2"),
        (
            PYTEST.partition("=========== short")[0],
            "TestCart.test_add",
            "AssertionError: the total is wrong\nassert 1 == 2",
        ),
        (
            MOCHA,
            "Cart adds an item",
            "AssertionError: Timed out retrying after 4000ms: Expected to find element: `#add`",
        ),
    ],
    ids=["ginkgo 1", "pytest", "pytest with no summary", "mocha and cypress"],
)
def test_a_failed_test_has_its_name_and_message(output, name, failure):
    assert [(case.name, case.failure) for case in failed_in_console(output)] == [(name, failure)]


def test_every_failed_test_is_counted_and_only_the_texts_are_bounded():
    cases = failed_in_console("\n".join(f"--- FAIL: Test{n} (0.0s)\n    a_test.go:1: no" for n in range(1200)))
    assert (len(cases), sum(bool(case.failure) for case in cases)) == (1200, MOST_TEXTS)


def test_a_long_closing_list_is_read_whole():
    assert len(failed_in_console("Failing tests:\n\n" + "\n".join(f"[sig-a] test {n}" for n in range(1200)))) == 1200

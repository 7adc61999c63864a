from contextlib import ExitStack, closing

import pytest

from tests.why.scripts import record_script
from vmt_recorder.replay import model_code
from vmt_recorder.run import open_reader
from vmt_recorder.why import Explainer, Question


@pytest.fixture(scope="module")
def explainer_of(tmp_path_factory):
    """Records source as a script. Gives a function that explains it, from one child process."""
    with ExitStack() as stack:

        def explainer_of(source, *options):
            stem = record_script(tmp_path_factory.mktemp("script"), source, *options)
            run = stack.enter_context(open_reader(stem))
            explainer = Explainer(run, model_code(run, stem.with_name("model.py")))
            stack.enter_context(closing(explainer))

            def explain(step, agent=None, value=None):
                return explainer.explain(Question(step, agent, value))

            explain.run, explain.explainer = run, explainer
            return explain

        yield explainer_of

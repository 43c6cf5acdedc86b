"""All models at once, where one that is broken must not hide the rest."""

from collections.abc import Mapping

from forecaster.errors import ForecasterError
from forecaster.marts import Layout
from forecaster.storage.definitions import Definitions
from forecaster.storage.series import Series


def resolvable(
    definitions: Definitions, catalogue: Mapping[str, Series]
) -> tuple[dict[str, Layout], list[str]]:
    """The layouts by model, and a sentence for each model that has none."""
    layouts, problems = {}, []
    for name, model in definitions.models.items():
        try:
            layouts[name] = Layout.resolve(definitions, model, catalogue)
        except ForecasterError as error:
            problems.append(f"The model {name!r} cannot run. {error}")
    return layouts, problems

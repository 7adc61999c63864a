"""Markets, policies and preferences, and what follows from them in theory."""

from typing import TYPE_CHECKING

from vmt_recorder.lazy_imports import lazy_imports

if TYPE_CHECKING:
    from vmt_recorder.economics.market import TAX_KINDS, UNDECLARED_MARKET, Market, Policy
    from vmt_recorder.economics.orders import SIDES, Orders, Side
    from vmt_recorder.economics.preferences import (
        FAMILY_TITLES,
        Preference,
        agent_bundle,
        describe_preferences,
        family_title,
    )
    from vmt_recorder.economics.utility_samples import SAMPLES_PARAMETER, UtilitySamples
else:
    __getattr__, __dir__ = lazy_imports(__name__)

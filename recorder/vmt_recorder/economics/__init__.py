"""Markets, policies and preferences, and what follows from them in theory."""

from vmt_recorder.economics.market import TAX_KINDS, Market, Policy
from vmt_recorder.economics.orders import SIDES, Orders, Side
from vmt_recorder.economics.preferences import (
    FAMILY_TITLES,
    Preference,
    agent_bundle,
    describe_preferences,
    family_title,
)
from vmt_recorder.economics.utility_samples import SAMPLES_PARAMETER, UtilitySamples

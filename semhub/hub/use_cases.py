"""The use cases that the Python API, the command line and the servers have in common."""

from semhub.hub.configuration import Configuration
from semhub.hub.configuration.previews import Previews
from semhub.hub.entities.entities import Entities
from semhub.hub.entities.explanations import Explanations
from semhub.hub.entities.history import History
from semhub.hub.entities.matches import Matching
from semhub.hub.entities.merge_previews import MergePreviews
from semhub.hub.flows.background import BackgroundRuns
from semhub.hub.hierarchies import Hierarchies
from semhub.hub.loading import Loading
from semhub.hub.operations import Operations
from semhub.hub.querying.export import Export
from semhub.hub.querying.rejects import Rejects
from semhub.hub.setup.adding import Adding
from semhub.hub.stewardship.review_files import ReviewFiles
from semhub.hub.stewardship.stewardship import Stewardship
from semhub.hub.users.users import Users
from semhub.hub.verification import Verification


class UseCases(
    Operations,
    Configuration,
    Adding,
    BackgroundRuns,
    Rejects,
    Loading,
    Export,
    Hierarchies,
    ReviewFiles,
    Entities,
    History,
    Matching,
    MergePreviews,
    Explanations,
    Stewardship,
    Previews,
    Verification,
    Users,
):
    """One principal's, on a project that someone else has opened and will close."""

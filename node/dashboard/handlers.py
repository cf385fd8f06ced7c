"""The one-time link with which a person opens the dashboard."""

from hivenode.node.dashboard.logins import DashboardLogins
from hivenode.node.handlers import admin_handler
from hivenode.node.schema.tokens import (
    DashboardCode,
    Ui,
)


@admin_handler
async def ui(request: Ui, dashboard_logins: DashboardLogins) -> DashboardCode:
    return DashboardCode(dashboard_logins.new_code(is_remote=request.remote))

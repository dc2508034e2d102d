"""What a status is called, in the page, the chat view and the pictures alike."""

STATUS_NAMES = {
    "exit_found": "No Valid Path",
    "budget_exceeded": "At Spending Limit",
    "released": "Run Ended",
}
"""Those whose own name would mislead."""


def status_name(status: str) -> str:
    return STATUS_NAMES.get(status) or status.replace("_", " ").title()

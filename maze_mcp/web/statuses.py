"""What a status is called, in the page, the chat view and the pictures alike."""

STATUS_NAMES = {
    "exit_found": "Saw Exit, Not Solved",
    "budget_exceeded": "At Spending Limit",
    "released": "Run Ended",
}
"""Those whose own name would mislead."""


def status_name(status: str) -> str:
    return STATUS_NAMES.get(status) or status.replace("_", " ").title()

from runner.trace.outcomes import ending_by_verdict, ending_on_the_board

__all__ = ["ending_by_verdict", "ending_on_the_board"]

"""A model's results as one HTML page that works offline."""

from weaklabel.report.accuracy import Mistake, find_mistakes, find_suspects
from weaklabel.report.page import write_report

__all__ = ["Mistake", "find_mistakes", "find_suspects", "write_report"]

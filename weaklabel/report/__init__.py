"""A model's results as one HTML page that works offline."""

from weaklabel.report.accuracy import Mistake, find_mistakes, find_suspects
from weaklabel.report.page import check_report_output, write_report

__all__ = ["Mistake", "check_report_output", "find_mistakes", "find_suspects", "write_report"]

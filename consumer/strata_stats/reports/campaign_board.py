"""One board of our campaign, as today's game has it."""

from strata_rules import campaign
from strata_rules.notation import name_cells
from strata_rules.pulse import positions
from strata_stats.reports.base import Figures
from strata_stats.reports.position import Position, position


class CampaignBoard(Figures):
    number: int
    chapter: str
    idea: str
    code: str
    grade: int | None
    par: int
    solution: list[str]
    replay: list[Position]
    """The board before the shortest win, and after each of its moves."""


def campaign_board(number: int) -> CampaignBoard:
    """Raises `NoSuchBoardError` if the campaign has none at that place."""
    dealt, listed = campaign.deal_of(number), campaign.BOARDS[number - 1]
    return CampaignBoard(
        number=number,
        chapter=listed.chapter.name,
        idea=listed.chapter.idea,
        code=listed.code,
        grade=dealt.grade,
        par=dealt.par,
        solution=name_cells(dealt.solution.moves),
        replay=[position(board) for board in positions(dealt.puzzle.board, dealt.solution.moves)],
    )

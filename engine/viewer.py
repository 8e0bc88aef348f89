"""Who is looking, which decides what a workspace will show and do."""

from dataclasses import dataclass
from typing import Literal

Role = Literal["admin", "mentor", "trainee"]
ROLES: tuple[Role, Role, Role] = ("admin", "mentor", "trainee")


@dataclass(frozen=True)
class Viewer:
    name: str
    role: Role
    trainee_id: int | None = None  # whose trials a trainee's account opens
    presenting: bool = False  # names are replaced, and nothing can be changed

    @property
    def is_mentor(self) -> bool:
        """May see every trainee's trials."""
        return self.role != "trainee"

    @property
    def can_edit(self) -> bool:
        """May see the records as they are stored, and change them."""
        return self.is_mentor and not self.presenting

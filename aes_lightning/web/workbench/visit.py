"""What every route of the workbench is given."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from aes_lightning.web.assets import TEMPLATES
from aes_lightning.workbench.background.crew import Crew
from aes_lightning.workbench.store import Store


@dataclass(frozen=True)
class _Visit:
    store: Store
    crew: Crew
    root: str
    pulse: str
    """From before anything was read, so that a page never passes for newer than it is."""

    def page(self, template: str, status: int = 200, /, **facts: Any) -> HTMLResponse:
        own = TEMPLATES.get_template(f"workbench/{template}.html")
        return HTMLResponse(own.render(root=self.root, pulse=self.pulse, **facts), status)

    def redirect(self, path: str) -> RedirectResponse:
        return RedirectResponse(f"{self.root}{path}", 303)

    def go(self, path: str) -> dict[str, str]:
        """An action's answer: the page to open next."""
        return {"go": f"{self.root}{path}"}


async def visit_of(request: Request) -> _Visit:
    state = request.app.state
    return _Visit(state.store, state.crew, request.scope["root_path"], state.crew.pulse)


Visit = Annotated[_Visit, Depends(visit_of)]

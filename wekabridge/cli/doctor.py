from typer import Exit

from wekabridge.cli.options import Json
from wekabridge.cli.terminal import show_json, show_table


def doctor(as_json: Json = False) -> None:
    """Show which Java and WEKA installations are in use, and check that they work."""
    from wekabridge.cli.diagnosis import check_installation

    checks = check_installation()
    if as_json:
        show_json({check.name: {"ok": check.ok, "detail": check.detail} for check in checks})
    else:
        rows = [(check.name, "ok" if check.ok else "FAILED", check.detail) for check in checks]
        show_table(["check", "result", "detail"], rows)
    if not all(check.ok for check in checks):
        raise Exit(1)

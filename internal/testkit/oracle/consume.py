"""Gives user data to the installed cloud-init, and prints what it would store.

Reads a JSON list of base64 user data, and writes a JSON list of results.
"""

import base64
import json
import logging
import pathlib
import sys
import tempfile
import types
from unittest import mock

import yaml
from cloudinit import handlers, helpers, subp, user_data
from cloudinit.handlers import boot_hook, cloud_config, jinja_template, shell_script, shell_script_by_frequency


class Warnings(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())


def stored(folder: pathlib.Path) -> dict[str, str]:
    return {f.name: base64.b64encode(f.read_bytes()).decode() for f in folder.glob("*")}


def run_handlers(data: bytes, cloud_dir: str) -> None:
    source = types.SimpleNamespace(get_instance_id=lambda: "i-1")
    paths = helpers.Paths({"cloud_dir": cloud_dir, "run_dir": cloud_dir}, source)
    pathlib.Path(cloud_dir, "instance-data-sensitive.json").write_text('{"v1": {"instance_id": "i-1"}}')
    registry = helpers.ContentHandlers()
    modules = [
        shell_script.ShellScriptPartHandler(paths),
        boot_hook.BootHookPartHandler(paths, source),
        cloud_config.CloudConfigPartHandler(paths),
    ]
    registry.register(jinja_template.JinjaTemplatePartHandler(paths, sub_handlers=list(modules)))
    modules.append(shell_script_by_frequency.ShellScriptByFreqPartHandler("always", paths))
    for module in modules:
        registry.register(module)
        handlers.call_begin(module, None, "always")
    state = {"handlers": registry, "data": None, "frequency": "always", "excluded": []}
    handlers.walk(user_data.UserDataProcessor(paths).process(data), handlers.walker_callback, state)
    for module in modules:
        handlers.call_end(module, None, "always")


def consume(data: bytes) -> dict[str, object]:
    warnings = Warnings()
    logging.getLogger().handlers = [warnings]
    # Boothooks are stored, and not run.
    with tempfile.TemporaryDirectory() as cloud_dir, mock.patch.object(subp, "subp") as run:
        try:
            run_handlers(data, cloud_dir)
        except Exception as error:
            warnings.messages.append(f"aborted: {error}")
        instance = pathlib.Path(cloud_dir, "instances", "i-1")
        config = instance / "cloud-config.txt"
        merged = yaml.safe_load(config.read_bytes()) if config.exists() else None
        return {
            "scripts": stored(pathlib.Path(cloud_dir, "instance", "scripts")),
            "boothooks": stored(instance / "boothooks"),
            "per_boot": stored(pathlib.Path(cloud_dir, "scripts", "per-boot")),
            "boothook_order": [pathlib.Path(call.args[0][0]).name for call in run.call_args_list],
            "config": yaml.safe_dump(merged) if merged else "",
            "warnings": warnings.messages,
        }


json.dump([consume(base64.b64decode(data or "")) for data in json.load(sys.stdin)], sys.stdout)

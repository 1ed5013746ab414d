"""Has make build libb3d and its HDF5 filter, and puts them in the wheel."""

import os
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Libraries(BuildHookInterface):  # type: ignore[misc, type-arg, unused-ignore]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise RuntimeError("clpix_b3d cannot be installed as editable; leave out -e")
        self.folder = tempfile.TemporaryDirectory()
        make = ["make", f"-sj{len(os.sched_getaffinity(0))}", f"BUILD={self.folder.name}"]
        subprocess.run([*make, "WARNINGS=", "python-libraries"], cwd=self.root, check=True)
        for library in Path(self.folder.name, "python").iterdir():
            build_data["force_include"][str(library)] = f"clpix_b3d/{library.name}"
        # ctypes ties the wheel to the platform, but to no version of Python.
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_")
        build_data["pure_python"] = False

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.folder.cleanup()

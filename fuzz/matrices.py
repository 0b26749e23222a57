"""Builds and runs a batch of the nests of fuzz/generate/matrices.py."""

import shlex
import shutil
import textwrap
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from fuzz.campaign import Tally
from fuzz.compile import Setting, read_remarks
from fuzz.generate.matrices import Nest
from fuzz.model import Language
from fuzz.printers import RUNTIME
from testbed.toolchain import RESTRUCTURED, ToolError, lathe_warnings, run, rust_library_folder


@dataclass(frozen=True)
class NestJob:
    language: Language
    seeds: range
    setting: Setting
    folder: Path

    @property
    def generator(self) -> str:
        return f"nests in {self.language}"

    def run(self) -> tuple[Tally, list[str]]:
        folder = self.folder / f"nests-{self.seeds.start}"
        folder.mkdir(parents=True)
        try:
            self._test(folder)
        except ToolError as error:
            again = ["scripts/fuzz", "--nests=1", f"--language={self.language}", *self.setting.arguments()]
            detail = textwrap.indent("\n".join(str(error).splitlines()[1:25]), "    ")
            where = f"  files:      {folder}\n  from seed:  {shlex.join(again)} --only=NUMBER_OF_THE_LOOP"
            return Tally(len(self.seeds)), [f"{self.generator}, from seed {self.seeds.start}\n{detail}\n{where}"]
        remarks = read_remarks(folder)
        shutil.rmtree(folder)
        made = [remark for remark in remarks if remark.text.startswith(RESTRUCTURED)]
        misses = Counter(remark.text for remark in remarks if remark.text.startswith("nest not"))
        features = Counter(feature for remark in made for feature in remark.text.rstrip(")").split(", ")[1:])
        transformed = len({remark.function for remark in made})
        return Tally(len(self.seeds), transformed, misses=misses, features=features), []

    def _test(self, folder: Path) -> None:
        is_rust, machine = self.language == "rust", self.setting.machine
        nests = [Nest(seed, is_rust) for seed in self.seeds]
        source = folder / ("nests.rs" if is_rust else "nests.c")
        prelude = (RUNTIME / ("matrices.rs" if is_rust else "matrices.h")).read_text()
        source.write_text("\n".join([prelude, *(nest.source() for nest in nests)]))
        (folder / "nests.inc").write_text("".join(nest.description() for nest in nests))
        driver, reference, subject = folder / "driver", folder / "reference.so", folder / "subject.so"
        run([*machine.clang, f"-I{folder}", RUNTIME / "matrices.c", "-o", driver])
        run(self.setting.unoptimized(self.language, source, reference))
        for command in self.setting.commands(self.language, source, subject, folder):
            if warnings := lathe_warnings(run(command, self.setting.env).stderr):
                raise ToolError("\n".join(["", *warnings]))
        run([*machine.runner, driver, reference, subject], {"LD_LIBRARY_PATH": str(rust_library_folder())})
